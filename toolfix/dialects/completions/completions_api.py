"""OpenAI's chat completions: /v1/chat/completions."""

from collections.abc import Callable

from toolfix.core.message import Message
from toolfix.core.settings import Think
from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects import common, tool_fields
from toolfix.dialects.completions import completions_mends, completions_reply
from toolfix.dialects.completions.completions_as_chat import as_chat
from toolfix.dialects.dialect import Dialect, OtherServer, Writer
from toolfix.dialects.mending.editing import field
from toolfix.dialects.neutral import Ending, Part, Record, Request


def _write_message(message: Message, thinking_key: str) -> Json:
    content = [{"type": "text", "text": message.text}, *message.images] if message.images else message.text
    written = {"role": message.role, "content": content}
    written |= {thinking_key: message.thinking} if message.thinking else {}
    return (message.source or written) | common.call_fields(message)


def _thinking(message: Json) -> str:
    return typed(message, "reasoning", "") or str(message.get("reasoning_content", ""))


class Completions(Dialect):
    path = "/v1/chat/completions"
    thinking_key = "reasoning"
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

    def with_more_history(self, body: Json, messages: list[Message]) -> Json:
        return common.extended(body, "messages", (_write_message(m, self.thinking_key) for m in messages))

    def as_chat(self, body: Json) -> Json:
        return as_chat(body)

    def format_fields(self, body: Json, schema: Json) -> Json:
        return {"response_format": {"type": "json_schema", "json_schema": {"name": "turn", "schema": schema}}}

    def json_format(self, body: Json) -> Json:
        return {"response_format": {"type": "json_object"}}

    def stream_fields(self) -> Json:
        return {"stream": True, "stream_options": {"include_usage": True}}

    def decode(self, frame: bytes) -> Json:
        return completions_reply.decode(frame)

    def reader(self) -> Callable[[bytes, Json], Record]:
        return completions_reply.ChunkReader()

    def writer(self, request: Request) -> Writer:
        return completions_reply.ChunkWriter(request, self.thinking_key)

    def read_whole(self, raw: bytes, data: Json) -> Record:
        return completions_reply.read_whole(raw, data)

    def write_whole(self, request: Request, part: Part, ending: Ending) -> Json:
        return completions_reply.write_whole(request, part, ending, self.thinking_key)

    def error_body(self, status: int, message: str) -> Json:
        return common.openai_error(status, message)

    def overflow_body(self, message: str) -> Json:
        return common.openai_overflow(message, "messages")


class _OnOtherServer(OtherServer, Completions):
    thinking_key = "reasoning_content"


COMPLETIONS = Completions(_OnOtherServer())
