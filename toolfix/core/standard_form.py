"""The one form of a tool's schema that judging, mending and the grammar read.

It is the JSON Schema that the author meant, whichever draft that was. At any depth, `type` is a list of
JSON's own names, `properties` holds schemas, and `required`, `enum` and `anyOf` are lists.
"""

from typing import Any

from toolfix.core import schemas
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
    if isinstance(inner := schema.get("type"), dict):  # a schema in the place of its type's name
        beside = {key: part for key, part in schema.items() if key != "type"}
        return _standard(inner | beside, root, depth + 1)
    if _is_only_a_reference(schema, root):
        schema = {key: part for key, part in schema.items() if key in _COUNTS_BESIDE_REFERENCE}
    # `$schema`, or a reference to a metaschema, would switch to a stock validator, which has no time limit.
    tidy = {key: part for key, part in schema.items() if key not in ("$schema", "type", "required")}
    if "json-schema.org" in str(tidy.get("$ref")):
        del tidy["$ref"]
    if "properties" in tidy:
        tidy["properties"] = schemas.properties(schema)
    if isinstance(kinds := schema.get("type"), list) and any(isinstance(kind, dict) for kind in kinds):
        tidy.setdefault("anyOf", kinds)  # draft 3 allowed schemas among the types
    for keyword in ("enum", "anyOf"):
        if keyword in tidy and (choices := schemas.as_choices(keyword, tidy.pop(keyword))):
            tidy[keyword] = choices if keyword == "enum" else list(map(_as_branch, choices))
    if isinstance(tidy.get("items"), str):
        tidy["items"] = {"type": tidy["items"]}
    _respell(tidy)
    for key, part in tidy.items():
        if key in _HOLDS_NAMED_SCHEMAS and isinstance(part, dict):
            tidy[key] = {name: _standard_part(inner, root, depth + 1) for name, inner in part.items()}
        elif key not in _HOLDS_DATA:
            tidy[key] = _standard_part(part, root, depth + 1)
    if (kinds := schemas.named_types(schema)) and tidy.get("nullable") is True and "null" not in kinds:
        kinds.append("null")
    stated = {"type": kinds, "required": _required_in_a_call(schema)}
    return {key: names for key, names in stated.items() if names} | tidy


def _as_branch(value: object) -> object:
    return value if value is False else schemas.as_schema(value)


def _standard_part(part: Any, root: Json, depth: int) -> Any:
    if isinstance(part, list) and depth <= _MAX_DEPTH:
        return [_standard_part(item, root, depth + 1) for item in part]
    return _standard(part, root, depth) if isinstance(part, dict) else part


def _is_only_a_reference(schema: Json, root: Json) -> bool:
    """Up to draft 7, and in OpenAPI 3.0, nothing beside `$ref` counts. Later drafts brought `$defs`."""
    if not isinstance(reference := schema.get("$ref"), str) or schemas.resolve(reference, root) is None:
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
    if schema.get("x-nullable") is True:
        schema["nullable"] = True
    if isinstance(name := schema.get("id"), str):
        if name.startswith("#"):
            schema.setdefault("$anchor", name[1:])
        elif "definitions" in schema:  # the references within it mean these
            schema.setdefault("$id", name)


def _required_in_a_call(schema: Json) -> list[str]:
    """OpenAPI requires a read-only property only in a response."""
    declared = schemas.properties(schema)
    return [
        name for name in schemas.required(schema) if (declared.get(name) or {}).get("readOnly") is not True
    ]


def constants(option: Json) -> list[Any]:
    return [option["const"]] if "const" in option else list(option.get("enum", ()))


def types(option: Json) -> list[str]:
    """The types that a plain schema in standard form names or implies. An empty list means any."""
    if isinstance(named := option.get("type"), list):
        return named
    if values := constants(option):
        values += [None] if option.get("nullable") else []
        return list(dict.fromkeys(map(schemas.type_of, values)))
    return ["object"] if "properties" in option else ["array"] if "items" in option else []
