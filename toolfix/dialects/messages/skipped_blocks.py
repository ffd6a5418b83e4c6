"""Content that Ollama accepts and then skips without a word, such as a document."""

from typing import Any

from toolfix.dialects.mending import parts
from toolfix.dialects.mending.editing import Mends, Notes, edit, field, with_field
from toolfix.dialects.messages.messages_mends import write_block

_FAULT = "content that Ollama would skip"
_READ = ("text", "image", "thinking", "tool_use", "server_tool_use", "web_search_tool_result")
# The first is encrypted, and the second is spelled out along with the tool that it names.
_LEFT_ALONE = ("redacted_thinking", "tool_reference")


def message_block(block: Any, notes: Notes) -> Any:
    kind = field(block, "type")
    if not isinstance(block, dict) or kind in (*_READ, *_LEFT_ALONE):
        return block
    if kind == "mcp_tool_use":
        return notes.mended(_FAULT, with_field(block, "type", "server_tool_use"))
    if str(kind).endswith("_tool_result"):
        block = notes.mended(_FAULT, with_field(block, "type", "tool_result"))
    if field(block, "type") == "tool_result":
        return edit(block, "content", result, notes)
    # An unknown block that holds no words may be a mere instruction to the server.
    if parts.is_data(block) and not (field(block, "text") or field(block, "content")):
        return block
    return notes.mended(_FAULT, write_block(parts.read_part(block, notes)))


def result(content: object, notes: Notes) -> Any:
    if isinstance(content, list):
        return edit(content, "*", _inner_block, notes)
    return content if isinstance(content, str) else notes.mended(_FAULT, [_inner_block(content, notes)])


def system(content: object, notes: Notes) -> Any:
    """As a result, but Ollama takes no image here."""
    return edit(result(content, notes), "*", _without_image, notes)


def _inner_block(block: object, notes: Notes) -> object:
    """In a result and in the system prompt, Ollama reads names only in lower case."""
    members = block if isinstance(block, dict) else {}
    is_text = members.get("type") == "text" and members.get("text") is field(members, "text")
    if is_text and isinstance(members.get("text"), str | None):
        return block
    if block is None or members.get("type") in ("image", *_LEFT_ALONE):
        return block
    piece = parts.read_part(block, notes)
    # Ollama joins texts with nothing between them.
    is_row = parts.is_data(block)
    return notes.mended(_FAULT, write_block(parts.Piece(f"{piece.text}\n") if is_row else piece))


def _without_image(block: object, notes: Notes) -> object:
    return write_block(parts.left_out(notes)) if field(block, "type") == "image" else block


SKIPPED: Mends = [
    ("system", system),
    ("messages.*.content.*", message_block),
]
