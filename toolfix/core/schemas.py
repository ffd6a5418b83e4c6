"""Reads one level of a JSON Schema as its author meant it. Real tools' schemas are often a little wrong."""

import re
from collections.abc import Container
from typing import Any
from urllib.parse import unquote

from toolfix.core.wire_json import Json, object_in

MAX_STEPS = 256  # references and branches followed for one value
YES = (True, "true")

# A bool is an int too, so it comes first.
_TYPES = {bool: "boolean", str: "string", int: "integer", float: "number", list: "array", dict: "object"}
JSON_TYPES = (*_TYPES.values(), "null")
# Schemas that are generated from Python signatures often keep Python's names.
_TYPE_NAMES = {name: name for name in JSON_TYPES} | {kind.__name__: name for kind, name in _TYPES.items()}
_ONLY_UNDER_TYPE = {"none": "null", "tuple": "array"}  # in place of a whole schema, they are a description


def type_of(value: object) -> str:
    return next((name for kind, name in _TYPES.items() if isinstance(value, kind)), "null")


def as_tool_schema(value: object) -> Json:
    """A tool's whole schema, which may come in a string, or be only its properties."""
    if isinstance(value, dict):
        is_bare = isinstance(value.get("type"), dict) and all(isinstance(p, dict) for p in value.values())
        return {"type": "object", "properties": value} if is_bare else value
    if (held := object_in(value)) is not None:
        return as_tool_schema(held)
    return {"type": "object", "properties": {} if value in (True, False, "", "object") else value}


def as_schema(value: object) -> Json:
    """A property's schema, which may come in a string, or be only a type's name or a description."""
    if isinstance(value, dict):
        return value
    if value is True or value is None or value == []:
        return {}
    names = [str(name).lower() for name in (value if isinstance(value, list) else [value])]
    if all(name in _TYPE_NAMES for name in names):
        kinds = [_TYPE_NAMES[name] for name in names]
        return {"type": kinds if isinstance(value, list) else kinds[0]}
    return {"description": value} if (held := object_in(value)) is None else held


def as_properties(value: object) -> Json | None:
    """Properties by name. They may come in a string, or as a list. None if they cannot be read."""
    if isinstance(value, dict) or not value:
        return value if isinstance(value, dict) else {}  # PHP writes an empty object as `[]`
    if not isinstance(value, list):
        return object_in(value)
    named = {}
    for entry in value:
        members = entry if isinstance(entry, dict) else {"name": entry}
        names = [name for key, name in members.items() if key.lower() == "name" and name is not None]
        if not (names and isinstance(names[-1], str)):
            return None
        named[names[-1]] = {key: part for key, part in members.items() if key.lower() != "name"}
    return named


def as_names(required: object, declared: Container[str]) -> list[str]:
    """What a `required` that is no list of strings may name."""
    if isinstance(required, dict):  # a flag for each name, or a PHP list with gaps
        required = [name if flag is True else flag for name, flag in required.items() if flag is not False]
    if isinstance(required, list):
        return list(map(str, required))
    return [str(required)] if str(required) in declared else re.split(r"[,\s]+", str(required))


def as_choices(keyword: str, value: object) -> list[Any] | None:
    """An `enum` or `anyOf` as a list. None for a string that may list several values."""
    if isinstance(value, list) or value in ("", {}):
        return value if isinstance(value, list) else []
    if isinstance(value, str) and re.search(r"[,|\s]", value):
        return None
    return [value] if isinstance(value, str | int | float if keyword == "enum" else dict) else None


def is_misplaced_required(name: str, properties: Json) -> bool:
    """Whether this property is really the list of required ones."""
    part = properties[name]
    return name == "required" and isinstance(part, list) and all(str(other) in properties for other in part)


def properties(schema: Json) -> Json:
    """Each property's schema, or False for one that is forbidden."""
    given = as_properties(schema.get("properties")) or {}
    return {
        name: part if part is False else as_schema(part)
        for name, part in given.items()
        if not is_misplaced_required(name, given)
    }


def required(schema: Json) -> list[str]:
    """The names in `required`, and the properties that say `required: true` themselves."""
    declared, given = properties(schema), as_properties(schema.get("properties")) or {}
    if isinstance(found := schema.get("required", []), list):
        names = [str(name) for name in found if isinstance(name, str) or str(name) in declared]
    else:
        names = [name for name in as_names(found, declared) if name in declared and found not in YES]
    if "required" in given and "required" not in declared:
        names += map(str, given["required"])
    names += [name for name, part in declared.items() if part and part.get("required") in YES]
    return list(dict.fromkeys(names))


def named_types(schema: Json) -> list[str]:
    """The types under `type`. An empty list means any: a name such as "any" or "Path" rules nothing out."""
    named = schema.get("type")
    names = [str(name).lower() for name in (named if isinstance(named, list) else [named])]
    kinds = [_TYPE_NAMES.get(name) or _ONLY_UNDER_TYPE.get(name, "") for name in names]
    return list(dict.fromkeys(kinds)) if named and all(kinds) else []


def alternatives(schema: object, root: Json) -> list[Json]:
    """The plain schemas, free of `$ref`, `allOf`, `anyOf` and `oneOf`, of which a value must fit one."""
    plain: list[Json] = []
    pending: list[tuple[Json, list[object]]] = [({}, [schema])]
    for _ in range(MAX_STEPS):
        if not pending:
            return plain
        merged, parts = pending.pop()
        if not parts:
            plain.append(merged)
            continue
        part, *rest = parts
        part = part if isinstance(part, dict) else {}
        merged = _merge(merged, part)
        if isinstance(reference := part.get("$ref"), str):
            rest.append(resolve(reference, root))
        if isinstance(every := part.get("allOf"), list):
            rest += every
        branches = part.get("anyOf") or part.get("oneOf")
        if isinstance(branches, list):
            pending += [(merged, [branch, *rest]) for branch in reversed(branches)]
        else:
            pending.append((merged, rest))
    return [{}]


def _merge(first: Json, second: Json) -> Json:
    merged = second | first
    if "properties" in first and "properties" in second:
        merged["properties"] = properties(first) | properties(second)
    if "required" in first and "required" in second:
        merged["required"] = required(first) + required(second)
    return merged


def resolve(reference: str, root: Json) -> object:
    """Only references into the same schema are followed: nothing is fetched."""
    start, *steps = reference.split("/")
    node: object = root if start == "#" else None
    for step in steps:
        step = unquote(step).replace("~1", "/").replace("~0", "~")
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        node = node.get(step) if isinstance(node, dict) else None
    return node
