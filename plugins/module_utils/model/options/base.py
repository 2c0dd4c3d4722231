"""How options are declared. Validation, module documentation, the manual and the JSON Schema all derive from this."""

import difflib
import ipaddress
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ..errors import InvalidDefinition
from .limits import LARGEST_NUMBER, MOST_ENTRIES

_PROBLEMS_SHOWN = 20
_LONGEST_LINE = 600


def option(default: Any, description: str, *, secret: bool = False, **limits: Any) -> Any:
    """Declare an option. A default of `...` makes it required, and a class stands for that section left empty."""
    start: dict[str, Any] = {"default_factory": default} if isinstance(default, type) else {"default": default}
    extra: dict[str, Any] | None = {"secret": True} if secret else None
    return Field(**start, description=description, json_schema_extra=extra, repr=not secret, **limits)


def suggestion(word: str, known: Iterable[str]) -> str:
    known = sorted(known)
    nearest = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from: {', '.join(known) or '(there is none)'}"


def merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Dictionaries merge at every depth; anything else in `over` wins."""
    result = dict(under)
    for key, value in over.items():
        both_dictionaries = isinstance(value, dict) and isinstance(result.get(key), dict)
        if value is not None:
            result[key] = merged(result[key], value) if both_dictionaries else value
    return result


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key, value in given.items():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {suggestion(str(key), cls.model_fields)}")
            if isinstance(value, list | dict) and len(value) > MOST_ENTRIES:
                raise ValueError(f"{key} has {len(value)} entries, and no option takes more than {MOST_ENTRIES}")
        # A key with nothing after its colon means "not set".
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def parse(cls, given: Mapping[str, Any], prefix: str = "") -> Self:
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            problems = [_explain(problem, prefix) for problem in error.errors(include_input=False)]
            if len(problems) > _PROBLEMS_SHOWN:
                problems[_PROBLEMS_SHOWN:] = [f"and {len(problems) - _PROBLEMS_SHOWN} more"]
            raise InvalidDefinition("\n".join(map(_shortened, problems))) from None

    def given(self) -> dict[str, Any]:
        """What the user wrote, without our defaults, which therefore can change without replacing a machine."""
        return self.model_dump(mode="json", exclude_unset=True)


def _shortened(line: str) -> str:
    """The field is at its start and the advice at its end, with the user's text between them."""
    half = _LONGEST_LINE // 2
    return f"{line[:half]}...{line[-half:]}" if len(line) > _LONGEST_LINE else line


def _explain(problem: Mapping[str, Any], prefix: str) -> str:
    limits = problem.get("ctx", {})
    message = {
        "missing": "is required, and has no default",
        "model_type": "must be a dictionary",
        "too_long": f"has too many entries; the limit is {limits.get('max_length')}",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    path = ".".join(str(part) for part in problem["loc"] if part != "[key]")
    return f"{prefix}{path}: {message}" if path else message


def matching(pattern: str, expectation: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} must be {expectation}")
        return text

    return AfterValidator(check)


def _text(value: Any) -> Any:
    if isinstance(value, bool | float):
        raise ValueError(f"YAML read this as {value!r}, which may not be what was typed; put it in quotes")
    return str(value) if isinstance(value, int) else value


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _in_range(number: int) -> int:
    if number > LARGEST_NUMBER:
        raise ValueError(f"must be {LARGEST_NUMBER} at most")
    return number


def _words(value: Any) -> Any:
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return [value] if isinstance(value, int) else value


def _on_text(change: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: change(value) if isinstance(value, str) else value)


AnyCase = _on_text(lambda text: text.strip().lower())
CommaSeparated = BeforeValidator(_words)

Text = Annotated[str, BeforeValidator(_text)]
Trimmed = Annotated[Text, _on_text(str.strip)]
Word = Annotated[Text, AnyCase, matching(r"\S+", "one word")]
Number = Annotated[int, BeforeValidator(_number), AfterValidator(_in_range)]
Port = Annotated[Number, Field(ge=1, le=65535)]
DnsLabel = Annotated[
    Text, matching(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", "a DNS label: lower-case letters, digits and inner dashes")
]
HostName = Annotated[
    Word, matching(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", "a DNS name or an IPv4 address, without scheme or port")
]
Cidr = Annotated[Trimmed, AfterValidator(lambda text: str(ipaddress.ip_network(text)))]
Cidr4 = Annotated[Trimmed, AfterValidator(lambda text: str(ipaddress.IPv4Network(text)))]
