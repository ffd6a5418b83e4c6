"""The replies of /v1/messages: content blocks, whole or as events."""

from toolfix.core.message import Call
from toolfix.core.wire_json import Json, readable
from toolfix.dialects import common
from toolfix.dialects.dialect import Dialect, Reader, Writer
from toolfix.dialects.framing import named_event
from toolfix.dialects.neutral import Ending, Part, Record, Request, Usage
from toolfix.dialects.prompt_size import least_tokens

_USAGE = {"input": "input_tokens", "output": "output_tokens"}
_NO_USAGE = dict.fromkeys(_USAGE.values(), 0)
_CACHED = "cache_read_input_tokens"  # which `input_tokens` leaves out
_PROSE = ("thinking", "text")
_REASONS: dict[str | None, str] = {"end_turn": "stop", "tool_use": "stop", "max_tokens": "length"}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
}


def error_body(status: int, message: str) -> Json:
    error = {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}
    return {"type": "error", "error": error, "request_id": common.new_id("req_", 24)}


def _reason(holder: Json) -> str | None:
    return _REASONS.get(holder.get("stop_reason"), holder.get("stop_reason"))


def _stop_reason(ending: Ending, has_calls: bool) -> str:
    if ending.reason == "length":
        return "max_tokens"
    return "tool_use" if has_calls else "end_turn" if ending.reason in ("stop", None) else str(ending.reason)


def _blank_message(request: Request) -> Json:
    return {
        "id": common.new_id("msg_", 24),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": [],
        "usage": dict(_NO_USAGE),
    }


def _read_usage(data: Json) -> Usage:
    usage = common.read_usage(data.get("usage"), _USAGE)
    if "input" in usage:
        usage["input"] += data["usage"].get(_CACHED) or 0
    return usage


def _usage(given: Json, ending: Ending) -> Json:
    usage = given | common.write_usage(ending.usage, _USAGE | {"cached": _CACHED})
    if "input" in ending.usage and usage.get(_CACHED):
        usage[_CACHED] = min(usage[_CACHED], usage["input_tokens"])
        usage["input_tokens"] -= usage[_CACHED]
    return usage


def _tool_use(call: Call) -> Json:
    # A call that came through /api/chat has an id too, but no block.
    source: Json = call.source or {}
    block = source if source.get("type") == "tool_use" else {"type": "tool_use"}
    call_id = source.get("id") or common.new_id("call_")
    return block | {"id": call_id, "name": call.name, "input": call.arguments}


class EventReader(Reader):
    """Joins the events of a `tool_use` block into one call. llama-server keeps all blocks open to the end."""

    def __init__(self) -> None:
        self._open_calls: dict[object, tuple[Json, list[str]]] = {}  # by index: the block, and its input

    def whole(self, raw: bytes, data: Json) -> Record:
        blocks = data.get("content") or []
        text, thinking = ("".join(block.get(kind) or "" for block in blocks) for kind in ("text", "thinking"))
        uses = [block for block in blocks if block["type"] == "tool_use"]
        part = Part(text, thinking, tuple(common.read_call(u.get("name"), u.get("input"), u) for u in uses))
        reason = _reason(data)
        has_ended = bool(reason)
        return Record(
            raw, data, part, has_ended, has_ended, reason, _read_usage(data), common.error_text(data)
        )

    def streamed(self, raw: bytes, data: Json) -> Record:
        kind, delta = data.get("type"), data.get("delta") or {}
        index = data.get("index")
        if kind == "content_block_start" and data["content_block"]["type"] == "tool_use":
            self._open_calls[index] = data["content_block"], []
            return Record(b"", {})
        if index in self._open_calls and "partial_json" in delta:
            self._open_calls[index][1].append(delta["partial_json"])
            return Record(b"", {})
        if index in self._open_calls and kind == "content_block_stop":
            return Record(b"", {}, Part(calls=(self._close_call(index),)))
        if kind in ("message_delta", "message_stop"):
            part = Part(calls=tuple(map(self._close_call, list(self._open_calls))))
            reason = _reason(delta)
            return Record(raw, data, part, True, kind == "message_stop", reason, _read_usage(data))
        part = Part(delta.get("text") or "", delta.get("thinking") or "")
        return Record(raw, data, part, error=common.error_text(data))

    def _close_call(self, index: object) -> Call:
        block, pieces = self._open_calls.pop(index)
        written = "".join(pieces) or block.get("input")
        return common.read_call(block["name"], written, block | {"input": written})


class EventWriter(Writer):
    """Opens a block only when it has something to put in it, and numbers the blocks anew."""

    def __init__(self, request: Request, dialect: Dialect) -> None:
        super().__init__(request, dialect)
        self._started = False
        self._has_calls = False
        self._index = -1
        self._open: str | None = None
        self._upstream_block: Json = {}
        self._upstream_index: object = None
        self._untold_usage: Json = {}  # of a `message_start` that came after a keep-alive's

    def whole(self, part: Part, ending: Ending) -> Json:
        record = ending.records[0] if ending.records else Record(b"", _blank_message(self.request))
        data = record.data
        if part != record.part:
            blocks = data.get("content") or []
            kept = ("thinking",) if part.thinking == record.part.thinking else ()
            content = [
                block
                for block in blocks
                if block["type"] in kept or block["type"] not in (*_PROSE, "tool_use")
            ]
            if part.thinking and not kept:
                content.insert(0, {"type": "thinking", "thinking": part.thinking})
            if part.text:
                content.append({"type": "text", "text": part.text})
            data = data | {"content": content + list(map(_tool_use, part.calls))}
        usage = _usage(_NO_USAGE | (data.get("usage") or {}), ending)
        return data | {"stop_reason": _stop_reason(ending, bool(part.calls)), "usage": usage}

    def write(self, part: Part, record: Record | None = None) -> bytes:
        if record and record.raw and not record.part:
            return self._pass_on(record)
        events = b""
        if part.thinking:
            events += self._prose("thinking", part.thinking, record)
        if part.text:
            events += self._prose("text", part.text, record)
        for call in part.calls:
            self._has_calls = True
            written = call.source.get("input") if common.is_untouched(call) else None
            arguments = written if isinstance(written, str) else readable(call.arguments)
            delta = {"type": "input_json_delta", "partial_json": arguments}
            events += self._start_block(_tool_use(call) | {"input": {}})
            events += self._about_block("delta", delta=delta)
            events += self._stop_block()
        return events

    def close(self, part: Part, ending: Ending) -> bytes:
        events = self._start_message() + self.write(part) + self._stop_block()
        blank = Record(b"", {"type": "message_delta", "usage": _NO_USAGE})
        record = next((record for record in ending.records if not record.last), blank)
        delta = record.data.get("delta", {}) | {"stop_reason": _stop_reason(ending, self._has_calls)}
        # Some servers count the prompt only at the start, and a zero here would overwrite that.
        given = {"output_tokens": 0} | self._untold_usage | (record.data.get("usage") or {})
        data = record.data | {"delta": delta, "usage": _usage(given, ending)}
        return events + _as_it_came(record, data) + named_event({"type": "message_stop"})

    def fail(self, message: str) -> bytes:
        return self._stop_block() + named_event(error_body(500, message))

    def overflow(self, message: str) -> bytes:
        return self._stop_block() + named_event(error_body(400, message))

    def keepalive(self) -> bytes:
        return self._start_message() + named_event({"type": "ping"})

    def hand_over(self) -> bytes:
        is_pending = self._upstream_block.get("type") in _PROSE and not self._open
        return self._start_block(self._upstream_block) if is_pending else b""

    def _pass_on(self, record: Record) -> bytes:
        """An event without text of its own."""
        data = record.data
        if data.get("type") == "message_start":
            if self._started:
                self._untold_usage = data["message"].get("usage") or {}
                return b""
            self._started = True
            return record.raw
        if data.get("type") == "content_block_start":
            self._upstream_block, self._upstream_index = data["content_block"], data.get("index")
            return b"" if self._upstream_block["type"] in _PROSE else self._start_block(self._upstream_block)
        if "index" not in data:
            return record.raw
        if self._open != self._upstream_block.get("type") or data["index"] != self._upstream_index:
            return b""  # about a block that is closed here already
        if data["type"] == "content_block_stop":
            return b"" if self._open == "text" else self._stop_block()  # held text may yet follow
        return _as_it_came(record, data | {"index": self._index})

    def _prose(self, kind: str, text: str, record: Record | None) -> bytes:
        start = b""
        if self._open != kind:
            upstream = self._upstream_block if self._upstream_block.get("type") == kind else {}
            start = self._start_block(upstream | {"type": kind, kind: ""})
        if record and record.data.get("index") == self._index and record.data["delta"].get(kind) == text:
            return start + record.raw
        delta = {"type": f"{kind}_delta", kind: text}
        return start + self._about_block("delta", delta=delta)

    def _start_message(self) -> bytes:
        if self._started:
            return b""
        self._started = True
        message = _blank_message(self.request)
        # Like Ollama's own, this is an estimate: the true count comes at the end of the reply.
        message["usage"]["input_tokens"] = least_tokens(self.request)
        return named_event({"type": "message_start", "message": message})

    def _start_block(self, block: Json) -> bytes:
        before = self._start_message() + self._stop_block()
        self._index, self._open = self._index + 1, block["type"]
        return before + self._about_block("start", content_block=block)

    def _stop_block(self) -> bytes:
        was_open, self._open = self._open, None
        return self._about_block("stop") if was_open else b""

    def _about_block(self, what: str, **details: Json) -> bytes:
        return named_event({"type": f"content_block_{what}", "index": self._index, **details})


def _as_it_came(record: Record, data: Json) -> bytes:
    return record.raw if data == record.data else named_event(data)
