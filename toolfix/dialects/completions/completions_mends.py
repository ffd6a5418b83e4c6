"""What is mended on /v1/chat/completions."""

from functools import partial
from typing import Any

from toolfix.core.wire_json import Json
from toolfix.dialects.chat.chat_mends import TOOLS_AND_IDS
from toolfix.dialects.completions import completions_as_chat
from toolfix.dialects.mending import parts, shapes, thinking_settings
from toolfix.dialects.mending.editing import Mends, Notes, field, with_field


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


def _thinking_beside_parts(turn: Any, notes: Notes) -> Any:
    """In a turn without calls, Ollama reads the thinking only if the content is a string."""
    content = field(turn, "content")
    if not (isinstance(content, list) and field(turn, "reasoning")) or field(turn, "tool_calls"):
        return turn
    texts = [field(part, "text") for part in content]
    if not all(isinstance(text, str) for text in texts):
        return turn
    return notes.mended("thinking beside content parts", with_field(turn, "content", "\n\n".join(texts)))


def _write_part(piece: parts.Piece) -> Json:
    if piece.image:
        return {"type": "image_url", "image_url": {"url": piece.image_url}}
    return {"type": "text", "text": piece.text}


def _call(call: Any, notes: Notes) -> Any:
    """This route wants every call to have a function with arguments."""
    function = field(call, "function")
    if function is None and isinstance(custom := field(call, "custom"), dict):
        function = {"name": field(custom, "name"), "arguments": shapes.free_form_arguments(custom)}
        call = notes.mended("a custom tool's call", {"id": field(call, "id"), "type": "function"})
    elif function is None and field(call, "name"):
        function = {"name": field(call, "name"), "arguments": field(call, "arguments")}
        call = notes.mended("a call without a function", {"id": field(call, "id"), "type": "function"})
    elif function is None and isinstance(call, dict):
        return notes.lost("a call without a function", None)
    if not isinstance(function, dict):
        return call
    arguments = shapes.arguments_as_text(given := field(function, "arguments"), notes)
    if arguments is given and function is field(call, "function"):
        return call
    return with_field(call, "function", with_field(function, "arguments", arguments))


MENDS: Mends = [
    *TOOLS_AND_IDS,
    ("messages", shapes.without_nulls),
    ("messages.*", partial(parts.move_thinking, to="reasoning")),
    ("messages.*", partial(thinking_settings.earlier_thinking, key="reasoning")),
    ("messages.*", _thinking_beside_parts),
    ("messages.*", message),
    ("messages.*.reasoning", shapes.text),
    ("messages.*.tool_calls", shapes.without_nulls),
    ("messages.*.tool_calls.*.index", shapes.unread(int)),
    ("messages.*.tool_calls.*", _call),
    ("reasoning", thinking_settings.reasoning),
    ("", thinking_settings.reasoning_effort),
]
