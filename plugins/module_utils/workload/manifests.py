"""Reading the user's Kubernetes objects."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..model.errors import InvalidDefinition
from ..model.protocols import Manifest

_SUFFIXES = (".yaml", ".yml", ".json")
_LARGEST_FILE = 16 * 1024 * 1024


class _Loader(yaml.CSafeLoader):
    """Reads dates, and a lone `=`, as the text that they are to Kubernetes."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def load_manifests(sources: Sequence[str | Manifest], base: Path) -> list[Manifest]:
    manifests: list[Manifest] = []
    for index, source in enumerate(sources):
        if isinstance(source, dict):
            manifests += _objects(source, f"slipway_addons.manifests.{index}")
            continue
        path = base / Path(source).expanduser()
        files = sorted(each for each in path.iterdir() if each.suffix.lower() in _SUFFIXES) if path.is_dir() else [path]
        for file in files:
            manifests += objects_in(_content(file), f"slipway_addons.manifests: {file}")
    return manifests


def _content(file: Path) -> bytes:
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise InvalidDefinition(f"slipway_addons.manifests: {file} is larger than 16 MiB; split it")
        return file.read_bytes()
    except OSError as error:
        message = f"cannot read {file}: {error.strerror}. Relative paths start at the inventory's folder"
        raise InvalidDefinition(f"slipway_addons.manifests: {message}") from None


def objects_in(content: str | bytes, origin: str) -> list[Manifest]:
    try:
        # Through JSON, so that keys such as a port number become the strings that the API expects.
        documents = [json.loads(json.dumps(each)) for each in yaml.load_all(content, _Loader) if each is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InvalidDefinition(f"{origin} is not valid YAML: {error.problem} (line {line})") from None
    except (yaml.YAMLError, TypeError, ValueError):
        raise InvalidDefinition(f"{origin} is not plain YAML or JSON in UTF-8") from None
    return [each for document in documents for each in _objects(document, origin)]


def _objects(document: Any, origin: str) -> Iterator[Manifest]:
    match document:
        case {"kind": str(kind), "items": list(items)} if kind.endswith("List"):
            for item in items:
                yield from _objects(item, origin)
        case {"apiVersion": str(), "kind": str(), "metadata": {"name": str()}}:
            yield document
        case _:
            raise InvalidDefinition(f"{origin}: every Kubernetes object needs apiVersion, kind and metadata.name")
