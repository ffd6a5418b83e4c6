"""Tool schemas. Ollama checks a few keywords, at any depth of `properties` and `anyOf`, and no others."""

import re
from typing import Any

from toolfix.core.schemas import TYPES
from toolfix.core.wire_json import Json, readable
from toolfix.dialects.mending.editing import Notes, edit, field, with_field
from toolfix.dialects.mending.shapes import is_list_of, object_in, text

_TYPE_OF_NAME = {name: name for name in TYPES} | {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_YES = (True, "true")


def parameters(schema: Any, notes: Notes) -> Json:
    """A tool's whole schema, in which Ollama checks only `type`, `properties` and `required`."""
    if not isinstance(schema, dict):
        meant = object_in(schema)
        if meant is None:
            meant = {"type": "object", "properties": {} if schema in (True, False, "", "object") else schema}
        schema = notes.mended("a tool's schema that is not an object", meant)
    kind = field(schema, "type")
    if isinstance(kind, dict) and all(isinstance(part, dict) for part in schema.values()):
        schema = notes.mended("properties without a schema", {"type": "object", "properties": schema})
    elif not isinstance(kind, str | None):
        schema = notes.mended("a schema's type of the wrong shape", with_field(schema, "type", "object"))
    return _with_members(schema, notes)


def _property(schema: Any, notes: Notes) -> Any:
    if schema is None or _is_simple(schema):
        return schema
    if schema is False:
        return notes.mended("a schema that is not an object", None)  # no value is allowed here
    if not isinstance(schema, dict):
        schema = notes.mended("a schema that is not an object", _meant_by(schema))
    schema = _with_type(schema, notes)
    schema = edit(schema, "description", description, notes)
    for keyword, kind in (("enum", str | int | float), ("anyOf", dict)):
        if not isinstance(value := field(schema, keyword.lower()), list | None):
            # One string may list several values, in a way that only the model can tell.
            is_single = isinstance(value, kind) and not (
                isinstance(value, str) and re.search(r"[,|\s]", value)
            )
            is_empty = value in ("", {})
            meant = with_field(schema, keyword, None if is_empty else [value])
            fault = f"a schema's {keyword} that is not a list"
            schema = notes.mended(fault, meant if is_single or is_empty else _in_words(schema, keyword))
    return _with_members(edit(schema, "anyof.*", _property, notes), notes)


def _is_simple(schema: object) -> bool:
    """A shortcut for most properties."""
    return (
        isinstance(schema, dict)
        and schema.keys() <= {"type", "description", "title", "default", "format", "items"}
        and isinstance(schema.get("type", ""), str)
        and isinstance(schema.get("description", ""), str)
    )


def _meant_by(value: object) -> Json:
    if value is True or value == []:
        return {}
    names = [_TYPE_OF_NAME.get(str(name).lower()) for name in (value if isinstance(value, list) else [value])]
    if all(names):
        return {"type": names if isinstance(value, list) else names[0]}
    return {"description": value} if (held := object_in(value)) is None else held


def description(value: object, notes: Notes) -> str:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return notes.mended("a description that is a list of lines", "\n".join(value))
    return text(value, notes)


def _with_type(schema: Json, notes: Notes) -> Json:
    kind = field(schema, "type")
    if isinstance(kind, str | None) or is_list_of(kind, str):
        return schema
    rest = with_field(schema, "type", None)
    if isinstance(kind, dict):
        meant = _with_type(kind | rest, notes)
    elif isinstance(kind, list) and field(rest, "anyof") is None:
        meant = rest | {"anyOf": kind}  # JSON Schema's third draft allowed schemas among the types
    else:
        meant = _in_words(schema, "type")
    return notes.mended("a schema's type of the wrong shape", meant)


def _in_words(schema: Json, keyword: str) -> Json:
    """Moves a keyword whose meaning is unsure into the description, where the model can still read it."""
    said = f"{keyword}: {readable(field(schema, keyword.lower()))}"
    before = field(schema, "description")
    return with_field(
        with_field(schema, keyword, None), "description", f"{before} ({said})" if before else said
    )


def _with_members(schema: Json, notes: Notes) -> Json:
    schema = edit(schema, "properties", _named, notes)
    given = field(schema, "properties") or {}
    members, moved = {}, []
    for name, member in given.items():
        if name == "required" and isinstance(member, list) and all(str(other) in given for other in member):
            moved += notes.mended(
                "a list of required properties among the properties", list(map(str, member))
            )
        elif (mended := _property(member, notes)) is not None or member is None:
            members[name] = mended
            if mended is not member and field(member, "required") in _YES:
                moved.append(name)
    if len(members) != len(given) or any(members[name] is not given[name] for name in members):
        schema = with_field(schema, "properties", members)
    schema = edit(schema, "required", lambda value, notes: _required(value, members, notes), notes)
    if moved:
        schema = with_field(
            schema, "required", list(dict.fromkeys([*(field(schema, "required") or []), *moved]))
        )
    return schema


def _named(properties: object, notes: Notes) -> Json:
    if isinstance(properties, dict):
        return properties
    fault = "properties that are not an object"
    if not properties:
        return notes.mended(fault, {})  # PHP writes an empty object as `[]`
    if isinstance(properties, list):
        entries = [{"name": entry} if isinstance(entry, str) else entry for entry in properties]
        if all(isinstance(field(entry, "name"), str) for entry in entries):
            named = {field(entry, "name"): with_field(entry, "name", None) for entry in entries}
            return notes.mended(fault, named)
    return notes.lost(fault, {}) if (held := object_in(properties)) is None else notes.mended(fault, held)


def _required(value: Any, members: Json, notes: Notes) -> object:
    if is_list_of(value, str):
        return value
    fault = "a schema's required that is not a list of names"
    if value in (*_YES, False, "false", ""):
        return notes.mended(fault, None)  # a yes has moved into the parent's list
    if isinstance(value, dict):  # a flag for each name, or a PHP list with gaps
        value = [name if flag is True else flag for name, flag in value.items() if flag is not False]
    elif not isinstance(value, list):
        value = [value] if str(value) in members else re.split(r"[,\s]+", str(value))
    names = [str(name) for name in value if str(name) in members]
    return notes.mended(fault, names) if len(names) == len(value) else notes.lost(fault, names)
