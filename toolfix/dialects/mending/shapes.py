"""Single values of a JSON type that Ollama does not take in their place."""

import json
from collections.abc import Callable
from typing import Any

from toolfix.core.wire_json import Json, fields, object_in, readable
from toolfix.dialects.mending.editing import Mend, Notes
from toolfix.dialects.translation import parse_arguments

UNREAD = "an unused field of the wrong type"


def text(value: object, notes: Notes) -> str:
    return value if isinstance(value, str) else notes.mended("a value where text belongs", readable(value))


def listed(value: object, notes: Notes) -> list[Any]:
    """Lua writes an empty list as `{}`."""
    if isinstance(value, list):
        return value
    return notes.mended("a single value where a list belongs", [value] if value else [])


def without_nulls(value: object, notes: Notes) -> object:
    if isinstance(value, list) and None in value:
        return notes.mended("a null in the history", [item for item in value if item is not None])
    return value


def unread(kind: type) -> Mend:
    """For a field whose type Ollama checks, and which it then never uses."""
    return lambda value, notes: value if type(value) is kind else notes.mended(UNREAD, None)


def is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(item is None or isinstance(item, kind) for item in value)


def is_readable[T](read: Callable[[T], object], value: T) -> bool:
    try:
        read(value)
    except ValueError:
        return False
    return True


def arguments_as_object(value: object, notes: Notes) -> Json:
    if isinstance(value, dict):
        return value
    if isinstance(value, str) and value.lstrip().startswith('"'):  # encoded twice
        value = json.loads(value) if is_readable(json.loads, value) else value
    if (value.strip() if isinstance(value, str) else value) in (None, "", "null", "[]", []):
        return notes.mended("empty arguments", {})
    if (held := object_in(value)) is not None:
        return notes.mended("arguments in a string", held)
    # The model may try again if it sees what it wrote. Completing it would show a call that was never made.
    return notes.lost("arguments that are not a JSON object", {"invalid_arguments": value})


def arguments_as_text(value: object, notes: Notes) -> str:
    if isinstance(value, str) and is_readable(parse_arguments, value):
        return value
    if isinstance(value, dict):
        return notes.mended("arguments that are not in a string", readable(value))
    return readable(arguments_as_object(value, notes))


def free_form_arguments(call: Json) -> str:
    return readable({"input": fields(call).get("input", "")})
