"""Calls in the history, and their arguments."""

import json

from toolfix.core.wire_json import Json, fields, readable
from toolfix.dialects.mending.editing import Notes
from toolfix.dialects.mending.shapes import is_readable, object_in
from toolfix.dialects.translation import parse_arguments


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
