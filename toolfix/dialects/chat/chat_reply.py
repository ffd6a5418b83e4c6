"""The replies of /api/chat: one record, or lines of them."""

from datetime import UTC, datetime

from toolfix.core.message import Call
from toolfix.core.wire_json import Json, dump, load_object
from toolfix.dialects import common
from toolfix.dialects.dialect import Reader, Writer
from toolfix.dialects.framing import LINE
from toolfix.dialects.neutral import Ending, Part, Record

_TIMINGS = ("total_duration", "load_duration", "prompt_eval_duration", "eval_duration")
_USAGE = {"input": "prompt_eval_count", "cached": "prompt_eval_cached_count", "output": "eval_count"}
_USAGE |= {name: name for name in _TIMINGS}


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
    reason = {"done_reason": "stop"} if is_whole_again else {}
    return data | common.write_usage(ending.usage, _USAGE) | reason


class LineReader(Reader):
    def decode(self, frame: bytes) -> Json:
        return {} if frame.isspace() else load_object(frame)

    def streamed(self, raw: bytes, data: Json) -> Record:
        message = data.get("message") or {}
        part = Part(message.get("content") or "", message.get("thinking") or "")
        if "tool_calls" in message:
            part.calls = common.read_calls(message)
        if logprobs := data.get("logprobs"):
            part.logprobs = tuple(logprobs)
        if data.get("done"):
            reason = data.get("done_reason") or "stop"
            return Record(raw, data, part, True, True, reason, common.read_usage(data, _USAGE))
        return Record(raw, data, part, error=common.error_text(data))

    whole = streamed


class LineWriter(Writer):
    _calls_sent = 0

    def whole(self, part: Part, ending: Ending) -> Json:
        return _ended(_with_part(ending.records[0].data, part, 0), ending)

    def write(self, part: Part, record: Record | None = None) -> bytes:
        if record and not part.calls and part == record.part:
            return record.raw
        if not part and not (record and record.data.get("logprobs")):
            return b""
        return self._line(record.data if record else self._blank(), part, record)

    def close(self, part: Part, ending: Ending) -> bytes:
        made = Record(b"", self._blank() | {"done": True, "done_reason": ending.reason})
        [record] = ending.records or [made]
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
        return record.raw if record and record.raw and data == record.data else dump(data) + LINE
