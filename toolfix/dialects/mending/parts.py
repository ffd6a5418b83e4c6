"""Reads a content part in any API's spelling, as the text or the image that a model can be given."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolfix.core.wire_json import Json, readable
from toolfix.dialects.mending.editing import Notes, field, with_field
from toolfix.dialects.mending.shapes import is_list_of, is_readable, listed, text

_TEXTS = ("text", "input_text", "output_text", "summary_text", "refusal")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
_WRAPPERS = ("tool_result", "search_result", "web_fetch_result", "compaction", "content")
_LABELS = ("title", "source", "url", "context")
_ATTACHMENTS = ("image", "audio", "video", "file", "document", "resource", "screenshot", "upload")
# The fields that lead to an attachment's bytes, or to where they are kept.
_WAYS_IN = (
    *("image_url", "video_url", "audio_url", "input_audio", "image", "file", "source", "resource"),
    *("file_data", "data", "base64", "blob", "url", "file_url", "file_id"),
)
# PNG, JPEG, WebP, and WAV: Ollama passes a sound as an image.
_MEDIA_START = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....(WEBP|WAVE)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Piece:
    text: str = ""
    image: str = ""  # base64

    @property
    def image_url(self) -> str:
        return f"data:;base64,{self.image}"


def read_part(part: object, notes: Notes) -> Piece:
    """What is no known part is data, such as a row of a tool's result, and is given as JSON."""
    piece = _known_part(part, notes)
    return Piece(readable(part)) if piece is None else piece


def is_data(content: object) -> bool:
    """Whether content that is no string has no known part in it, as when a tool returned rows."""
    items = content if isinstance(content, list) else [content]
    return not is_list_of(items, str) and all(
        not isinstance(item, dict) or _known_part(item, Notes()) is None for item in items
    )


def mend_content(
    content: Any, read: Callable[[Any], object], write: Callable[[Piece], Json], notes: Notes
) -> Any:
    """Rewrites each part that a route cannot `read`."""
    if isinstance(content, str) or (
        isinstance(content, list) and all(is_readable(read, part) for part in content)
    ):
        return content
    if is_data(content):
        return text(content, notes)
    mended = [
        part if is_readable(read, part) else write(read_part(part, notes)) for part in listed(content, notes)
    ]
    return notes.mended("content parts that this route does not take", mended)


def move_thinking(turn: Any, notes: Notes, *, to: str) -> Any:
    """Puts the thinking among an assistant's parts into the route's own field for it."""
    content = field(turn, "content")
    if not isinstance(content, list) or str(field(turn, "role")).lower() != "assistant":
        return turn
    if not (thoughts := list(filter(None, map(_thought, content)))):
        return turn
    known = text(field(turn, to) or "", notes)
    thinking = "\n\n".join(dict.fromkeys(filter(None, [known, *thoughts])))
    turn = with_field(turn, "content", [part for part in content if not _thought(part)] or "")
    return notes.mended("thinking among content parts", with_field(turn, to, thinking))


def _thought(part: object) -> str:
    words = field(part, "thinking") or field(part, "reasoning") or field(part, "text")
    return words if str(field(part, "type")).lower() in _THOUGHTS and isinstance(words, str) else ""


def read_attachment(source: object, notes: Notes) -> Piece:
    """Nothing is ever fetched or opened: only bytes that are in the request can be restored."""
    media_type = ""
    while (inner := _way_in(source)) is not None:
        if field(source, "type") == "text" and isinstance(inner, str):
            return _apart(inner)
        media_type = str(field(source, "media_type")) if field(source, "type") == "base64" else ""
        source = inner
    if isinstance(words := field(source, "text"), str):
        return _apart(words)
    if field(source, "type") == "content":
        return read_part(source, notes)
    head, _, data = source.rpartition(",") if isinstance(source, str) else ("", "", "")
    head = head or f"data:{media_type};base64"
    try:
        # Padding may be missing, and the alphabet may be the one for URLs.
        raw = base64.b64decode("".join(data.split()).rstrip("=") + "==", altchars=b"-_")
        if _MEDIA_START.match(raw):
            return Piece(image=base64.b64encode(raw).decode())
        if head.startswith(("data:text/", "data:application/json")) and head.endswith(";base64"):
            return _apart(raw.decode())
    except ValueError:
        pass
    return left_out(notes)


def left_out(notes: Notes) -> Piece:
    """Without a word in its place, the model would describe what it was never shown."""
    return notes.lost("an attachment that Ollama cannot read", _apart("[An attachment was left out here.]"))


def _known_part(part: object, notes: Notes) -> Piece | None:
    if not isinstance(part, dict):
        return Piece(part or "") if isinstance(part, str | None) else None
    kind = str(field(part, "type") or ("text" if list(part) == ["text"] else "")).lower()
    said = field(part, "refusal" if kind == "refusal" else "text")
    if kind in _TEXTS and (said is not None or part.keys() <= {"type", "text"}):
        return Piece(said or "" if isinstance(said, str | None) else readable(said))
    if kind in _THOUGHTS:
        return notes.lost("thinking among content parts", Piece())
    if kind in _WRAPPERS and isinstance(inner := field(part, "content"), str | list | dict):
        pieces = [read_part(item, notes) for item in (inner if isinstance(inner, list) else [inner])]
        texts = [left_out(notes).text if piece.image else piece.text for piece in pieces]
        return _apart("\n".join(_labels(part) + texts))
    held = _way_in(part) if any(word in kind for word in _ATTACHMENTS) else None
    # A row of a directory listing may have the type "file" and a `url` too.
    is_link = held is field(part, "url") and not str(held).startswith("data:")
    if held is None or is_link:
        return None
    piece = read_attachment(part, notes)
    if kind == "document" and piece.text and isinstance(held, dict):
        return Piece("".join(f"\n{label}" for label in _labels(part)) + piece.text)
    return piece


def _labels(part: Json) -> list[str]:
    return [label for name in _LABELS if isinstance(label := field(part, name), str)]


def _way_in(owner: object) -> object:
    return next((found for name in _WAYS_IN if (found := field(owner, name)) is not None), None)


def _apart(words: str) -> Piece:
    """Two of the routes join texts with nothing between them."""
    return Piece(f"\n{words}\n")
