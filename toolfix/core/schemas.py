"""Reads the JSON Schemas of real tools, which nest, refer to themselves and are often a little wrong."""

from typing import Any
from urllib.parse import unquote

from toolfix.core.wire_json import Json

TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
MAX_STEPS = 256  # references and branches followed for one value

# Schemas that are generated from Python signatures often keep Python's names.
_TYPE_NAMES = {name: name for name in TYPES} | {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "none": "null",
    "list": "array",
    "tuple": "array",
    "dict": "object",
}


def type_of(value: object) -> str:
    if isinstance(value, bool):
        return "boolean"
    for kind, name in (
        (str, "string"),
        (int, "integer"),
        (float, "number"),
        (list, "array"),
        (dict, "object"),
    ):
        if isinstance(value, kind):
            return name
    return "null"


def properties(schema: Json) -> Json:
    """Each property's schema. A bare type name stands for that type, and `true` for any value."""
    found = schema.get("properties")
    return {name: _spelled_out(part) for name, part in found.items()} if isinstance(found, dict) else {}


def _spelled_out(part: object) -> object:
    if isinstance(part, str | list):
        return {"type": part}
    return part if isinstance(part, dict) or part is False else {}


def required(schema: Json) -> list[str]:
    """The names in `required`, and the properties that say `required: true` themselves."""
    found = schema.get("required")
    listed = [name for name in found if isinstance(name, str)] if isinstance(found, list) else []
    marked = [
        name
        for name, part in properties(schema).items()
        if isinstance(part, dict) and part.get("required") is True
    ]
    return list(dict.fromkeys(listed + marked))


def constants(schema: Json) -> list[Any]:
    found = [schema["const"]] if "const" in schema else schema.get("enum")
    return found if isinstance(found, list) else []


def is_nullable(schema: Json) -> bool:
    return schema.get("nullable") is True or schema.get("x-nullable") is True


def named_types(schema: Json) -> list[str]:
    """The types under `type`. None means any: a name such as "any" or "Path" rules nothing out."""
    named = schema.get("type")
    names = [str(name).lower() for name in (named if isinstance(named, list) else [named])]
    if not named or any(name not in _TYPE_NAMES for name in names):
        return []
    nullable = ["null"] if is_nullable(schema) else []
    return list(dict.fromkeys([*(_TYPE_NAMES[name] for name in names), *nullable]))


def types(schema: Json) -> list[str]:
    """The types that a plain schema names or implies. None means any."""
    if isinstance(schema.get("type"), str | list):
        return named_types(schema)
    if values := constants(schema):
        return list(dict.fromkeys(map(type_of, [*values, None] if is_nullable(schema) else values)))
    return ["object"] if "properties" in schema else ["array"] if "items" in schema else []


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
