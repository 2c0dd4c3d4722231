"""Filling a module's options from the host's `slipway_*` variables."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any

from ansible.template import Templar

from ..module_utils.model.definition import Definition, Named
from ..module_utils.model.errors import InvalidDefinition
from ..module_utils.model.options.base import suggestion
from ..module_utils.tasks.catalogue import sections_needed
from ..module_utils.tasks.move import MoveOptions
from ..module_utils.tasks.recovery import VARIABLES
from ..module_utils.tasks.task import Task

PROBLEM = "__slipway_problem"
"""Set by an inventory plugin on a host whose definition it could not complete."""
LIVE = "__slipway_live"
"""Set on the host of a live Cluster: its `revision`, and whether to `destroy` it."""

_PREFIX = "slipway_"
_REMOVAL_OPTIONS = ("confirm", "uid")
_KNOWN = {
    _PREFIX + name
    for name in (*Definition.model_fields, *_REMOVAL_OPTIONS, *MoveOptions.model_fields, *VARIABLES, "hosts", "serial")
}


def options_from_variables(
    task: Task, given: Mapping[str, Any], variables: Mapping[str, Any], templar: Templar
) -> dict[str, Any]:
    options = dict(given)
    removing = options.get("state") == "absent"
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
            options[name] = templar.template(variables[_PREFIX + name])
    if options.get("name") is None:
        options["name"] = variables["inventory_hostname"]
    return options


def plain(value: Any) -> Any:
    """Ansible's values are tagged subclasses, which YAML writers refuse."""

    def convert(other: Any) -> Any:
        return (
            other.isoformat() if isinstance(other, date) else dict(other) if isinstance(other, Mapping) else str(other)
        )

    return json.loads(json.dumps(value, default=convert))
