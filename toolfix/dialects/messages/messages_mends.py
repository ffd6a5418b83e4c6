"""What is mended on /v1/messages. Ollama skips a block of an unknown type, but only if its fields fit."""

from typing import Any

from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects.mending import parts, shapes, thinking_settings, tool_schemas
from toolfix.dialects.mending.editing import Mend, Mends, Notes, edit, edit_parts, field, with_field
from toolfix.dialects.messages.messages_as_chat import image_of_source

# The blocks whose fields are mended in place. Any other block that does not fit is rewritten whole.
_KEPT = ("tool_use", "server_tool_use", "tool_result", "web_search_tool_result", "thinking")
_TEXT_FIELDS = ("type", "text", "id", "name", "tool_use_id", "thinking", "signature")
_FIELDS: dict[str, Mend] = dict.fromkeys(_TEXT_FIELDS, shapes.text) | {
    "input": shapes.arguments_as_object,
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
    block = edit_parts(_FIELDS, block, notes)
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


def _with_tool_use_ids(messages: Any, notes: Notes) -> Any:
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


MENDS: Mends = [
    ("tools", shapes.listed),
    ("tools.*.description", tool_schemas.description),
    ("tools.*.input_schema", tool_schemas.parameters),
    ("messages", shapes.without_nulls),
    ("messages.*", message),
    ("messages", _with_tool_use_ids),
    ("thinking", thinking_settings.switch),
    ("thinking.budget_tokens", shapes.unread(int)),
]
