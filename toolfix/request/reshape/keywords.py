"""Plainer forms of one level of a tool's schema. Calls are still checked against the client's own."""

from collections.abc import Callable
from typing import Any

from toolfix.core import schemas
from toolfix.core.wire_json import Json, readable
from toolfix.dialects.mending.editing import Notes, edit

type Simplify = Callable[[Json, Json, set[str]], Json]  # takes one level, the whole schema, and `found`

_PLACES = ("tools.*.function.parameters", "tools.*.parameters", "tools.*.input_schema")
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_SCHEMAS = ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_LARGE_COUNT = 1000  # a grammar has a rule for each repetition
_NOTES = ("description", "title", "default", "$schema")
_BASIC = {*_NAMED_SCHEMAS, *_SCHEMAS, *_NOTES, "required", "enum", "const"}


def simplified(body: Json, simplify: Simplify, found: set[str]) -> Json:
    def whole(root: object, notes: Notes) -> object:
        return _walk(root, lambda level: simplify(level, root, found)) if isinstance(root, dict) else root

    try:
        for place in _PLACES:
            body = edit(body, place, whole, Notes())
    except RecursionError:
        raise ValueError("a tool's schema is nested too deeply") from None
    return body


def _walk(schema: Any, change: Callable[[Json], Json]) -> Any:
    if isinstance(schema, list):
        return [_walk(part, change) for part in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: _walk(schema[key], change) for key in _SCHEMAS if key in schema}
    for key in _NAMED_SCHEMAS:
        if isinstance(named := schema.get(key), dict):
            inner[key] = {name: _walk(part, change) for name, part in named.items()}
    return change(schema | inner)


def with_items(schema: Json, root: Json, found: set[str]) -> Json:
    if "array" not in schemas.named_types(schema) or "items" in schema or "prefixItems" in schema:
        return schema
    found.add("an array without items")
    return schema | {"items": {}}


def without_hard_keywords(schema: Json, root: Json, found: set[str]) -> Json:
    hard = [
        key for key in _COUNTS if isinstance(schema.get(key), int | float) and schema[key] >= _LARGE_COUNT
    ]
    if isinstance(pattern := schema.get("pattern"), str) and (pattern[:1], pattern[-1:]) != ("^", "$"):
        hard.append("pattern")
    return _in_words(schema, hard, found)


def with_basic_keywords(schema: Json, root: Json, found: set[str]) -> Json:
    return _in_words(schema, [key for key in schema if not _is_basic(key, schema[key], root)], found)


def _is_basic(key: str, value: object, root: Json) -> bool:
    if key == "$ref":
        return isinstance(schemas.resolve(str(value), root), dict)
    if key == "type":
        return all(name in schemas.JSON_TYPES for name in (value if isinstance(value, list) else [value]))
    return key in _BASIC and not (key == "enum" and value == [])


def _in_words(schema: Json, keywords: list[str], found: set[str]) -> Json:
    if not keywords:
        return schema
    said = [f"{key}: {schema[key] if key == 'pattern' else readable(schema[key])}" for key in keywords]
    found.update(said)
    before, words = schema.get("description"), ", ".join(said)
    kept = {key: value for key, value in schema.items() if key not in keywords}
    return kept | {"description": f"{before} ({words})" if before else words}
