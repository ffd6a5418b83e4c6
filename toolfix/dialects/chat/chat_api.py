"""Ollama's own API: /api/chat, streamed as NDJSON."""

from collections.abc import Callable

from toolfix.core.message import Message
from toolfix.core.settings import Think
from toolfix.core.wire_json import Json, fields, load_object, typed
from toolfix.dialects import common, tool_fields
from toolfix.dialects.chat import chat_mends, chat_reply
from toolfix.dialects.dialect import Dialect, Writer
from toolfix.dialects.framing import LINE
from toolfix.dialects.neutral import Ending, Part, Record, Request


def _write_message(message: Message) -> Json:
    optional = {"images": list(message.images), "thinking": message.thinking}
    written: Json = {"role": message.role, "content": message.text}
    written |= {name: value for name, value in optional.items() if value}
    return (message.source or written) | common.call_fields(message)


class Chat(Dialect):
    path = "/api/chat"
    stream_type = "application/x-ndjson"
    terminator = LINE
    hides_errors = False
    mends = chat_mends.MENDS

    def read_request(self, body: Json, as_sent: Json) -> Request:
        options = fields(body.get("options"))
        return tool_fields.read_request(
            body,
            stream=True,
            has_format=body.get("format", "") != "",
            has_stop=bool(options.get("stop")),
            context_length=common.optional_count(options.get("num_ctx")),
            sets_context="num_ctx" in options or "truncate" in body,
            accepts_cut=True,
        )

    def without_thinking(self, body: Json) -> Json:
        return common.without(body, "think") if body.get("think") else body

    def with_thinking(self, body: Json, think: Think) -> Json:
        return body | {"think": {"on": True, "off": False}.get(think, think)}

    def with_temperature(self, body: Json, least: float) -> Json:
        return body | {"options": common.at_least(fields(body.get("options")), "temperature", least)}

    def read_history(self, body: Json) -> list[Message]:
        return [
            common.read_message(
                m, typed(m, "content", ""), tuple(typed(m, "images", [])), typed(m, "thinking", "")
            )
            for m in map(fields, typed(body, "messages", []))
        ]

    def with_more_history(self, body: Json, messages: list[Message]) -> Json:
        return common.extended(body, "messages", map(_write_message, messages))

    def as_chat(self, body: Json) -> Json:
        return body

    def format_fields(self, body: Json, schema: Json) -> Json:
        return {"format": schema}

    def json_format(self, body: Json) -> Json:
        return {"format": "json"}

    def decode(self, frame: bytes) -> Json:
        return {} if frame.isspace() else load_object(frame)

    def reader(self) -> Callable[[bytes, Json], Record]:
        return chat_reply.read_record

    def writer(self, request: Request) -> Writer:
        return chat_reply.LineWriter(request)

    def read_whole(self, raw: bytes, data: Json) -> Record:
        return chat_reply.read_record(raw, data)

    def write_whole(self, request: Request, part: Part, ending: Ending) -> Json:
        return chat_reply.write_whole(part, ending)

    def error_body(self, status: int, message: str) -> Json:
        return {"error": message}


CHAT = Chat()
