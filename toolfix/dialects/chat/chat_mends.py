"""What is mended on /api/chat, whose content is one string and a list of base64 images."""

from functools import partial
from typing import Any

from toolfix.dialects.mending import parts, shapes, thinking_settings, tool_schemas
from toolfix.dialects.mending.editing import Mends, Notes, field, with_field
from toolfix.dialects.translation import checked_base64


def message(turn: Any, notes: Notes) -> Any:
    content, images = field(turn, "content"), field(turn, "images")
    if isinstance(content, str | None) and (images is None or _are_images(images)):
        return turn
    if isinstance(content, str | None):
        pieces = [parts.Piece(content or "")]
    elif parts.is_data(content):
        pieces = [parts.Piece(shapes.text(content, notes))]
    else:
        listed = notes.mended("content in parts", shapes.listed(content, notes))
        pieces = [parts.read_part(part, notes) for part in listed]
    kept = []
    for image in [] if images is None else shapes.listed(images, notes):
        if _are_images([image]):
            kept.append(image)
        else:
            pieces.append(notes.mended("an image that is not base64", parts.read_attachment(image, notes)))
    # Ollama itself puts a blank line between the parts of a /v1/chat/completions message.
    turn = with_field(turn, "content", "\n\n".join(piece.text for piece in pieces if piece.text))
    return with_field(turn, "images", kept + [piece.image for piece in pieces if piece.image] or None)


def _are_images(images: object) -> bool:
    """Go takes bytes as base64 or as a list of numbers."""
    return isinstance(images, list) and all(
        image is None or shapes.is_list_of(image, int) or shapes.is_readable(checked_base64, image)
        for image in images
    )


# /v1/chat/completions spells these alike.
TOOLS_AND_IDS: Mends = [
    ("tools", shapes.listed),
    ("tools.*.function.description", tool_schemas.description),
    ("tools.*.function.parameters", tool_schemas.parameters),
    ("messages.*.tool_call_id", shapes.text),
    ("messages.*.tool_calls", shapes.listed),
    ("messages.*.tool_calls.*.id", shapes.text),
]

MENDS: Mends = [
    *TOOLS_AND_IDS,
    ("messages.*", partial(parts.move_thinking, to="thinking")),
    ("messages.*", partial(thinking_settings.earlier_thinking, key="thinking")),
    ("messages.*", message),
    ("messages.*.thinking", shapes.text),
    ("messages.*.tool_calls.*.function.index", shapes.unread(int)),
    ("messages.*.tool_calls.*.function.arguments", shapes.arguments_as_object),
    ("think", thinking_settings.think),
]
