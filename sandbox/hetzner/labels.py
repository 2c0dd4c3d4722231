"""Label syntax and label selectors."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from sandbox.hetzner.errors import invalid

NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
KEY = rf"(?:[a-z0-9](?:[a-z0-9.-]{{0,251}}[a-z0-9])?/)?{NAME}"
RESERVED_PREFIX = "hetzner.cloud/"
COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(]*\))")

Matcher = Callable[[dict[str, str]], bool]


def _checked(labels: dict[str, str]) -> dict[str, str]:
    for key, value in labels.items():
        if not re.fullmatch(KEY, key) or key.startswith(RESERVED_PREFIX):
            raise ValueError(f"{key!r} is not allowed as a label key")
        if value and not re.fullmatch(NAME, value):
            raise ValueError(f"{value!r} is not allowed as a label value")
    return labels


Labels = Annotated[dict[str, str], AfterValidator(_checked)]


@lru_cache(maxsize=1024)
def matcher(selector: str) -> Matcher:
    terms = [_term(term.strip()) for term in COMMA_OUTSIDE_BRACKETS.split(selector)]
    return lambda labels: all(term(labels) for term in terms)


def _term(text: str) -> Matcher:
    if presence := re.fullmatch(rf"(!?)({KEY})", text):
        absent, name = presence.groups()
        return lambda labels: (name in labels) != bool(absent)
    comparison = re.fullmatch(rf"({KEY})\s*(==|!=|=)\s*((?:{NAME})?)", text) or re.fullmatch(
        rf"({KEY})\s+(in|notin)\s*\(\s*({NAME}(?:\s*,\s*{NAME})*)\s*\)", text
    )
    if not comparison:
        raise invalid("label_selector", f"cannot parse {text!r}")
    key, operator, listed = comparison.groups()
    values = {value.strip() for value in listed.split(",")}
    return lambda labels: (labels.get(key) in values) != (operator in ("!=", "notin"))
