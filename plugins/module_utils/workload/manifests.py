"""Reading the user's Kubernetes objects."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..model.errors import InvalidDefinition
from ..model.options.limits import LARGEST_FILE, LARGEST_FILES, MIB
from ..model.protocols import Manifest
from .documents import Loader, documents_in

SUFFIXES = (".yaml", ".yml", ".json")
_OPTION = "slipway_addons.manifests"
# What macOS and Emacs leave beside a file.
_LITTER = ("._", ".#")


def load_manifests(sources: Sequence[str | Manifest], base: Path) -> list[Manifest]:
    manifests: list[Manifest] = []
    try:
        files = {each: _files_in(base / Path(each).expanduser()) for each in sources if isinstance(each, str)}
        check_sizes([file for each in sources if isinstance(each, str) for file in files[each]], _OPTION)
        for index, source in enumerate(sources):
            if isinstance(source, dict):
                manifests += _objects(source, f"{_OPTION}.{index}")
                continue
            for file in files[source]:
                manifests += objects_in(content_of(file, f"{_OPTION}: {file}"), f"{_OPTION}: {file}")
    except OSError as error:
        message = f"cannot read {error.filename}: {error.strerror}. Relative paths start at the inventory's folder"
        raise InvalidDefinition(f"{_OPTION}: {message}") from None
    return manifests


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        each for each in path.iterdir() if each.suffix.lower() in SUFFIXES and not each.name.startswith(_LITTER)
    )


def check_sizes(files: Sequence[Path], origin: str) -> None:
    if sum(file.stat().st_size for file in files if file.is_file()) > LARGEST_FILES:
        raise InvalidDefinition(f"{origin}: the files are larger than {LARGEST_FILES // MIB} MiB together")


def content_of(file: Path, origin: str) -> bytes:
    with file.open("rb") as stream:
        content = stream.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise InvalidDefinition(f"{origin} is larger than {LARGEST_FILE // MIB} MiB; split it")
    if content.startswith(b"$ANSIBLE_VAULT;"):
        raise InvalidDefinition(
            f"{origin} is encrypted with Ansible Vault, which covers variables only; give its secrets as variables"
        )
    return content


def objects_in(content: str | bytes, origin: str, loader: type[Loader] = Loader) -> list[Manifest]:
    return [each for document in documents_in(content, origin, loader) for each in _objects(document, origin)]


def _objects(document: Any, origin: str) -> Iterator[Manifest]:
    match document:
        case {"kind": str(kind), "items": list(items)} if kind.endswith("List"):
            for item in items:
                yield from _objects(item, origin)
        case {"apiVersion": str(), "kind": str(), "metadata": {"name": str()}}:
            yield document
        case {"metadata": {"name": int() | float() as name}}:
            raise InvalidDefinition(f"{origin}: YAML read a metadata.name as {name!r}; put it in quotes")
        case _:
            raise InvalidDefinition(f"{origin}: every Kubernetes object needs apiVersion, kind and metadata.name")
