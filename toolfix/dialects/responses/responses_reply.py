"""The replies of /v1/responses: output items, whole or as events."""

import io
import time
from collections.abc import Callable
from dataclasses import dataclass

from toolfix.core.message import Call
from toolfix.core.wire_json import Json, fields, readable
from toolfix.dialects import common
from toolfix.dialects.dialect import Dialect, Reader, Writer
from toolfix.dialects.framing import named_event
from toolfix.dialects.neutral import Ending, Part, Record, Request
from toolfix.dialects.responses import codex_tools


@dataclass(frozen=True, slots=True)
class ReasoningForm:
    event: str  # as in `response.EVENT.delta`
    index: str  # the field that numbers an item's parts
    members: Callable[[str], Json]

    def item(self, item_id: str, text: str) -> Json:
        return {"id": item_id, "type": "reasoning"} | self.members(text)


AS_SUMMARY = ReasoningForm(
    "reasoning_summary_text",
    "summary_index",
    lambda text: {"summary": [{"type": "summary_text", "text": text}], "encrypted_content": text},
)
AS_CONTENT = ReasoningForm(
    "reasoning_text",
    "content_index",
    lambda text: {"summary": [], "content": [{"type": "reasoning_text", "text": text}]},
)
FORM_OF_DELTA = {f"response.{form.event}.delta": form for form in (AS_SUMMARY, AS_CONTENT)}


_USAGE = {"input": "input_tokens", "output": "output_tokens"}
_OUR_ITEMS = ("message", "reasoning", "function_call")
_TEXT_DELTA = "response.output_text.delta"
# Events about our items, which the writer makes anew.
_REMADE = (
    "response.output_text.",
    "response.content_part.",
    "response.reasoning_",
    "response.function_call_",
)


def _message(item_id: str, text: str) -> Json:
    content = [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}]
    return {"id": item_id, "type": "message", "status": "completed", "role": "assistant", "content": content}


def _call_item(call: Call, request: Request) -> Json:
    # A call that came through /api/chat has a source too, but no item.
    source: Json = call.source or {}
    ids = {"id": common.new_id("fc_"), "call_id": source.get("id") or common.new_id("call_")}
    item = source if "call_id" in source else ids | {"type": "function_call", "status": "completed"}
    if not (item is source and common.is_untouched(call)):
        item = item | {"name": call.name, "arguments": readable(call.arguments)}
    origin = codex_tools.origins(request.as_sent).get(call.name)
    if origin:
        return codex_tools.as_called(item, call.arguments, origin)
    return codex_tools.as_search_call(item, call.arguments, request.as_sent)


def _read_call(item: Json) -> Call:
    name = f"{item['namespace']}.{item['name']}" if item.get("namespace") else item.get("name")
    return common.read_call(name, item.get("arguments"), item)


def _text(item: Json) -> str:
    return "".join(part.get("text") or "" for part in item.get("content") or item.get("summary") or ())


def _as_asked(response: Json, request: Request) -> Json:
    """A response echoes its request, which must be the client's and not a constrained turn's."""
    body = request.as_sent
    chosen = {name: body[name] for name in ("tool_choice", "parallel_tool_calls") if name in body}
    response = response | chosen
    tools = body.get("tools", [])
    if len(response.get("tools") or ()) != len(tools) or codex_tools.origins(body):
        response |= {"tools": tools, "instructions": body.get("instructions")}
    asked = fields(body.get("text")).get("format") if request.has_format else {"type": "text"}
    response["text"] = (response.get("text") or {}) | {"format": asked}
    return response


def _blank_response(request: Request) -> Json:
    """What Ollama's own translator starts a response with."""
    echoed = {name: request.as_sent.get(name) for name in ("instructions", "max_output_tokens", "reasoning")}
    blank = {
        "id": common.new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "status": "in_progress",
        "error": None,
        "incomplete_details": None,
        "model": request.model,
        "output": [],
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "text": request.as_sent.get("text"),
        "temperature": request.as_sent.get("temperature", 1),
        "top_p": request.as_sent.get("top_p", 1),
    }
    return _as_asked(blank | echoed, request)


def _made_ending(request: Request) -> Record:
    """The closing record for a reply that came in another API's form."""
    usage = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    ended = {"status": "completed", "completed_at": int(time.time()), "usage": usage}
    return Record(b"", {"type": "response.completed", "response": _blank_response(request) | ended})


def _finished(response: Json, request: Request, ending: Ending, output: list[Json]) -> Json:
    response = _as_asked(response, request) | {"output": output}
    if response.get("status") == "incomplete" and ending.reason == "stop":
        response |= {"status": "completed", "incomplete_details": None}
    if ending.is_cut_by_toolfix:
        # The event stays `response.completed`, since Codex would send the request again after any other.
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    if counts := common.write_usage(ending.usage, _USAGE):
        response["usage"] = (response.get("usage") or {}) | counts | {"total_tokens": sum(counts.values())}
        response["usage"] |= common.cached_tokens(ending.usage, "input_tokens_details")
    return response


def _closing(raw: bytes, data: Json, response: Json, part: Part) -> Record:
    # Ollama says "completed" of a cut reply too, so that word leaves the reason unknown.
    reason = "length" if response.get("status") == "incomplete" else None
    usage = common.read_usage(response.get("usage"), _USAGE)
    return Record(raw, data, part, True, True, reason, usage, common.error_text(response))


class EventReader(Reader):
    def whole(self, raw: bytes, data: Json) -> Record:
        items = data.get("output") or []
        part = Part(
            "".join(_text(item) for item in items if item["type"] == "message"),
            "".join(_text(item) for item in items if item["type"] == "reasoning"),
            tuple(_read_call(item) for item in items if item["type"] == "function_call"),
        )
        return _closing(raw, data, data, part)

    def streamed(self, raw: bytes, data: Json) -> Record:
        kind = data.get("type")
        if kind == _TEXT_DELTA:
            return Record(raw, data, Part(data["delta"]))
        if kind in FORM_OF_DELTA:
            return Record(raw, data, Part(thinking=data["delta"]))
        if kind == "response.output_item.done" and data["item"]["type"] == "function_call":
            return Record(raw, data, Part(calls=(_read_call(data["item"]),)))
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            return _closing(raw, data, data["response"], Part())
        # llama-server's error has no type.
        return Record(raw, data, error=common.error_text(data) if kind in ("error", None) else None)


class EventWriter(Writer):
    """Gives each item its own index and its whole life cycle, which Ollama's stream does not."""

    def __init__(self, request: Request, dialect: Dialect) -> None:
        super().__init__(request, dialect)
        self._reasoning = AS_SUMMARY if dialect.server_is_ollama else AS_CONTENT
        self._response: Json | None = None
        self._sequence = 0
        self._output: list[Json] = []
        self._open: Json | None = None  # the last item of the output, while text is added to it
        self._written = io.StringIO()
        self._upstream_items: dict[str, Json] = {}  # Ollama's latest item of each of our types
        self._other_indexes: dict[object, int] = {}

    def whole(self, part: Part, ending: Ending) -> Json:
        request, reasoning = self.request, self._reasoning
        [record] = ending.records or [Record(b"", _made_ending(request).data["response"])]
        output = record.data.get("output") or []
        if part != record.part or (part.calls and codex_tools.origins(request.as_sent)):
            ids = {item["type"]: item.get("id") for item in output}
            output = [item for item in output if item["type"] not in _OUR_ITEMS]
            if part.thinking:
                output.insert(0, reasoning.item(ids.get("reasoning") or common.new_id("rs_"), part.thinking))
            if part.text:
                output.append(_message(ids.get("message") or common.new_id("msg_"), part.text))
            output += (_call_item(call, request) for call in part.calls)
        return _finished(record.data, request, ending, output)

    def write(self, part: Part, record: Record | None = None) -> bytes:
        if record and not record.part:
            return self._pass_on(record)
        events = b""
        if part.thinking:
            self._reasoning = FORM_OF_DELTA.get(record.data["type"] if record else "", self._reasoning)
            events += self._prose("reasoning", part.thinking, record)
        if part.text:
            events += self._prose("message", part.text, record)
        for item in (_call_item(call, self.request) for call in part.calls):
            item = {"id": item["call_id"]} | item  # llama-server gives it none
            key = "arguments" if "arguments" in item else codex_tools.INPUT
            if not isinstance(item[key], str):  # a search for tools has no deltas
                events += self._add(item | {"status": "in_progress"}) + self._done(item)
                continue
            events += self._add(item | {"status": "in_progress", key: ""})
            events += self._about_item(f"{item['type']}_{key}.delta", delta=item[key])
            events += self._about_item(f"{item['type']}_{key}.done", **{key: item[key]})
            events += self._done(item)
        return events

    def close(self, part: Part, ending: Ending) -> bytes:
        events = self._start() + self.write(part) + self._close_prose()
        [record] = ending.records or [_made_ending(self.request)]
        response = _finished(record.data["response"], self.request, ending, self._output)
        assert self._response
        if self.dialect.server_is_ollama:  # a server that stores its responses knows only its own id
            response["id"] = self._response["id"]
        kind = "response.completed" if ending.reason == "stop" else record.data["type"]
        return events + self._event(record.data | {"type": kind, "response": response}, record)

    def fail(self, message: str) -> bytes:
        return self._failed({"code": "server_error", "message": message})

    def overflow(self, message: str) -> bytes:
        return self._failed(common.openai_overflow(message, "input")["error"])

    def _failed(self, error: Json) -> bytes:
        events = self._start() + self._close_prose()
        assert self._response
        response = self._response | {"status": "failed", "error": error, "output": self._output}
        # Codex reads the response's error; openai-python raises only on the event's.
        return events + self._event({"type": "response.failed", "response": response, "error": error})

    def keepalive(self) -> bytes:
        return self._start() + self._event({"type": "response.in_progress", "response": self._response})

    def hand_over(self) -> bytes:
        is_pending = self._upstream_items.get("message", {}).get("status") == "in_progress"
        return self._open_prose("message") if is_pending and not self._open else b""

    def _start(self) -> bytes:
        if self._response:
            return b""
        self._response = _blank_response(self.request)
        return self._event({"type": "response.created", "response": self._response})

    def _pass_on(self, record: Record) -> bytes:
        """An event without text or a call of its own."""
        data = record.data
        kind = data.get("type", "")
        if "response" in data:
            if kind == "response.created" and self._response:
                return b""
            self._response = self._response or _as_asked(data["response"], self.request)
            return self._event(data | {"response": self._response}, record)
        if (item := data.get("item")) and item["type"] in _OUR_ITEMS:
            self._upstream_items[item["type"]] = item
            return b""
        if kind.startswith(_REMADE):
            return b""
        if item and kind == "response.output_item.added":
            events = self._add(item)
            self._other_indexes[data["output_index"]] = len(self._output) - 1
            return events
        if (index := self._other_indexes.get(data.get("output_index"))) is not None:
            self._output[index] = item or self._output[index]
            return self._event(data | {"output_index": index}, record)
        return self._event(data, record) if data else record.raw

    def _prose(self, kind: str, text: str, record: Record | None) -> bytes:
        events = b"" if self._open and self._open["type"] == kind else self._open_prose(kind)
        self._written.write(text)
        delta: Json = {"type": f"response.{self._reasoning.event}.delta", self._reasoning.index: 0}
        if kind == "message":
            delta = {"type": _TEXT_DELTA, "content_index": 0, "logprobs": []}
        if record and record.data["type"] == delta["type"]:
            delta |= record.data
        return events + self._event(delta | self._place() | {"delta": text}, record)

    def _open_prose(self, kind: str) -> bytes:
        item_id = self._upstream_items.pop(kind, {}).get("id")
        if not item_id or any(item.get("id") == item_id for item in self._output):
            item_id = common.new_id("msg_" if kind == "message" else "rs_")
        if kind == "message":
            message = _message(item_id, "")
            events = self._add(message | {"status": "in_progress", "content": []})
            events += self._about_item("content_part.added", content_index=0, part=message["content"][0])
        else:
            events = self._add({"id": item_id, "type": kind, "summary": []})
        self._open, self._written = self._output[-1], io.StringIO()
        return events

    def _close_prose(self) -> bytes:
        opened, self._open = self._open, None
        if not opened:
            return b""
        text = self._written.getvalue()
        item = (_message if opened["type"] == "message" else self._reasoning.item)(opened["id"], text)
        upstream = self._upstream_items.get(opened["type"], {})
        if upstream.get("id") == item["id"] and _text(upstream) == text:
            item = upstream
        if opened["type"] == "reasoning":
            events = self._about_item(
                f"{self._reasoning.event}.done", **{self._reasoning.index: 0}, text=text
            )
        else:
            events = self._about_item("output_text.done", content_index=0, text=text, logprobs=[])
            events += self._about_item("content_part.done", content_index=0, part=item["content"][0])
        return events + self._done(item)

    def _add(self, item: Json) -> bytes:
        events = self._start() + self._close_prose()
        self._output.append(item)
        return events + self._item_event("added")

    def _done(self, item: Json) -> bytes:
        self._output[-1] = item
        return self._item_event("done")

    def _item_event(self, what: str) -> bytes:
        kind, index = f"response.output_item.{what}", len(self._output) - 1
        return self._event({"type": kind, "output_index": index, "item": self._output[index]})

    def _about_item(self, kind: str, **details: object) -> bytes:
        return self._event({"type": f"response.{kind}", **self._place(), **details})

    def _place(self) -> Json:
        return {"item_id": self._output[-1].get("id"), "output_index": len(self._output) - 1}

    def _event(self, data: Json, record: Record | None = None) -> bytes:
        data = data | {"sequence_number": self._sequence}
        self._sequence += 1
        return record.raw if record and data == record.data else named_event(data)
