"""Remembering a setting, which may be a secret, only well enough to notice a change."""

import hashlib
import json


def digest(salt: str, value: object) -> str:
    """Part of the stored format: a change here would replace every machine."""
    return hashlib.sha256(json.dumps([salt, value], sort_keys=True).encode()).hexdigest()[:20]
