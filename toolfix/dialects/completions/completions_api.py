"""OpenAI's chat completions: /v1/chat/completions."""

from collections.abc import Iterator

from toolfix.core.message import Message
from toolfix.core.settings import Think
from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects import common, tool_fields
from toolfix.dialects.completions import completions_mends, completions_reply
from toolfix.dialects.completions.completions_as_chat import as_chat
from toolfix.dialects.dialect import Dialect, OtherServer
from toolfix.dialects.mending.editing import field
from toolfix.dialects.neutral import Request


def _thinking(message: Json) -> str:
    return typed(message, "reasoning", "") or str(message.get("reasoning_content", ""))


class Completions(Dialect):
    path = "/v1/chat/completions"
    reader, writer = completions_reply.ChunkReader, completions_reply.ChunkWriter
    as_chat = staticmethod(as_chat)
    mends = completions_mends.MENDS

    def read_request(self, body: Json, as_sent: Json) -> Request:
        kind = typed(fields(body.get("response_format")), "type", "text")
        return tool_fields.read_request(
            body, has_format=kind.lower() != "text", has_stop=bool(body.get("stop"))
        )

    def without_thinking(self, body: Json) -> Json:
        effort = field(body["reasoning"], "effort") if "reasoning" in body else body.get("reasoning_effort")
        return body if effort in (None, "", "none") else common.without(body, "reasoning", "reasoning_effort")

    def with_thinking(self, body: Json, think: Think) -> Json:
        return common.without(body, "reasoning") | {"reasoning_effort": common.effort(think)}

    def read_history(self, body: Json) -> list[Message]:
        return [
            common.read_message(m, *common.split_content(m.get("content"), "\n\n"), _thinking(m))
            for m in map(fields, typed(body, "messages", []))
        ]

    def write_message(self, message: Message) -> Iterator[Json]:
        parts = [{"type": "text", "text": message.text}, *message.images]
        written = {"role": message.role, "content": parts if message.images else message.text}
        written |= {completions_reply.thinking_key(self): message.thinking} if message.thinking else {}
        yield (message.source or written) | common.call_fields(message)

    def format_fields(self, body: Json, schema: Json) -> Json:
        return {"response_format": {"type": "json_schema", "json_schema": {"name": "turn", "schema": schema}}}

    def json_format(self, body: Json) -> Json:
        return {"response_format": {"type": "json_object"}}

    def stream_fields(self) -> Json:
        return {"stream": True, "stream_options": {"include_usage": True}}

    def overflow_body(self, message: str) -> Json:
        return common.openai_overflow(message, "messages")


class _OnOtherServer(OtherServer, Completions):
    pass


COMPLETIONS = Completions(_OnOtherServer())
