"""Where objects come from: the settings in a `*.cluster_api.yml`, and reading the files that they name."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, model_validator

from ..model.errors import InvalidDefinition
from ..model.options.base import DnsLabel, Section, Text, Trimmed, option
from ..workload.api import Json
from ..workload.manifests import objects_in
from .substitution import substitute

SUFFIXES = (".cluster_api.yml", ".cluster_api.yaml")
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")


class Source(Section):
    """The inventory plugin documents these."""

    plugin: str = option(..., "")
    manifests: Annotated[list[Trimmed], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)] = (
        option([], "")
    )
    variables: dict[str, Text] = option({}, "", secret=True)
    substitute: bool = option(True, "")
    kubeconfig: Trimmed | None = option(None, "")
    namespace: DnsLabel | None = option(None, "")
    watch_filter: Trimmed | None = option(None, "")
    credentials: Literal["secret", "environment"] = option("secret", "")
    overrides: dict[str, Any] = option({}, "", secret=True)

    @property
    def live(self) -> bool:
        return not self.manifests

    @model_validator(mode="after")
    def _is_files_or_api(self) -> Self:
        if self.manifests and (self.kubeconfig or self.watch_filter):
            raise ValueError("manifests are files, and kubeconfig and watch_filter are for an API; choose one")
        if self.live and not self.namespace:
            raise ValueError("name files under `manifests`, or a Kubernetes API's `namespace`")
        return self

    def anchored(self, folder: Path) -> Self:
        """With absolute paths."""

        def absolute(path: str) -> str:
            return os.path.normpath(folder / Path(path).expanduser())

        paths = {
            "manifests": [*map(absolute, self.manifests)],
            "kubeconfig": self.kubeconfig and absolute(self.kubeconfig),
        }
        return self.model_copy(update=paths)


def read_files(source: Source) -> tuple[list[Json], list[str]]:
    """The objects, and what is wrong with each file that gave none."""
    objects: list[Json] = []
    problems = []
    variables = source.variables | dict(os.environ)
    for file in dict.fromkeys(file for path in source.manifests for file in _files_in(Path(path))):
        try:
            text = file.read_text(encoding="utf-8-sig")
            objects += objects_in(substitute(text, variables, str(file)) if source.substitute else text, str(file))
        except OSError as error:
            problems.append(f"cannot read {file}: {error.strerror}")
        except UnicodeError:
            problems.append(f"{file} is not text in UTF-8")
        except InvalidDefinition as error:
            problems.append(str(error))
    return objects, problems


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [
        each
        for each in sorted(path.rglob("*"))
        if each.suffix.lower() in _MANIFEST_SUFFIXES
        and not each.name.endswith(SUFFIXES)
        and each.stem != "kustomization"
        and not any(part.startswith(".") for part in each.relative_to(path).parts)
    ]
