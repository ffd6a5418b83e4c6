"""Content on /v1/messages. Ollama skips a block of an unknown type, but only if its fields fit."""

from typing import Any

from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects.mending import parts, past_calls, shapes
from toolfix.dialects.mending.editing import Mender, Notes, edit, field, with_field
from toolfix.dialects.messages.messages_as_chat import image_of_source

# The blocks whose fields are mended in place. Any other block that does not fit is rewritten whole.
_KEPT = ("tool_use", "server_tool_use", "tool_result", "web_search_tool_result", "thinking")
_TEXT_FIELDS = ("type", "text", "id", "name", "tool_use_id", "thinking", "signature")
_FIELDS: dict[str, Mender] = dict.fromkeys(_TEXT_FIELDS, shapes.text) | {
    "input": past_calls.arguments_as_object,
    "is_error": shapes.unread(bool),
}


def message(turn: Any, notes: Notes) -> Any:
    if not isinstance(turn, dict):
        return turn
    if not any(name.lower() == "content" for name in turn):  # here alone, null is not the same as absent
        return notes.mended("a message without content", turn | {"content": ""})
    return edit(turn, "content", _content, notes)


def _content(content: object, notes: Notes) -> Any:
    if field(content, "type") in _KEPT:
        content = shapes.listed(content, notes)
    return parts.mend_content(edit(content, "*", _kept_block, notes), _check_block, write_block, notes)


def _kept_block(block: Any, notes: Notes) -> Any:
    if (kind := field(block, "type")) not in _KEPT:
        return block
    for name in block:
        if mender := _FIELDS.get(name.lower()):
            block = edit(block, name.lower(), mender, notes)
    if kind == "tool_use" and not field(block, "name"):
        return notes.lost("a call without a name", with_field(block, "name", "unknown"))
    return edit(block, "content.*", _result_image, notes) if kind == "tool_result" else block


def _result_image(block: object, notes: Notes) -> object:
    """Inside a result, Ollama refuses nothing but an image that it cannot read."""
    is_image = isinstance(block, dict) and block.get("type") == "image"
    if not is_image or shapes.is_readable(image_of_source, field(block, "source")):
        return block
    return notes.mended("an image that is not base64", write_block(parts.read_attachment(block, notes)))


def _check_block(block: object) -> None:
    members = fields(block)
    if members.get("type") in _KEPT:
        return
    for name in _TEXT_FIELDS:
        typed(members, name, "")
    typed(members, "input", {})
    typed(members, "is_error", False)
    for citation in typed(members, "citations", list[object]()):
        fields(citation)
    source = fields(members.get("source"))
    for name in ("type", "media_type", "data", "url"):
        typed(source, name, "")
    if members.get("type") == "image":
        image_of_source(source)


def write_block(piece: parts.Piece) -> Json:
    if piece.image:
        return {"type": "image", "source": {"type": "base64", "data": piece.image}}
    return {"type": "text", "text": piece.text}
