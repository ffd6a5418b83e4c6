"""Rewrites a tool's schema as the JSON Schema that its author meant."""

from typing import Any

from toolfix.core.schemas import named_types, properties, required
from toolfix.wire_json import Json

_MAX_DEPTH = 100
_HOLDS_DATA = {"const", "enum", "default", "examples", "dependentRequired"}
_HOLDS_NAMED_SCHEMAS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}


def standard_form(schema: Json, depth: int = 0) -> Json:
    if depth > _MAX_DEPTH:
        return {}
    # `$schema`, or a reference to a metaschema, would switch to a stock validator, which has no time limit.
    tidy = {key: part for key, part in schema.items() if key not in ("$schema", "type", "required")}
    if "json-schema.org" in str(tidy.get("$ref")):
        del tidy["$ref"]
    if "properties" in tidy:
        tidy["properties"] = properties(schema)
    if isinstance(tidy.get("items"), str):
        tidy["items"] = {"type": tidy["items"]}
    for key, part in tidy.items():
        if key in _HOLDS_NAMED_SCHEMAS and isinstance(part, dict):
            tidy[key] = {name: _standard_part(inner, depth + 1) for name, inner in part.items()}
        elif key not in _HOLDS_DATA:
            tidy[key] = _standard_part(part, depth + 1)
    stated = {"type": named_types(schema), "required": required(schema)}
    return {key: names for key, names in stated.items() if names} | tidy


def _standard_part(part: Any, depth: int) -> Any:
    if isinstance(part, list) and depth <= _MAX_DEPTH:
        return [_standard_part(item, depth + 1) for item in part]
    return standard_form(part, depth) if isinstance(part, dict) else part
