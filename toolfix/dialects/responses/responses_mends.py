"""Input items on /v1/responses, where Ollama knows messages, function calls, their outputs and reasoning."""

from typing import Any

from toolfix.core.wire_json import Json, fields, readable
from toolfix.dialects.mending import parts, shapes, thinking_settings, tool_schemas
from toolfix.dialects.mending.editing import Mend, Mends, Notes, edit_parts, field, with_field
from toolfix.dialects.responses import later_items, responses_as_chat
from toolfix.dialects.responses.stored_history import is_stored, without_spare_references

# Other calls that the client runs, with the field that holds their arguments.
_CLIENT_CALLS = {
    "local_shell_call": "action",
    "shell_call": "action",
    "computer_call": "action",
    "apply_patch_call": "operation",
    "tool_search_call": "arguments",
}


def items(given: object, notes: Notes) -> Any:
    if isinstance(given, str):
        return given
    listed: Any = shapes.without_nulls(shapes.listed(given, notes), notes)
    if (kept := without_spare_references(listed)) is not listed:
        notes.mended("a reference to reasoning or to the text beside a call", None)
    if any(map(_server_results, kept)):
        kept = [each for item in kept for each in _as_round(item, notes)]
    return kept


def _later_items(given: object, notes: Notes) -> object:
    if not isinstance(given, list) or (known := later_items.as_known(given)) is given:
        return given
    return notes.if_refused("an item that only a newer Ollama knows", known)


def _server_results(item: object) -> object:
    """A call that a server ran is one item, which holds its results too."""
    kind = _kind(item)
    if not kind.endswith("_call") or kind in ("function_call", "custom_tool_call", *_CLIENT_CALLS):
        return None
    return next(filter(None, (field(item, name) for name in ("output", "outputs", "results", "error"))), None)


def _as_round(item: object, notes: Notes) -> list[object]:
    if not (results := _server_results(item)):
        return [item]
    given = {name: value for name in ("queries", "code", "action") if (value := field(item, name))}
    call = {
        "type": "function_call",
        "call_id": field(item, "id"),
        "name": field(item, "name") or _kind(item).removesuffix("_call"),
        "arguments": field(item, "arguments") or readable(given),
    }
    output = {"type": "function_call_output", "call_id": field(item, "id"), "output": results}
    return notes.mended("a call that a server ran", [call, output])


def _item(item: Any, notes: Notes) -> Any:
    if (kind := _kind(item)) not in _FIELDS:
        if is_stored(item) or kind in later_items.LATER_KINDS:
            return item  # a server that cannot resolve it has to refuse, or earlier turns would vanish
        kind = _kind(item := _known_item(item, notes))
    return edit_parts(_FIELDS.get(kind, {}), item, notes)


def _kind(item: object) -> str:
    return str(field(item, "type") or ("message" if field(item, "role") else ""))


def _known_item(item: object, notes: Notes) -> Json | None:
    kind, members = _kind(item), fields(item) if isinstance(item, dict) else {}
    call = {name: members[name] for name in ("call_id", "name", "namespace") if name in members}
    if kind == "custom_tool_call":
        arguments = shapes.free_form_arguments(members)
        return notes.mended("a custom tool's call", call | {"type": "function_call", "arguments": arguments})
    if kind in _CLIENT_CALLS:
        function = {"name": kind.removesuffix("_call"), "arguments": members.get(_CLIENT_CALLS[kind])}
        return notes.mended("a built-in tool's call", call | {"type": "function_call"} | function)
    if kind.endswith("_output") or (not kind and "output" in members):
        output = members.get("output", members.get("tools", ""))
        call_id = members.get("call_id", members.get("id"))
        result = {"type": "function_call_output", "call_id": call_id, "output": output}
        return notes.mended("the output of a tool that is no function", result)
    if "role" in members and "content" in members:
        return notes.mended("a message of an unknown type", members | {"type": "message"})
    if kind.lower() != "reasoning" and not parts.is_data(item):
        return notes.mended("content outside a message", {"role": "user", "content": [item]})
    return notes.lost("an item of an unknown type", None)  # such as a search that the server ran


def _content(content: object, notes: Notes) -> Any:
    return parts.mend_content(content, responses_as_chat.read_part, write_part, notes)


def write_part(piece: parts.Piece) -> Json:
    if piece.image:
        return {"type": "input_image", "image_url": piece.image_url}
    return {"type": "input_text", "text": piece.text}


def _arguments(value: object, notes: Notes) -> object:
    return value if value == "" else shapes.arguments_as_text(value, notes)


def _summary(value: object, notes: Notes) -> object:
    """Ollama takes the thinking from `encrypted_content`, never from here."""
    return value if shapes.is_list_of(value, dict) else notes.mended(shapes.UNREAD, None)


_FIELDS: dict[str, dict[str, Mend]] = {
    "message": {"content": _content},
    "function_call": {"id": shapes.unread(str), "call_id": shapes.text, "arguments": _arguments},
    "function_call_output": {"call_id": shapes.text, "output": _content},
    "reasoning": {"id": shapes.unread(str), "summary": _summary, "encrypted_content": shapes.text},
}


def _earlier_thinking(item: Any, notes: Notes) -> Any:
    if _kind(item) != "reasoning" or field(item, "encrypted_content"):
        return item
    listed = field(item, "content") or field(item, "summary")
    texts = [field(part, "text") for part in listed] if isinstance(listed, list) else []
    if not (thinking := "\n\n".join(text for text in texts if isinstance(text, str)).strip()):
        return item
    return notes.mended(thinking_settings.UNREAD_THINKING, with_field(item, "encrypted_content", thinking))


MENDS: Mends = [
    ("tools", shapes.listed),
    ("tools.*.description", tool_schemas.description),
    ("tools.*.strict", shapes.unread(bool)),
    ("tools.*.parameters", tool_schemas.parameters),
    ("input", _later_items),
    ("input", items),
    ("input.*", _item),
    ("input.*", _earlier_thinking),
    ("reasoning", thinking_settings.reasoning),
    ("think", thinking_settings.think),
]


def stored_image(part: object, notes: Notes) -> object:
    """Ollama skips an image that has only the id of a file."""
    if field(part, "type") != "input_image" or field(part, "image_url"):
        return part
    return write_part(parts.read_attachment(part, notes))


SKIPPED: Mends = [
    ("input.*.content.*", stored_image),
    ("input.*.output.*", stored_image),
]
