"""API tokens, and the projects that they open."""

import secrets
from dataclasses import dataclass, field

from sandbox.faults import Faults, Revocation
from sandbox.hetzner.project import CLOUD, Project

CONSOLE = "console"
"""Stands for a person at the web console: not logged, metered or struck by request faults."""


@dataclass(frozen=True)
class Token:
    purpose: str
    project: Project
    writes: bool = True
    secret: str = field(default_factory=lambda: secrets.token_hex(32))


class Accounts:
    def __init__(self, main: Project, other: Project, faults: Faults) -> None:
        self.projects = (main, other)
        self.tokens = [
            Token("read_write", main),
            Token("second", main),
            Token("read_only", main, writes=False),
            Token("other_project", other),
            Token(CONSOLE, main),
        ]
        self._faults = faults

    def authenticate(self, secret: str) -> Token | None:
        revoked = {fault.token for fault in self._faults.standing(CLOUD, Revocation)}
        return next((token for token in self.tokens if token.secret == secret and token.purpose not in revoked), None)
