"""Calls in the history, and their arguments."""

import json
from typing import Any

from toolfix.core.wire_json import Json, fields, readable
from toolfix.dialects.mending.editing import Notes, field, with_field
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


def completions_call(call: Any, notes: Notes) -> Any:
    """/v1/chat/completions wants every call to have a function with arguments."""
    function = field(call, "function")
    if function is None and isinstance(custom := field(call, "custom"), dict):
        function = {"name": field(custom, "name"), "arguments": free_form_arguments(custom)}
        call = notes.mended("a custom tool's call", {"id": field(call, "id"), "type": "function"})
    elif function is None and field(call, "name"):
        function = {"name": field(call, "name"), "arguments": field(call, "arguments")}
        call = notes.mended("a call without a function", {"id": field(call, "id"), "type": "function"})
    elif function is None and isinstance(call, dict):
        return notes.lost("a call without a function", None)
    if not isinstance(function, dict):
        return call
    arguments = arguments_as_text(given := field(function, "arguments"), notes)
    if arguments is given and function is field(call, "function"):
        return call
    return with_field(call, "function", with_field(function, "arguments", arguments))


def free_form_arguments(call: Json) -> str:
    return readable({"input": fields(call).get("input", "")})


def with_tool_use_ids(messages: Any, notes: Notes) -> Any:
    """Gives each `tool_use` block without an id that of a result which no other call has claimed."""
    if not isinstance(messages, list):
        return messages
    mended = messages
    for position, message in enumerate(messages):
        uses = _blocks(message, "tool_use")
        if all(ids := [field(use, "id") for use in uses.values()]):
            continue
        claimed = set(map(str, ids))
        results = _blocks(messages[position + 1], "tool_result") if position + 1 < len(messages) else {}
        answered = (field(result, "tool_use_id") for result in results.values())
        spare = (found for found in answered if found and str(found) not in claimed)
        content = list(field(message, "content"))
        for index, use in uses.items():
            if not field(use, "id"):
                # The id must be the same at every turn, or the prompt cache could miss.
                content[index] = with_field(use, "id", next(spare, f"toolu_{position}_{index}"))
        mended = list(messages) if mended is messages else mended
        mended[position] = notes.mended("a call without an id", with_field(message, "content", content))
    return mended


def _blocks(message: object, kind: str) -> dict[int, Json]:
    content = field(message, "content")
    blocks = content if isinstance(content, list) else []
    return {index: block for index, block in enumerate(blocks) if field(block, "type") == kind}
