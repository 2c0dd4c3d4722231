"""Getting the user's values through `talosctl` unchanged."""

import json
import re
from contextlib import suppress
from typing import Any, cast

import yaml

_WRAPPED = "slipway-text-"


def written(patch: Any) -> str:
    """What `talosctl` makes of it must go through `unwrapped`."""
    if not isinstance(patch, str):
        return _json(_prepared(patch))
    # Text is edited in place, as Talos reads other values in it than PyYAML would. Talos also judges its syntax.
    with suppress(yaml.YAMLError):
        for token in reversed(list(yaml.scan(patch))):
            if isinstance(token, yaml.ScalarToken) and (word := _prepared(token.value)) != token.value:
                ending = "\n" if token.style in ("|", ">") else ""
                start, end = cast("yaml.Mark", token.start_mark), cast("yaml.Mark", token.end_mark)
                patch = patch[: start.index] + word + ending + patch[end.index :]
    return str(patch)


def unwrapped(config: str) -> str:
    return re.sub(rf"{_WRAPPED}([0-9a-f]+)\.", lambda found: _json(bytes.fromhex(found[1]).decode()), config)


def _prepared(value: Any) -> Any:
    if isinstance(value, list):
        return [_prepared(each) for each in value]
    if isinstance(value, dict):
        # Talos's manual writes a file's mode as 0o644, which is text to Ansible's YAML.
        if "path" in value and re.fullmatch(r"0o[0-7]+", str(value.get("permissions"))):
            value = value | {"permissions": int(value["permissions"], 8)}
        return {key: _prepared(each) for key, each in value.items()}
    # talosctl indents several lines wrongly if they begin with white space, so it gets them as one word.
    if isinstance(value, str) and "\n" in value and value[0].isspace():
        return f"{_WRAPPED}{value.encode().hex()}."
    return value


def _json(value: Any) -> str:
    """It is read as YAML, which has no surrogate pairs, and takes some other characters for line breaks."""
    return re.sub("[\x7f-\uffff]", lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
