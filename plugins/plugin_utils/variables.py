"""Filling a module's options from the host's `slipway_*` variables."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from ansible.inventory.host import Host
from ansible.template import Templar

from ..module_utils.model.definition import Definition, Named
from ..module_utils.model.errors import InvalidDefinition
from ..module_utils.model.options.base import suggestion
from ..module_utils.model.options.limits import check_value
from ..module_utils.model.record import Claimant
from ..module_utils.tasks.catalogue import sections_needed
from ..module_utils.tasks.move import MoveOptions
from ..module_utils.tasks.receipt import RECEIPT
from ..module_utils.tasks.recovery import VARIABLES
from ..module_utils.tasks.task import Task

PROBLEM = "__slipway_problem"
"""Set by an inventory plugin on a host whose definition it could not complete."""
LIVE = "__slipway_live"
"""Set on the host of a live Cluster: its `revision` and `claimant`, and whether it is `unclaimed` or to `destroy`."""

_PREFIX = "slipway_"
_REMOVAL_OPTIONS = ("confirm", "uid")
_KNOWN = {
    _PREFIX + name
    for name in (*Definition.model_fields, *_REMOVAL_OPTIONS, *MoveOptions.model_fields, *VARIABLES, "hosts", "serial")
}


def ours_among(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in variables.items() if name.startswith((_PREFIX, "__slipway_"))}


@dataclass(frozen=True)
class Manifested:
    """A host as its manifests made it, to notice what Ansible merges into it afterwards."""

    source: str
    host: Host
    made: dict[str, Any]
    defining: frozenset[str]
    """The variables that nothing else may set."""

    def clash(self, variables: Mapping[str, Any]) -> str | None:
        names = {name for name, value in ours_among(self.host.vars).items() if value != self.made.get(name)}
        names |= {name for name in self.defining if variables.get(name) != self.made[name]}
        if not names:
            return None
        return (
            f"{self.host.name} is defined twice: by {self.source}, and by what else sets {', '.join(sorted(names))}. "
            "Rename one of them, or use `overrides`"
        )


MANIFESTED: dict[str, Manifested] = {}
"""By host. A playbook's workers inherit it. It is no variable, as a converted inventory is there to be edited."""


def claimant_in(task: Task, variables: Mapping[str, Any]) -> Claimant | None:
    """A run that was refused the state must still be able to say so."""
    live = variables.get(LIVE)
    return Claimant(**plain(live["claimant"])) if live and task is not RECEIPT else None


def options_from_variables(
    task: Task, given: Mapping[str, Any], variables: Mapping[str, Any], templar: Templar
) -> dict[str, Any]:
    options = dict(given)
    removing = options.get("state") == "absent"
    manifested = MANIFESTED.get(variables["inventory_hostname"])
    needs_one_definition = variables.get(LIVE) if removing else task.sections is not Named
    if manifested and needs_one_definition and (clash := manifested.clash(variables)):
        raise InvalidDefinition(clash)
    if not removing:
        # A task that only needs to find the state works whatever is wrong with the rest.
        if PROBLEM in variables and task.sections is not Named:
            raise InvalidDefinition(str(templar.template(variables[PROBLEM])))
        for name in variables:
            if name.lower().startswith(_PREFIX) and name not in _KNOWN:
                raise InvalidDefinition(f"unknown variable {name!r}; {suggestion(name.lower(), _KNOWN)}")
    wanted = sections_needed(task, options) + [
        name for name in _REMOVAL_OPTIONS if removing and name in task.options.model_fields
    ]
    for name in wanted:
        if name not in options and _PREFIX + name in variables:
            # Templating would write every alias out.
            check_value(_PREFIX + name, variables[_PREFIX + name])
            options[name] = templar.template(variables[_PREFIX + name])
        if not removing:
            _refuse_misread(options.get(name), _PREFIX + name)
    if options.get("name") is None:
        options["name"] = variables["inventory_hostname"]
    return options


def _refuse_misread(value: Any, path: str) -> None:
    """What `plain` would turn into other text than was typed, such as a pool `no` into one named "false"."""
    if isinstance(value, bytes):
        raise InvalidDefinition(f"{path}: must be text; remove `!!binary`")
    if isinstance(value, Mapping | list):
        for key, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            if isinstance(key, bool) or not isinstance(key, str | int):
                raise InvalidDefinition(f"{path}: YAML read a key as {key}, and not as text; put it in quotes")
            _refuse_misread(inner, f"{path}.{key}")


def plain(value: Any) -> Any:
    """Ansible's values are tagged subclasses, which YAML writers refuse."""

    def convert(other: Any) -> Any:
        return (
            other.isoformat() if isinstance(other, date) else dict(other) if isinstance(other, Mapping) else str(other)
        )

    check_value("the definition", value)
    return json.loads(json.dumps(value, default=convert))
