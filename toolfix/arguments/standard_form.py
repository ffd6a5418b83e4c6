"""Rewrites a tool's schema as the JSON Schema that its author meant, whichever draft that was."""

from typing import Any

from toolfix.core.schemas import is_nullable, named_types, properties, required, resolve
from toolfix.core.wire_json import Json

_MAX_DEPTH = 100
_HOLDS_DATA = {"const", "enum", "default", "examples", "dependentRequired"}
_DEFINITIONS = {"$defs", "definitions"}
_HOLDS_NAMED_SCHEMAS = {"properties", "patternProperties", "dependentSchemas", "dependencies", *_DEFINITIONS}
_COUNTS_BESIDE_REFERENCE = {"$ref", "nullable", "x-nullable", "components", *_DEFINITIONS}


def standard_form(schema: Json) -> Json:
    return _standard(schema, schema, 0)


def _standard(schema: Json, root: Json, depth: int) -> Json:
    if depth > _MAX_DEPTH:
        return {}
    if _is_only_a_reference(schema, root):
        schema = {key: part for key, part in schema.items() if key in _COUNTS_BESIDE_REFERENCE}
    # `$schema`, or a reference to a metaschema, would switch to a stock validator, which has no time limit.
    tidy = {key: part for key, part in schema.items() if key not in ("$schema", "type", "required")}
    if "json-schema.org" in str(tidy.get("$ref")):
        del tidy["$ref"]
    if "properties" in tidy:
        tidy["properties"] = properties(schema)
    if isinstance(tidy.get("items"), str):
        tidy["items"] = {"type": tidy["items"]}
    _respell(tidy)
    for key, part in tidy.items():
        if key in _HOLDS_NAMED_SCHEMAS and isinstance(part, dict):
            tidy[key] = {name: _standard_part(inner, root, depth + 1) for name, inner in part.items()}
        elif key not in _HOLDS_DATA:
            tidy[key] = _standard_part(part, root, depth + 1)
    stated = {"type": named_types(schema), "required": _required_in_a_call(schema)}
    return {key: names for key, names in stated.items() if names} | tidy


def _standard_part(part: Any, root: Json, depth: int) -> Any:
    if isinstance(part, list) and depth <= _MAX_DEPTH:
        return [_standard_part(item, root, depth + 1) for item in part]
    return _standard(part, root, depth) if isinstance(part, dict) else part


def _is_only_a_reference(schema: Json, root: Json) -> bool:
    """Up to draft 7, and in OpenAPI 3.0, nothing beside `$ref` counts. Later drafts brought `$defs`."""
    if not isinstance(reference := schema.get("$ref"), str) or resolve(reference, root) is None:
        return False
    return "draft-0" in str(root["$schema"]) if "$schema" in root else "$defs" not in reference


def _respell(schema: Json) -> None:
    """Replaces the keywords of drafts 3 and 4, and of OpenAPI."""
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if "divisibleBy" in schema:
        schema.setdefault("multipleOf", schema.pop("divisibleBy"))
    if isinstance(bases := schema.get("extends"), dict | list):
        schema.setdefault("allOf", bases if isinstance(bases, list) else [bases])
        del schema["extends"]
    if is_nullable(schema):
        schema["nullable"] = True
    if isinstance(name := schema.get("id"), str):
        if name.startswith("#"):
            schema.setdefault("$anchor", name[1:])
        elif "definitions" in schema:  # the references within it mean these
            schema.setdefault("$id", name)


def _required_in_a_call(schema: Json) -> list[str]:
    """OpenAPI requires a read-only property only in a response."""
    read_only = {name for name, part in properties(schema).items() if part and part.get("readOnly") is True}
    return [name for name in required(schema) if name not in read_only]
