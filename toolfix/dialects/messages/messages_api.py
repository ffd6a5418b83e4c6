"""Anthropic's API: /v1/messages. It takes no constraint, so constrained turns go through /api/chat."""

from collections.abc import Callable, Iterator

from toolfix.core.message import Message
from toolfix.core.settings import Think
from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects import common, tool_fields
from toolfix.dialects.dialect import Dialect, OtherServer, Writer
from toolfix.dialects.mending.editing import field, without_places
from toolfix.dialects.mending.shapes import is_readable
from toolfix.dialects.messages import messages_mends, messages_reply, skipped_blocks
from toolfix.dialects.messages.deferred_tools import with_found_tools, without_placeholder
from toolfix.dialects.messages.messages_as_chat import as_chat
from toolfix.dialects.messages.messages_as_chat import think as asked_think
from toolfix.dialects.neutral import Ending, Part, Record, Request


def _attachments(blocks: tuple[Json, ...]) -> tuple[Json, ...]:
    """Only another server's request still has documents here. For Ollama they have become text."""
    return tuple(block for block in blocks if block.get("type") in ("image", "document", "search_result"))


def _read_message(message: Json, between_parts: str) -> Iterator[Message]:
    text, blocks = common.split_content(message.get("content"), between_parts)
    for block in blocks:
        if typed(block, "type", "").endswith("tool_result"):
            result, others = common.split_content(block.get("content"), "\n")
            found = [f"- {other.get('title')}: {other['url']}" for other in others if "url" in other]
            result = ("Error: " if block.get("is_error") else "") + "\n".join([result, *found])
            yield Message("tool", result, _attachments(others), call_ids=(typed(block, "tool_use_id", ""),))
    uses = [block for block in blocks if block.get("type") in ("tool_use", "server_tool_use")]
    calls = tuple(common.read_call(use.get("name"), use.get("input"), use) for use in uses)
    thinking = "".join(typed(block, "thinking", "") for block in blocks)
    if (images := _attachments(blocks)) or text or calls or thinking:
        role = typed(message, "role", "").lower()
        yield Message(role, text, images, thinking, calls, tuple(typed(use, "id", "") for use in uses))


def _write_message(message: Message) -> Json:
    thinking = [{"type": "thinking", "thinking": message.thinking}] if message.thinking else []
    text = [{"type": "text", "text": message.text}] if message.text or not message.calls else []
    blocks = [*thinking, *text, *message.images, *common.call_sources(message)]
    content = message.text if blocks == text else blocks
    if message.role != "tool":
        return {"role": message.role, "content": content}
    result = {"type": "tool_result", "tool_use_id": message.call_ids[0], "content": content}
    return {"role": "user", "content": [result]}


class Messages(Dialect):
    path = "/v1/messages"
    mends = messages_mends.MENDS
    skipped_content = skipped_blocks.SKIPPED
    runs_search = True
    forgives_thinking = True

    def read_request(self, body: Json, as_sent: Json) -> Request:
        has_format = "format" in fields(body.get("output_config")) or "output_format" in body
        return tool_fields.read_request(
            without_placeholder(body), has_format=has_format, has_stop=bool(body.get("stop_sequences"))
        )

    def with_plain_tools(self, body: Json) -> Json:
        return with_found_tools(body) if body.get("tools") else body

    def without_thinking(self, body: Json) -> Json:
        is_asked = is_readable(asked_think, body) and asked_think(body)
        return without_places(body, "thinking", "output_config.effort") if is_asked else body

    def with_thinking(self, body: Json, think: Think) -> Json:
        if think in ("on", "off"):
            return body | {"thinking": {"type": "enabled" if think == "on" else "disabled"}}
        # Ollama reads the effort only where the switch is absent.
        config = fields(body.get("output_config")) | {"effort": think}
        return common.without(body, "thinking") | {"output_config": config}

    def asks_for_thinking(self, body: Json) -> bool:
        return super().asks_for_thinking(body) or field(body.get("thinking"), "type") == "adaptive"

    def read_history(self, body: Json) -> list[Message]:
        system, _ = common.split_content(body.get("system"), "\n\n")
        turns = map(fields, typed(body, "messages", []))
        history = [message for turn in turns for message in _read_message(turn, self.between_parts)]
        return [Message("system", system), *history] if system else history

    def with_history(self, body: Json, messages: list[Message]) -> Json:
        body = common.without(body, "system", "messages")
        if messages and messages[0].role == "system" and not messages[0].images:
            body["system"], messages = messages[0].text, messages[1:]
        return self.with_more_history(body, messages)

    def with_more_history(self, body: Json, messages: list[Message]) -> Json:
        return common.extended(body, "messages", map(_write_message, messages))

    def as_chat(self, body: Json) -> Json:
        return as_chat(body)

    def format_fields(self, body: Json, schema: Json) -> Json:
        return {}

    def json_format(self, body: Json) -> Json:
        return {}

    def reader(self) -> Callable[[bytes, Json], Record]:
        return messages_reply.EventReader()

    def writer(self, request: Request) -> Writer:
        return messages_reply.EventWriter(request)

    def read_whole(self, raw: bytes, data: Json) -> Record:
        return messages_reply.read_whole(raw, data)

    def write_whole(self, request: Request, part: Part, ending: Ending) -> Json:
        return messages_reply.write_whole(request, part, ending)

    def error_body(self, status: int, message: str) -> Json:
        return messages_reply.error_body(status, message)


class _OnOtherServer(OtherServer, Messages):
    applies_format = False  # llama-server ignores the field

    def format_fields(self, body: Json, schema: Json) -> Json:
        config: Json = typed(body, "output_config", {})
        return {"output_config": config | {"format": {"type": "json_schema", "schema": schema}}}


MESSAGES = Messages(_OnOtherServer())
