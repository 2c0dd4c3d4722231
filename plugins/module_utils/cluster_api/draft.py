"""Carrying out field maps."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jmespath.exceptions import JMESPathTypeError
from jmespath.parser import Parser
from jmespath.visitor import Options

from ..model.options.base import suggestion
from ..workload.api import Json
from .functions import Functions, Unusable
from .rules import FieldMap, Fields, Nested, Only, Refused, Rule, To, rules_of

Place = tuple[str, ...]

_UNSET: tuple[Any, ...] = (None, "", [])


_compiled = cache(lambda expression: Parser().parse(expression))


class Draft:
    """Values by place, each with the field that it came from."""

    def __init__(self, faults: list[str]) -> None:
        self.values: Json = {}
        self.faults = faults
        self.origins: dict[Place, str] = {}

    def get(self, *place: str) -> Any:
        value: Any = self.values
        for key in place:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def put(self, place: Place, value: Any, origin: str, *, add: bool = False) -> None:
        if isinstance(value, dict) and not add:
            for key, inner in value.items():
                self.put((*place, key), inner, origin)
        elif value is not None and value != []:
            holder = self.values
            for key in place[:-1]:
                holder = holder.setdefault(key, {})
                if not isinstance(holder, dict):
                    self.faults.append(f"{origin}: has the wrong type, or a field beside it has")
                    return
            if add:
                holder[place[-1]] = [*holder.get(place[-1], []), *(value if isinstance(value, list) else [value])]
            elif holder.setdefault(place[-1], value) != value:
                self.faults.append(f"{origin}: contradicts {self.origins.get(place, 'another field')}")
            self.origins.setdefault(place, origin)


@dataclass(frozen=True)
class Reader:
    draft: Draft
    functions: Functions
    places: Mapping[str, Place]
    """What the first word of a target stands for."""

    def read(self, spec: Any, field_map: FieldMap, origin: str) -> None:
        self._read(spec, field_map.fields, origin)
        for target, expression in field_map.defaults.items():
            if self.draft.get(*(place := self._place(target))) is None:
                self.draft.put(place, self._evaluate(expression, spec, origin), f"the default of {origin}")

    def _read(self, given: Any, fields: Fields, origin: str) -> None:
        found = dict(self._known(given, fields, "", origin))
        # In the map's order, so that a list's order does not depend on that of the manifest's keys.
        for path in filter(found.__contains__, fields):
            for rule in rules_of(fields[path]):
                self._follow(rule, found[path], f"{origin}.{path}")

    def _known(self, given: Any, fields: Fields, prefix: str, origin: str) -> Iterator[tuple[str, Any]]:
        if not isinstance(given, dict):
            self.draft.faults.append(f"{origin}.{prefix}".rstrip(".") + ": must be a dictionary")
            return
        for key, value in given.items():
            path = f"{prefix}{key}"
            if value in _UNSET:
                continue
            if path in fields:
                yield path, value
            elif any(each.startswith(f"{path}.") for each in fields):
                yield from self._known(value, fields, f"{path}.", origin)
            elif value != {}:
                beside = {each.removeprefix(prefix).partition(".")[0] for each in fields if each.startswith(prefix)}
                advice = suggestion(str(key), beside)
                hint = f"; {advice}" if advice.endswith("?") else ""
                self.draft.faults.append(f"{origin}.{path}: Slipway does not support this field{hint}")

    def _follow(self, rule: Rule, value: Any, origin: str) -> None:
        if isinstance(rule, Only) and value not in rule.values:
            self.draft.faults.append(f"{origin}: Slipway supports only {' or '.join(map(json.dumps, rule.values))}")
        elif isinstance(rule, Refused) and value != {}:
            self.draft.faults.append(f"{origin}: Slipway does not support this field. {rule.advice}")
        elif isinstance(rule, To | Nested):
            made = self._evaluate(rule.via, value, origin) if isinstance(rule, To) else self._nest(rule, value, origin)
            self.draft.put(self._place(rule.target), made, origin, add=rule.target.endswith("+"))

    def _nest(self, rule: Nested, value: Any, origin: str) -> Any:
        def one(given: Any, where: str) -> Any:
            inner, earlier = Draft(self.draft.faults), len(self.draft.faults)
            Reader(inner, self.functions, {})._read(given, rule.fields, where)
            return None if len(inner.faults) > earlier else self._evaluate(rule.via, inner.values, where)

        if rule.shape == "name or object" and isinstance(value, str):
            return value
        if rule.shape in ("object", "switch", "name or object"):
            return None if rule.shape == "switch" and isinstance(value, bool) else one(value, origin)
        if rule.shape == "single":
            first = self._evaluate("single(@)", value, origin)
            return None if first is None else one(first, f"{origin}[0]")
        if rule.shape == "list" and isinstance(value, list):
            made = [one(each, f"{origin}[{index}]") for index, each in enumerate(value)]
            return [each for each in made if each is not None]
        if rule.shape == "dictionary" and isinstance(value, dict):
            return {key: one(each, f"{origin}[{key}]") for key, each in value.items()}
        self.draft.faults.append(f"{origin}: must be a {rule.shape}")
        return None

    def _evaluate(self, expression: str, value: Any, origin: str) -> Any:
        if expression == "@":
            return value
        try:
            return _compiled(expression).search(value, Options(custom_functions=self.functions))
        except JMESPathTypeError as error:
            self.draft.faults.append(f"{origin}: must be of type {' or '.join(error.expected_types)}")
        except Unusable as error:
            self.draft.faults.append(f"{origin}: {error}")
        return None

    def _place(self, target: str) -> Place:
        first, *rest = target.rstrip("+").split(".")
        return (*self.places.get(first, (first,) if first else ()), *rest)
