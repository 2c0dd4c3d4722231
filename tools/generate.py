"""Writes all that derives from the option declarations. Run `make generate` after changing one."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from ansible_collections.slipway.cluster.plugins.module_utils.model.definition import Definition
from ansible_collections.slipway.cluster.plugins.module_utils.model.options.base import Section
from ansible_collections.slipway.cluster.plugins.module_utils.tasks.catalogue import TASKS

from tools import ROOT
from tools.field_tables import as_code, field_tables

NOTICE = "Written by `make generate` from the declarations in plugins/module_utils/model/options."
TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "array": "list", "object": "dict"}
SAME_KEYS_AS_CONTROL_PLANE = ("workers", "pool_defaults")
ROLE_DESCRIPTION = "Run it on the inventory host that stands for the cluster, whose `slipway_*` variables it reads."

Schema = dict[str, Any]


def options_of(model: type[Section]) -> Schema:
    """A section in the form of Ansible's documentation."""
    schema = model.model_json_schema()

    def resolve(node: Schema) -> Schema:
        choices = [each for each in node.get("anyOf", []) if each.get("type") != "null"]
        node = {**choices[0], **node} if len(choices) == 1 else node
        return {**schema["$defs"][node["$ref"].rpartition("/")[2]], **node} if "$ref" in node else node

    def describe(node: Schema) -> Schema:
        options = {}
        for name, declared in node["properties"].items():
            field = resolve(declared)
            option = {"description": field["description"], "type": TYPES.get(field.get("type", ""), "raw")}
            inner = resolve(field["items"]) if "items" in field else field
            if "items" in field:
                option["elements"] = TYPES.get(inner.get("type", ""), "raw")
            if name in node.get("required", []):
                option["required"] = True
            if field.get("default") not in (None, [], {}, ""):
                option["default"] = field["default"]
            if choices := field.get("enum") or ([field["const"]] if "const" in field else []):
                option["choices"] = choices
            if "properties" in inner and name not in SAME_KEYS_AS_CONTROL_PLANE:
                option["suboptions"] = describe(inner)
            options[name] = option
        return options

    return describe(schema)


def as_yaml(document: Schema) -> str:
    class Indented(yaml.SafeDumper):
        def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
            super().increase_indent(flow, False)

    text = yaml.dump(json.loads(json.dumps(document)), Dumper=Indented, sort_keys=False, width=84)
    return re.sub(r"`([^`]+)`", r"C(\1)", text)


def outline(options: Schema) -> Schema:
    """The manual has the inner keys once, where each module would repeat them."""
    return {
        name: {
            "description": f"{option['description']} See `slipway_{name}` in docs/definition.md.",
            "type": option["type"],
        }
        for name, option in options.items()
    }


def doc_fragments() -> str:
    fragments = []
    for name, task in TASKS.items():
        sections = {key: value for key, value in options_of(task.sections).items() if key not in task.implied}
        whole = {key: value for key, value in sections.items() if key in task.implied.values()}
        options = outline(sections) | whole | options_of(task.options)
        fragments.append(f'    {name.upper()} = r"""\n{as_yaml({"options": options})}"""\n')
    head = f'# {NOTICE}\n\n\nclass ModuleDocFragment:\n    DOCUMENTATION = "options: {{}}"\n\n'
    return head + "\n".join(fragments)


def argument_specs(role: Path) -> str:
    summary = yaml.safe_load((role / "meta/main.yml").read_text())["galaxy_info"]["description"]
    options = {f"slipway_{name}": {**option, "type": "raw"} for name, option in outline(options_of(Definition)).items()}
    main = {"short_description": summary, "description": ROLE_DESCRIPTION, "options": options}
    return f"---\n# {NOTICE}\n" + as_yaml({"argument_specs": {"main": main}})


def default_of(option: Schema) -> str:
    if option.get("required"):
        return "required"
    return as_code(option["default"]) if "default" in option else ""


def rows(options: Schema, prefix: str = "") -> Iterator[str]:
    for name, option in options.items():
        choices = f" One of {', '.join(f'`{each}`' for each in option['choices'])}." if "choices" in option else ""
        yield f"| `{prefix}{name}` | {option['type']} | {default_of(option)} | {option['description']}{choices} |"
        if prefix != "slipway_" and name not in Definition.model_fields.keys() - {"network"}:
            yield from rows(option.get("suboptions", {}), f"{prefix}{name}{'[]' if 'elements' in option else ''}.")


def reference() -> str:
    head = "| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
    options = options_of(Definition)
    tables = [f"### Variables\n\n{head}" + "\n".join(rows(options, "slipway_"))]
    for name, option in options.items():
        if "suboptions" in option:
            tables.append(f"### `slipway_{name}`\n\n{head}" + "\n".join(rows(option["suboptions"])))
    marker = f"<!-- {NOTICE} -->\n"
    introduction = (ROOT / "docs/definition.md").read_text().partition(marker)[0]
    return introduction + marker + "\n" + "\n\n".join(tables) + "\n"


def editor_schema() -> str:
    """For an inventory file, or a file of host or group variables. Any variable may be set somewhere else."""
    schema = Definition.model_json_schema()
    for section in schema["$defs"].values():
        section.pop("required", None)
    variables = {f"slipway_{name}": field for name, field in schema["properties"].items()}
    nested = {"anyOf": [{"$ref": "#"}, {"not": {"type": "object"}}]}
    document = {"$comment": NOTICE, "type": "object", "properties": variables, "additionalProperties": nested}
    return json.dumps(document | {"$defs": schema["$defs"]}, indent=1) + "\n"


def generated() -> dict[Path, str]:
    return {
        ROOT / "plugins/doc_fragments/options.py": doc_fragments(),
        ROOT / "docs/cluster-api-fields.md": field_tables(),
        ROOT / "docs/definition.md": reference(),
        ROOT / "docs/definition.schema.json": editor_schema(),
        **{role / "meta/argument_specs.yml": argument_specs(role) for role in sorted((ROOT / "roles").iterdir())},
    }


if __name__ == "__main__":
    for path, content in generated().items():
        path.write_text(content)
