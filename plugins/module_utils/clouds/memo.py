"""What one run's tasks need not ask for twice: a token, or what a catalogue said."""

import json
from threading import Lock
from typing import Any

from ..model.protocols import TOKEN_CACHE
from ..model.run import Run

_WRITING = Lock()


class Memo:
    """`owner` tells credentials apart. Without one, and in check mode, nothing outlasts the task."""

    def __init__(self, run: Run, owner: str | None) -> None:
        self._store = run.store
        self._owner = None if run.read_only else owner
        self._entries: dict[str, Any] = self._stored().get(self._owner, {}) if self._owner else {}

    def get(self, key: str) -> Any:
        return self._entries.get(key)

    def put(self, key: str, value: Any) -> None:
        with _WRITING:
            self._entries[key] = value
            if self._owner:
                self._store.write_file(TOKEN_CACHE, json.dumps(self._stored() | {self._owner: self._entries}))

    def _stored(self) -> dict[str, Any]:
        return dict(json.loads(self._store.read_file(TOKEN_CACHE) or "{}"))
