# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: machines
short_description: The machines of Slipway's clusters as hosts
version_added: 0.1.0
author: Slipway maintainers
description:
  - Reads the clusters' state, as the last run left it. It needs no cloud credential, and takes no lock.
  - The file's name must end in C(machines.yml) or C(machines.yaml).
  - Each host is in the group C(machines), and in one each of C(cluster_*), C(role_*), C(pool_*), C(zone_*) and
    C(distribution_*). The variables C(machine_cluster), C(machine_role), C(machine_pool), C(machine_zone),
    C(machine_distribution), C(machine_type), C(machine_version) and C(machine_addresses) describe it.
  - A cluster's bastion is the jump host to its machines' private addresses. Without one, a machine is reached at its
    public IPv4 address if it has one.
extends_documentation_fragment:
  - ansible.builtin.constructed
options:
  plugin:
    description: Marks the file as one for this plugin.
    type: str
    required: true
    choices: [slipway.cluster.machines]
  clusters:
    description: The clusters' names.
    type: list
    elements: str
    required: true
  bastion_user:
    description: Whom to log in to bastions as. By default, SSH's own configuration decides.
    type: str
  passphrase:
    description: What the state is encrypted with, as a Vault value. By default, E(SLIPWAY_PASSPHRASE).
    type: str
"""

EXAMPLES = r"""
plugin: slipway.cluster.machines
clusters: [prod, staging]
bastion_user: ubuntu
"""

import re
import shlex
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ..module_utils.model.options.base import suggestion
from ..module_utils.model.record import MachineRecord, Record
from ..plugin_utils.records import read_record

_EVERY_MACHINE = "machines"
_GROUPED_BY = ("cluster", "role", "pool", "zone", "distribution")


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "slipway.cluster.machines"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("machines.yml", "machines.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        given, known = self._read_config_data(path), self.get_options()
        for key in given.keys() - known.keys():
            raise AnsibleParserError(f"unknown option {key!r}; {suggestion(str(key), known)}")
        # All are read first, so that a play never runs on only some of the clusters.
        records = [
            _required_record(str(name).strip(), self.get_option("passphrase")) for name in self.get_option("clusters")
        ]
        inventory.add_group(_EVERY_MACHINE)
        for record in records:
            for machine in record.machines.values():
                if machine.addresses and not machine.leaving:
                    self._add(inventory, record, machine)

    def _add(self, inventory: Any, record: Record, machine: MachineRecord) -> None:
        facts = {
            "cluster": record.name,
            "role": "control-plane" if machine.control_plane else "worker",
            "pool": machine.pool,
            "zone": machine.zone,
            "distribution": record.fixed["slipway_distribution"],
            "type": machine.spec["type"],
            "version": machine.spec["version"],
            "addresses": machine.addresses,
        }
        variables = {f"machine_{key}": value for key, value in facts.items()} | self._route(record, machine)
        host, strict = inventory.add_host(machine.name, _EVERY_MACHINE), self.get_option("strict")
        for key in _GROUPED_BY:
            inventory.add_child(inventory.add_group(re.sub(r"\W", "_", f"{key}_{facts[key]}")), host)
        for name, value in variables.items():
            inventory.set_variable(host, name, value)
        self._set_composite_vars(self.get_option("compose"), variables, host, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, host, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, host, strict)

    def _route(self, record: Record, machine: MachineRecord) -> dict[str, str]:
        # The private address comes first.
        ipv4 = [address for address in machine.addresses if ":" not in address] or machine.addresses
        if not (bastion := record.status.infrastructure.get("bastion", {}).get("address")):
            return {"ansible_host": ipv4[-1]}
        jump = "@".join(filter(None, [self.get_option("bastion_user"), bastion]))
        return {"ansible_host": ipv4[0], "ansible_ssh_common_args": shlex.join(["-o", f"ProxyJump={jump}"])}


def _required_record(cluster: str, passphrase: str | None) -> Record:
    record, location = read_record(cluster, passphrase)
    if record is None:
        raise AnsibleParserError(f"there is no state for {cluster} in {location}; check the name and SLIPWAY_STATE_DIR")
    return record
