"""Holds a sandbox's logged requests and replies against the OpenAPI documents of the clouds that have them."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from sandbox.journal import NO_REPLY, Exchange
from tests.support.sandbox import Sandbox

Schema = dict[str, Any]

# By cloud, then by the path under which the sandbox serves that API.
DOCUMENTS = {
    "hetzner": {"/v1": "hetzner-cloud.json"},
    "stackit": {"/iaas": "stackit-iaas.json", "/loadbalancer": "stackit-loadbalancer.json"},
}
# A gateway in front of an API can give these, whatever the document lists.
GATEWAY_STATUSES = (429, 502, 503, 504)

_known_valid: set[tuple[int, str]] = set()


def violations(sandbox: Sandbox) -> list[str]:
    """Empty when all is well, and when `SLIPWAY_SPECS` does not say where the documents are."""
    folder = os.environ.get("SLIPWAY_SPECS")
    if not folder:
        return []
    found = (
        f"{exchange['method']} {exchange['path']}: {problem}"
        for exchange in sandbox.requests()
        for base, document in DOCUMENTS.get(exchange["cloud"], {}).items()
        if exchange["path"].startswith(base)
        for problem in _problems(_path_item(Path(folder) / document, exchange["path"].removeprefix(base)), exchange)
    )
    return list(dict.fromkeys(found))


@cache
def _document(file: Path) -> Schema:
    return dict(json.loads(file.read_bytes()))


def _path_item(file: Path, path: str) -> Schema:
    fitting = [each for each in _document(file)["paths"] if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", each), path)]
    return _described(file, min(fitting, key=lambda template: template.count("{"))) if fitting else {}


@cache
def _described(file: Path, template: str) -> Schema:
    return dict(_plain(_document(file)["paths"][template], _document(file)))


def _plain(node: Any, document: Schema) -> Any:
    """As JSON Schema: references are inlined, and OpenAPI 3.0's `nullable` is spelt out."""
    if isinstance(node, list):
        return [_plain(item, document) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _plain(reduce(getitem, node["$ref"].split("/")[1:], document), document)
    plain = {key: _plain(value, document) for key, value in node.items()}
    return {"anyOf": [{"type": "null"}, plain]} if plain.pop("nullable", False) else plain


def _problems(path_item: Schema, exchange: Exchange) -> Iterator[str]:
    operation = path_item.get(exchange["method"].lower())
    if operation is None:
        yield "no such operation"
        return
    if operation.get("deprecated"):
        yield "the operation is deprecated"
    yield from _query_problems(operation, exchange["query"])
    yield from _body_problems("body", operation.get("requestBody", {}), exchange["body"])
    status = exchange["status"]
    if status != NO_REPLY:
        names = [str(status), f"{status // 100}xx", *(["default"] if status >= 400 else [])]
        listed = list(filter(None, map(operation["responses"].get, names)))
        # An error that is listed without a body has the default one.
        response = next((each for each in listed if each.get("content")), listed[0] if listed else None)
        if response:
            yield from _body_problems("reply", response, exchange["reply"])
        elif status not in GATEWAY_STATUSES:
            yield f"undocumented status {status}"


def _query_problems(operation: Schema, query: dict[str, list[str]]) -> Iterator[str]:
    parameters = {each["name"]: each for each in operation.get("parameters", []) if each["in"] == "query"}
    yield from (f"query: unknown parameter {name}" for name in query if name not in parameters)
    for name, parameter in parameters.items():
        schema, texts = parameter["schema"], query.get(name, [])
        if parameter.get("required") and not texts:
            yield f"query: {name} is required"
        if len(texts) > 1 and schema["type"] != "array":
            yield f"query: {name} is given more than once"
        item = schema.get("items", schema)
        for text in texts:
            yield from _schema_problems(f"query {name}", item, _typed(item, text))


def _typed(schema: Schema, text: str) -> object:
    if schema["type"] == "integer" and text.isdecimal():
        return int(text)
    if schema["type"] == "boolean":
        return {"true": True, "false": False}.get(text.lower(), text)
    return text


def _body_problems(label: str, described: Schema, value: Any) -> Iterator[str]:
    content = described.get("content", {})
    schema = (content.get("application/json") or content.get("text/plain", {})).get("schema")
    if schema is None:
        if value:
            yield f"{label}: none is expected"
        return
    yield from _schema_problems(label, schema, {} if value is None else value)
    if label == "body":
        yield from (f"body: unknown key {key}" for key in _unknown_keys([schema], value, "$"))


def _schema_problems(label: str, schema: Schema, value: Any) -> Iterator[str]:
    for error in _Validator(schema).iter_errors(value):
        yield f"{label} at {error.json_path}: {error.message[:300]}"


def _unknown_keys(schemas: list[Schema], value: Any, path: str) -> Iterator[str]:
    """The document leaves its objects open, so validation alone would let a misspelt key pass."""
    parts = [part for schema in schemas for part in _parts(schema)]
    if isinstance(value, list):
        for item in value:
            yield from _unknown_keys([part["items"] for part in parts if "items" in part], item, f"{path}[]")
    elif isinstance(value, dict) and not any(map(_is_free_form, parts)):
        for key, item in value.items():
            described = [part["properties"][key] for part in parts if key in part.get("properties", {})]
            yield from _unknown_keys(described, item, f"{path}.{key}") if described else [f"{path}.{key}"]


def _is_free_form(schema: Schema) -> bool:
    return bool(schema.get("additionalProperties")) or schema.get("format") == "json"


def _parts(schema: Schema) -> Iterator[Schema]:
    yield schema
    for keyword in ("allOf", "oneOf", "anyOf"):
        for part in schema.get(keyword, []):
            yield from _parts(part)


def _properties_once(validator: Any, properties: Schema, instance: Any, schema: Schema) -> Iterator[ValidationError]:
    """Polling repeats the same objects many times over; each is validated only the first time."""
    key = (id(properties), repr(instance))
    if key not in _known_valid:
        errors = list(Draft202012Validator.VALIDATORS["properties"](validator, properties, instance, schema))
        if not errors:
            _known_valid.add(key)
        yield from errors


_Validator = validators.extend(Draft202012Validator, {"properties": _properties_once})  # type: ignore[no-untyped-call]
