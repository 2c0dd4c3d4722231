"""clusterctl's variables: `${NAME}`, `${NAME:=default}`, and `$$` for a dollar."""

import re
from collections.abc import Container, Mapping

from ..model.errors import InvalidDefinition

_NAME = r"\s*(?P<name>[A-Za-z_]\w*)\s*"
_DEFAULT = r"(?:[^{}]|\{[^{}]*\})*"
_USE = re.compile(rf"\$\$|\$\{{(?:{_NAME}(?:(?::=|:-|=)(?P<default>{_DEFAULT}))?\}})?")


def substitute(text: str, variables: Mapping[str, str], origin: str, withheld: Container[str] = ()) -> str:
    """A default does not stand in for a `withheld` variable, whose value the user may expect."""
    missing: set[str] = set()

    def value(use: re.Match[str]) -> str:
        name, default = use["name"], use["default"]
        if use[0] == "$$":
            return "$"
        if name is None:
            line = use.string.count("\n", 0, use.start()) + 1
            message = "only ${NAME} and ${NAME:=default} are filled in; write $${ to keep it as it is"
            raise InvalidDefinition(f"{origin}, line {line}: {message}")
        if default is not None and name not in withheld:
            return variables.get(name) or _USE.sub(value, default)
        if name not in variables:
            missing.add(name)
        return variables.get(name, "")

    filled = _USE.sub(value, text)
    if missing:
        advice = (
            "give values under `variables`, or export them and list their names under `environment`; "
            "for manifests that are filled in, set `substitute: false`"
        )
        raise InvalidDefinition(f"{origin}: no value for {', '.join(sorted(missing))}; {advice}")
    return filled
