"""Kubernetes versions, with a distribution's build suffix if it has one."""

import re
from typing import NamedTuple, Self

_PATTERN = re.compile(r"v?1\.(\d+)\.(\d+)(?:\+([a-z0-9]+))?")


class Version(NamedTuple):
    minor: int
    patch: int
    build: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _PATTERN.fullmatch(text.strip().lower())
        if not match:
            raise ValueError(f"{text!r} is not a full Kubernetes version; write all three numbers, as in v1.34.3")
        return cls(int(match[1]), int(match[2]), match[3] or "")

    def __str__(self) -> str:
        return f"v1.{self.minor}.{self.patch}" + (f"+{self.build}" if self.build else "")
