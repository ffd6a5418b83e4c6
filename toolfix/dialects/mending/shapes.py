"""Single values of a JSON type that Ollama does not take in their place."""

from collections.abc import Callable
from typing import Any

from toolfix.core.wire_json import Json, load_object, readable
from toolfix.dialects.mending.editing import Mender, Notes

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


def unread(kind: type) -> Mender:
    """For a field whose type Ollama checks, and which it then never uses."""
    return lambda value, notes: value if type(value) is kind else notes.mended(UNREAD, None)


def object_in(value: object) -> Json | None:
    """The object that a string holds as JSON."""
    try:
        return load_object(value.encode(errors="replace")) if isinstance(value, str) else None
    except ValueError:
        return None


def is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(item is None or isinstance(item, kind) for item in value)


def is_readable[T](read: Callable[[T], object], value: T) -> bool:
    try:
        read(value)
    except ValueError:
        return False
    return True
