"""Ollama's own API: /api/chat, streamed as NDJSON."""

from collections.abc import Callable
from datetime import UTC, datetime

from toolfix.core.message import Call, Message
from toolfix.core.wire_json import Json, dump, fields, load_object, typed
from toolfix.dialects import common, tool_fields
from toolfix.dialects.dialect import Dialect, Writer
from toolfix.dialects.framing import LINE
from toolfix.dialects.neutral import Ending, Part, Record, Request

_TIMINGS = ("total_duration", "load_duration", "prompt_eval_duration", "eval_duration")
_USAGE = {"input": "prompt_eval_count", "output": "eval_count"} | {name: name for name in _TIMINGS}


def read_calls(message: Json) -> tuple[Call, ...]:
    """A message's `tool_calls`, here and in the OpenAI API."""
    calls = []
    for source in message.get("tool_calls") or ():
        function = fields(fields(source).get("function"))
        calls.append(common.read_call(function.get("name"), function.get("arguments"), source))
    return tuple(calls)


def read_message(source: Json, text: str, images: tuple[object, ...], thinking: str) -> Message:
    """A message of the history, here and in the OpenAI API."""
    calls = read_calls(source)
    ids = [fields(call.source).get("id", "") for call in calls] or [source.get("tool_call_id", "")]
    role = typed(source, "role", "").lower()
    return Message(role, text, images, thinking, calls, tuple(map(str, ids)), source)


def _write_message(message: Message) -> Json:
    optional = {"images": list(message.images), "thinking": message.thinking}
    written = {"role": message.role, "content": message.text}
    return message.source or written | {name: value for name, value in optional.items() if value}


def _write_call(call: Call, index: int) -> Json:
    source: Json = call.source or {"id": common.new_id("call_"), "function": {}}
    function = source["function"] | {"index": index}
    if not common.is_untouched(call):
        function |= {"name": call.name, "arguments": call.arguments}
    return source | {"function": function}


def _with_part(data: Json, part: Part, first_index: int) -> Json:
    message = {"role": "assistant"} | (data.get("message") or {}) | {"content": part.text}
    message.pop("thinking", None)
    message.pop("tool_calls", None)
    if part.thinking:
        message["thinking"] = part.thinking
    if part.calls:
        message["tool_calls"] = [_write_call(call, i) for i, call in enumerate(part.calls, first_index)]
    return data | {"message": message}


def _ended(data: Json, ending: Ending) -> Json:
    is_whole_again = data.get("done_reason") == "length" and ending.reason == "stop"
    return (
        data | common.write_usage(ending.usage, _USAGE) | ({"done_reason": "stop"} if is_whole_again else {})
    )


def _read(raw: bytes, data: Json) -> Record:
    message = data.get("message") or {}
    part = Part(message.get("content") or "", message.get("thinking") or "")
    if "tool_calls" in message:
        part.calls = read_calls(message)
    if logprobs := data.get("logprobs"):
        part.logprobs = tuple(logprobs)
    if data.get("done"):
        reason = data.get("done_reason") or "stop"
        return Record(raw, data, part, True, True, reason, common.read_usage(data, _USAGE))
    return Record(raw, data, part, error=common.error_text(data))


class _ChatWriter(Writer):
    _calls_sent = 0

    def write(self, part: Part, record: Record | None = None) -> bytes:
        if record and not part.calls and part == record.part:
            return record.raw
        if not part and not (record and record.data.get("logprobs")):
            return b""
        return self._line(record.data if record else self._blank(), part, record)

    def close(self, part: Part, ending: Ending) -> bytes:
        [record] = ending.records
        data = _ended(record.data, ending)
        if part == record.part:
            return self._line(data, part, record)
        return self.write(part) + self._line(data, Part(), record)

    def fail(self, message: str) -> bytes:
        return dump({"error": message}) + LINE

    def keepalive(self) -> bytes:
        return self._line(self._blank(), Part(), None)

    def _blank(self) -> Json:
        now = datetime.now(UTC).isoformat().replace("+00:00", "Z")
        return {"model": self.request.model, "created_at": now, "message": {}, "done": False}

    def _line(self, data: Json, part: Part, record: Record | None) -> bytes:
        data = _with_part(data, part, self._calls_sent)
        self._calls_sent += len(part.calls)
        return record.raw if record and data == record.data else dump(data) + LINE


class Chat(Dialect):
    path = "/api/chat"
    stream_type = "application/x-ndjson"
    terminator = LINE
    hides_errors = False

    def read_request(self, body: Json) -> Request:
        options = fields(body.get("options"))
        return tool_fields.read_request(
            body,
            stream=True,
            has_format=body.get("format", "") != "",
            has_stop=bool(options.get("stop")),
            context_length=common.optional_count(options.get("num_ctx")),
            sets_context="num_ctx" in options or "truncate" in body,
        )

    def accepts_cut(self, body: Json) -> bool:
        return True

    def read_history(self, body: Json) -> list[Message]:
        return [
            read_message(m, typed(m, "content", ""), tuple(typed(m, "images", [])), typed(m, "thinking", ""))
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
        return _read

    def writer(self, request: Request) -> Writer:
        return _ChatWriter(request)

    def read_whole(self, raw: bytes, data: Json) -> Record:
        return _read(raw, data)

    def write_whole(self, request: Request, part: Part, ending: Ending) -> Json:
        return _ended(_with_part(ending.records[0].data, part, 0), ending)

    def error_body(self, status: int, message: str) -> Json:
        return {"error": message}


CHAT = Chat()
