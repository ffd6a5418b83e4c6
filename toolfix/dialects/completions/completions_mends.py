"""Content on /v1/chat/completions."""

from typing import Any

from toolfix.core.wire_json import Json
from toolfix.dialects.completions import completions_as_chat
from toolfix.dialects.mending import parts
from toolfix.dialects.mending.editing import Notes, field, with_field


def message(turn: Any, notes: Notes) -> Any:
    if not isinstance(turn, dict):
        return turn
    content = field(turn, "content")
    # Beside calls, Ollama skips content that it cannot read, unless that is a list.
    if isinstance(content, str) or (not isinstance(content, list) and field(turn, "tool_calls") is not None):
        return turn
    if content is None:
        return notes.mended("a message without content", with_field(turn, "content", ""))
    mended = parts.mend_content(content, completions_as_chat.read_part, _write_part, notes)
    return turn if mended is content else with_field(turn, "content", mended)


def _write_part(piece: parts.Piece) -> Json:
    if piece.image:
        return {"type": "image_url", "image_url": {"url": piece.image_url}}
    return {"type": "text", "text": piece.text}
