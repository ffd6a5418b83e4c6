"""Tool schemas. Ollama checks a few keywords, at any depth of `properties` and `anyOf`, and no others."""

from typing import Any, TypeGuard

from toolfix.core import schemas
from toolfix.core.wire_json import Json, readable
from toolfix.dialects.mending.editing import Notes, edit, field, with_field
from toolfix.dialects.mending.shapes import is_list_of, text

_SIMPLE_KEYWORDS = {"type": str, "description": str, "enum": list}
_UNCHECKED = {"title", "default", "format", "items", "additionalProperties", "$schema", "minimum", "maximum"}


def parameters(schema: Any, notes: Notes) -> Json:
    """A tool's whole schema, in which Ollama checks only `type`, `properties` and `required`."""
    if _is_simple(schema):
        return schema
    if not isinstance(schema, dict):
        schema = notes.mended("a tool's schema that is not an object", schemas.as_tool_schema(schema))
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
        schema = notes.mended("a schema that is not an object", schemas.as_schema(schema))
    schema = _with_type(schema, notes)
    schema = edit(schema, "description", description, notes)
    for keyword in ("enum", "anyOf"):
        if not isinstance(value := field(schema, keyword.lower()), list | None):
            choices = schemas.as_choices(keyword, value)
            meant = with_field(schema, keyword, choices or None)
            meant = _in_words(schema, keyword) if choices is None else meant
            schema = notes.mended(f"a schema's {keyword} that is not a list", meant)
    return _with_members(edit(schema, "anyof.*", _property, notes), notes)


def _is_simple(schema: object) -> TypeGuard[Json]:
    """A shortcut for most schemas, which are plainly right."""
    if type(schema) is not dict:
        return False
    for keyword, value in schema.items():
        if type(value) is _SIMPLE_KEYWORDS.get(keyword) or keyword in _UNCHECKED:
            continue
        are_parts = keyword == "properties" and type(value) is dict
        are_names = keyword == "required" and is_list_of(value, str)
        if not (all(map(_is_simple, value.values())) if are_parts else are_names):
            return False
    return True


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
    rest = with_field(schema, keyword, None)
    return with_field(rest, "description", f"{before} ({said})" if before else said)


def _with_members(schema: Json, notes: Notes) -> Json:
    schema = edit(schema, "properties", _named, notes)
    given = field(schema, "properties") or {}
    members, moved = {}, []
    for name, member in given.items():
        if schemas.is_misplaced_required(name, given):
            names = list(map(str, member))
            moved += notes.mended("a list of required properties among the properties", names)
        elif (mended := _property(member, notes)) is not None or member is None:
            members[name] = mended
            if mended is not member and field(member, "required") in schemas.YES:
                moved.append(name)
    if len(members) != len(given) or any(members[name] is not given[name] for name in members):
        schema = with_field(schema, "properties", members)
    schema = edit(schema, "required", lambda value, notes: _required(value, members, notes), notes)
    required = list(dict.fromkeys([*(field(schema, "required") or []), *moved]))
    return with_field(schema, "required", required) if moved else schema


def _named(properties: object, notes: Notes) -> Json:
    if isinstance(properties, dict):
        return properties
    fault = "properties that are not an object"
    named = schemas.as_properties(properties)
    return notes.lost(fault, {}) if named is None else notes.mended(fault, named)


def _required(value: Any, members: Json, notes: Notes) -> object:
    if is_list_of(value, str):
        return value
    fault = "a schema's required that is not a list of names"
    if value in (*schemas.YES, False, "false", ""):
        return notes.mended(fault, None)  # a yes has moved into the parent's list
    given = schemas.as_names(value, members)
    names = [name for name in given if name in members]
    return notes.mended(fault, names) if names == given else notes.lost(fault, names)
