"""The log of cloud API requests, one JSON object a line."""

import json
from pathlib import Path
from typing import Any, TypedDict

FILE = "requests.jsonl"
NO_REPLY = 0


class Exchange(TypedDict):
    cloud: str
    method: str
    path: str
    status: int
    """NO_REPLY if the connection was dropped."""
    query: dict[str, list[str]]
    body: Any
    reply: Any
    token: str | None
    """The purpose of the credential that was sent, never its value."""
    time: float


class Journal:
    def __init__(self, directory: Path) -> None:
        self._path = directory / FILE
        self._path.write_text("")

    def record(self, exchange: Exchange) -> None:
        with self._path.open("a") as file:
            file.write(json.dumps(exchange) + "\n")


def read(directory: Path) -> list[Exchange]:
    # What follows the last newline is empty, or still being written.
    return [json.loads(line) for line in (directory / FILE).read_text().split("\n")[:-1]]
