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
            manifests += [each for document in _documents(file) for each in _objects(document, str(file))]
    return manifests


def _documents(file: Path) -> list[Any]:
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise InvalidDefinition(f"slipway_addons.manifests: {file} is larger than 16 MiB; split it")
        # Through JSON, so that keys such as a port number become the strings that the API expects.
        return [json.loads(json.dumps(each)) for each in yaml.load_all(file.read_bytes(), _Loader) if each is not None]
    except OSError as error:
        message = f"cannot read {file}: {error.strerror}. Relative paths start at the inventory's folder"
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        message = f"{file} is not valid YAML: {error.problem} (line {line})"
    except (yaml.YAMLError, TypeError, ValueError):
        message = f"{file} is not plain YAML or JSON in UTF-8"
    raise InvalidDefinition(f"slipway_addons.manifests: {message}")


def _objects(document: Any, origin: str) -> Iterator[Manifest]:
    match document:
        case {"kind": str(kind), "items": list(items)} if kind.endswith("List"):
            for item in items:
                yield from _objects(item, origin)
        case {"apiVersion": str(), "kind": str(), "metadata": {"name": str()}}:
            yield document
        case _:
            raise InvalidDefinition(f"{origin}: every Kubernetes object needs apiVersion, kind and metadata.name")
