"""Items of Codex's that only a newer Ollama knows, as ones that any server does."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from toolfix.core.wire_json import Json, fields, load_object, readable, typed
from toolfix.dialects.mending.editing import field
from toolfix.dialects.translation import objects

LATER_KINDS = ("agent_message", "compaction")


def asks_for_compaction(body: Json) -> bool:
    """Then Ollama writes the summary itself, and the reply is no turn of the model's."""
    items = body.get("input")
    return isinstance(items, list) and any(field(item, "type") == "compaction_trigger" for item in items)


def as_known(items: list[object]) -> list[object]:
    """The very same list if it has none. An item that cannot be read stays, for the server to judge."""
    known = [_as_known(item) for item in items]
    if not any(known):
        return items
    return [each for item, others in zip(items, known, strict=True) for each in others or [item]]


def _as_known(item: object) -> Sequence[object] | None:
    if (kind := field(item, "type")) in LATER_KINDS:
        with suppress(ValueError):
            return [_agent_message(fields(item))] if kind == "agent_message" else _compaction(fields(item))
    return None


def _text(text: str) -> Json:
    return {"type": "input_text", "text": text}


def _message(role: str, content: object) -> Json:
    return {"type": "message", "role": role, "content": content}


def _agent_message(item: Json) -> Json:
    content = item.get("content")
    parts = [_text(content)] if isinstance(content, str) else objects(item, "content")
    # Between local agents, what is called encrypted is plain text.
    parts = [_text(typed(p, "encrypted_content", "")) if "encrypted_content" in p else p for p in parts]
    author, recipient = typed(item, "author", ""), typed(item, "recipient", "")
    heading = _text(f"Agent message from {readable(author)} to {readable(recipient)}:\n")
    return _message("user", [heading, *parts] if author or recipient else parts)


def _compaction(item: Json) -> list[Json] | None:
    """Ollama's own is JSON, with a summary and the messages that it kept. Another's is encrypted."""
    held = load_object(typed(item, "encrypted_content", "").encode(errors="replace"))
    if held.get("type") != "ollama_compaction":
        return None
    summary = _message("user", f"A summary of the conversation so far:\n{typed(held, 'summary', '')}")
    return [summary, *(each for kept in objects(held, "retained") for each in _kept_items(kept))]


def _kept_items(message: Json) -> Iterator[Json]:
    role, text = typed(message, "role", ""), typed(message, "content", "")
    urls = [f"data:image/png;base64,{data}" for data in typed(message, "images", list[object]())]
    content = [_text(text), *({"type": "input_image", "image_url": url} for url in urls)] if urls else text
    if thinking := typed(message, "thinking", ""):
        yield {"type": "reasoning", "summary": [], "encrypted_content": thinking}
    if role == "tool":
        yield {"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": content}
    elif content:
        yield _message(role, content)
    for call in objects(message, "tool_calls"):
        function = fields(call.get("function"))
        called = {"name": function.get("name"), "arguments": readable(function.get("arguments", {}))}
        yield {"type": "function_call", "call_id": call.get("id"), **called}
