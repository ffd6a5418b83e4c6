"""OpenAI's Responses API: /v1/responses."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from toolfix.core.message import Message
from toolfix.core.settings import Think
from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects import common, tool_fields
from toolfix.dialects.completions.completions_api import COMPLETIONS
from toolfix.dialects.dialect import Dialect, OtherServer
from toolfix.dialects.mending.editing import field
from toolfix.dialects.neutral import Request
from toolfix.dialects.responses import codex_tools, later_items, responses_mends, stored_history
from toolfix.dialects.responses.responses_as_chat import as_chat
from toolfix.dialects.responses.responses_reply import EventReader, EventWriter


def _read_item(item: Json, between_parts: str) -> Message:
    kind = typed(item, "type", "message").lower()
    call_ids = (typed(item, "call_id", ""),)
    if kind == "function_call":
        name = ".".join(typed(item, key, "") for key in ("namespace", "name") if key in item)
        call = common.read_call(name, item.get("arguments"), item)
        return Message("assistant", calls=(call,), call_ids=call_ids)
    if kind == "function_call_output":
        return Message("tool", *common.split_content(item.get("output"), between_parts), call_ids=call_ids)
    if kind == "message":
        role = typed(item, "role", "").lower()
        return Message(role, *common.split_content(item.get("content"), between_parts), source=item)
    if kind == "reasoning":
        thinking = common.split_content(item.get("content"))[0] or typed(item, "encrypted_content", "")
        return Message("assistant", thinking=thinking)
    return Message(kind, source=item)


class Responses(Dialect):
    path = "/v1/responses"
    reader, writer = EventReader, EventWriter
    as_chat = staticmethod(as_chat)
    history_key = "input"
    mends = responses_mends.MENDS
    skipped_content = responses_mends.SKIPPED
    runs_search = True
    streams_overflow = True  # Codex takes a 400 for any other bad request

    def read_request(self, body: Json, as_sent: Json) -> Request:
        kind = typed(fields(fields(body.get("text")).get("format")), "type", "text")
        is_compaction = later_items.asks_for_compaction(as_sent)
        has_spare_references, stored_part = stored_history.references(as_sent)
        return tool_fields.read_request(
            tool_fields.without_tools(body) if is_compaction else body,
            has_format=kind.lower() != "text",
            max_tokens=common.optional_count(body.get("max_output_tokens")),
            accepts_cut=str(body.get("truncation")).lower() == "auto",
            # Codex compacts like this, and Ollama would refuse the calls that toolfix made for it.
            withdraws_tools=is_compaction
            or (as_sent.get("tools") == [] and codex_tools.has_custom_call(as_sent)),
            has_spare_references=has_spare_references,
            stored_part=stored_part,
        )

    def with_plain_tools(self, body: Json) -> Json:
        return codex_tools.as_functions(body)

    def with_thinking(self, body: Json, think: Think) -> Json:
        reasoning = fields(body.get("reasoning")) | {"effort": common.effort(think)}
        return common.without(body, "think") | {"reasoning": reasoning}

    def asks_for_thinking(self, body: Json) -> bool:
        summary = field(body.get("reasoning"), "summary")
        return super().asks_for_thinking(body) or summary not in (None, "none")

    def read_history(self, body: Json) -> list[Message]:
        instructions = typed(body, "instructions", "")
        history = [Message("system", instructions)] if instructions else []
        known = later_items.as_known(self.history_items(body))
        read = (_read_item(fields(item), self.between_parts) for item in known)
        for role, items in groupby(read, key=attrgetter("role")):
            # One turn of the assistant comes as several items: its reasoning, its text and each call.
            messages = list(items)
            history += [Message.joined(messages)] if role == "assistant" else messages
        return history

    def without_thinking(self, body: Json) -> Json:
        is_asked = field(body.get("reasoning"), "effort") not in (None, "", "none")
        is_asked = bool(body.get("think", is_asked))
        return common.without(body, "reasoning", "reasoning_effort", "think") if is_asked else body

    def with_history(self, body: Json, messages: list[Message]) -> Json:
        return self.with_more_history(common.without(body, "instructions", "input"), messages)

    def history_items(self, body: Json) -> list[object]:
        if isinstance(text := body.get("input"), str):
            return [{"type": "message", "role": "user", "content": text}]
        return typed(body, "input", [])

    def write_message(self, message: Message) -> Iterator[Json]:
        if message.thinking:
            texts = [{"type": "reasoning_text", "text": message.thinking}]
            held = {"encrypted_content": message.thinking} if self.server_is_ollama else {"content": texts}
            yield {"type": "reasoning", "summary": [], **held}
        kind = "output_text" if message.role == "assistant" else "input_text"
        content = [{"type": kind, "text": message.text}, *message.images] if message.images else message.text
        if message.role == "tool":
            yield {"type": "function_call_output", "call_id": message.call_ids[0], "output": content}
        elif content or not message.calls:
            yield message.source or {"type": "message", "role": message.role, "content": content}
        yield from common.call_sources(message, "call_id")

    def format_fields(self, body: Json, schema: Json) -> Json:
        text: Json = typed(body, "text", {})
        return {"text": text | {"format": {"type": "json_schema", "name": "turn", "schema": schema}}}

    def json_format(self, body: Json) -> Json:
        return self.format_fields(body, {"type": "object"})  # Ollama ignores `json_object` on this route

    def overflow_body(self, message: str) -> Json:
        return common.openai_overflow(message, "input")


class _OnOtherServer(OtherServer, Responses):
    applies_clients_format = False

    def format_fields(self, body: Json, schema: Json) -> Json:
        # llama-server ignores `text.format`, and takes the field of chat completions instead.
        return super().format_fields(body, schema) | COMPLETIONS.format_fields(body, schema)


RESPONSES = Responses(_OnOtherServer())
