"""Content on /v1/chat/completions."""

from typing import Any

from toolfix.dialects.as_chat import completions
from toolfix.mend import parts
from toolfix.mend.editing import Notes, field, with_field
from toolfix.wire_json import Json


def message(turn: Any, notes: Notes) -> Any:
    if not isinstance(turn, dict):
        return turn
    content = field(turn, "content")
    # Beside calls, Ollama skips content that it cannot read, unless that is a list.
    if isinstance(content, str) or (not isinstance(content, list) and field(turn, "tool_calls") is not None):
        return turn
    if content is None:
        return notes.mended("a message without content", with_field(turn, "content", ""))
    mended = parts.mend_content(content, completions.read_part, _write_part, notes)
    return turn if mended is content else with_field(turn, "content", mended)


def _write_part(piece: parts.Piece) -> Json:
    if piece.image:
        return {"type": "image_url", "image_url": {"url": piece.image_url}}
    return {"type": "text", "text": piece.text}
