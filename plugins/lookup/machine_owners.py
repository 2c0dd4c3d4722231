# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: machine_owners
short_description: The inventory hosts whose clusters have, or had, some machines
version_added: 0.1.0
author: Slipway maintainers
description:
  - Reads the clusters' state, and fails if a machine belongs to none of them.
options:
  _terms:
    description: A list of inventory hosts.
    required: true
  machines:
    description: Machine names, as a list or separated by commas.
    type: raw
    required: true
"""

EXAMPLES = r"""
- name: Say which cluster a machine is of
  ansible.builtin.debug:
    msg: "{{ query('slipway.cluster.machine_owners', groups.clusters, machines='prod-general-x7k2p') }}"
"""

RETURN = r"""
_list:
  description: Inventory host names.
  type: list
  elements: str
"""

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..module_utils.model.options.base import suggestion
from ..module_utils.model.record import Record
from ..plugin_utils.names import names_in
from ..plugin_utils.records import read_record


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **options: Any) -> list[str]:
        wanted = names_in(options.get("machines") or "")
        if not wanted:
            raise AnsibleError("Name the machines with -e slipway_replace=NAME,NAME. The status playbook lists them.")
        records = {}
        for host in terms[0]:
            own = (variables or {})["hostvars"][host]
            cluster = str(own.get("slipway_name") or host)
            likely = any(name.startswith(f"{cluster}-") for name in wanted)
            if likely and (record := read_record(cluster, own.get("slipway_passphrase"))[0]):
                records[host] = record
        owned = {host: wanted & _names_ever_given(record) for host, record in records.items()}
        if unknown := wanted.difference(*owned.values()):
            known = [name for record in records.values() for name in record.machines]
            advice = suggestion(min(unknown), known) if known else "the status playbook lists them"
            raise AnsibleError(f"No cluster has the machine {min(unknown)!r}, so nothing is replaced; {advice}")
        return [host for host, names in owned.items() if names]


def _names_ever_given(record: Record) -> set[str]:
    """So that a command can be repeated once some of its machines have gone."""
    names = set(record.machines)
    for pool in {machine.pool for machine in record.machines.values()}:
        replay = record.model_copy(update={"names_used": 0})
        names.update(replay.next_machine_name(pool) for _ in range(record.names_used))
    return names
