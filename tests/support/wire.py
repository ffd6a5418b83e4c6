"""A model's reply in the bytes that Ollama 0.24 sends on each route, its flaws included."""

import json
import threading
from dataclasses import dataclass, field

CHAT, COMPLETIONS, MESSAGES, RESPONSES = "/api/chat", "/v1/chat/completions", "/v1/messages", "/v1/responses"
ROUTES = [CHAT, COMPLETIONS, MESSAGES, RESPONSES]


@dataclass
class Reply:
    text: str = ""
    thinking: str = ""
    calls: list = field(default_factory=list)  # of (name, arguments)
    reason: str = "stop"
    token_size: int = 4
    prompt_tokens: int = 100
    tokens: int = 20
    status: int = 200
    error: str = ""  # with status 200, it comes in place of the last record
    # What happens in place of the last record: "close", "die" or "hang".
    ends: str = ""
    pause: float = 0  # seconds before each record
    # The reply stops before the record with this index until `resume` is set.
    stops_at: int | None = None
    resume: threading.Event = field(default_factory=threading.Event)
    records: list | None = None  # exact bytes to send instead

    def pieces(self, text):
        return [text[at : at + self.token_size] for at in range(0, len(text), self.token_size)]

    @property
    def is_finished(self):
        return not (self.error or self.ends)


def go_json(value):
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    for character in "<>&\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def error_body(route, message):
    if route == CHAT:
        return {"error": message}
    error = {"type": "invalid_request_error", "message": message}
    return {"type": "error", "error": error} if route == MESSAGES else {"error": error}


def _event(kind, **data):
    return f"event: {kind}\ndata: {go_json({'type': kind, **data})}\n\n"


def _chat(reply, request, stream):
    def record(message, **rest):
        head = {"model": request["model"], "created_at": "2026-01-01T00:00:00.1Z"}
        return {**head, "message": {"role": "assistant", "content": "", **message}, "done": False, **rest}

    calls = [
        {"id": f"call_native{index:02}", "function": {"index": index, "name": name, "arguments": arguments}}
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    counts = {"total_duration": 5000, "prompt_eval_count": reply.prompt_tokens, "eval_count": reply.tokens}
    done = {"done": True, "done_reason": reply.reason, **counts} if reply.is_finished else {}
    if not stream:
        extras = {"thinking": reply.thinking, "tool_calls": calls}
        return [go_json(record({"content": reply.text, **{k: v for k, v in extras.items() if v}}, **done))]
    records = [record({"thinking": piece}) for piece in reply.pieces(reply.thinking)]
    records += [record({"content": piece}) for piece in reply.pieces(reply.text)]
    records += [record({"tool_calls": [call]}) for call in calls]
    records += [record({}, **done)] if done else [{"error": reply.error}] if reply.error else []
    return [go_json(each) + "\n" for each in records]


def _completions(reply, request, stream):
    head = {"id": f"chatcmpl-{id(reply) % 997}", "created": 1, "model": request["model"]}

    def chunk(delta, reason=None, **rest):
        choice = {"index": 0, "delta": {"role": "assistant", "content": "", **delta}, "finish_reason": reason}
        return (
            f"data: {go_json({**head, 'object': 'chat.completion.chunk', 'choices': [choice], **rest})}\n\n"
        )

    calls = [
        {
            "id": f"call_native{index:02}",
            "index": index,
            "type": "function",
            "function": {"name": name, "arguments": go_json(arguments)},
        }
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    reason = None if not reply.is_finished else "tool_calls" if calls else reply.reason
    usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.tokens}
    usage["total_tokens"] = sum(usage.values())
    if not stream:
        extras = {k: v for k, v in {"reasoning": reply.thinking, "tool_calls": calls}.items() if v}
        message = {"role": "assistant", "content": reply.text, **extras}
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return [go_json({**head, "object": "chat.completion", "choices": [choice], "usage": usage})]
    chunks = [chunk({"reasoning": piece}) for piece in reply.pieces(reply.thinking)]
    chunks += [chunk({"content": piece}) for piece in reply.pieces(reply.text)]
    chunks += [chunk({"tool_calls": [call]}) for call in calls]
    if not reason:
        return chunks + [chunk({}, model="")] * bool(reply.error)
    counted = (request.get("stream_options") or {}).get("include_usage")
    return [
        *chunks,
        chunk({}, reason),
        *[chunk({}, choices=[], usage=usage)] * bool(counted),
        "data: [DONE]\n\n",
    ]


def _messages(reply, request, stream):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"]}
    prose = {"thinking": reply.thinking, "text": reply.text}
    blocks = [{"type": kind, kind: text} for kind, text in prose.items() if text]
    blocks += [
        {"type": "tool_use", "id": f"call_native{index:02}", "name": name, "input": arguments}
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    reason = "tool_use" if reply.calls else {"stop": "end_turn", "length": "max_tokens"}[reply.reason]
    ending = {"stop_reason": reason} if reply.is_finished else {}
    usage = {"input_tokens": reply.prompt_tokens, "output_tokens": reply.tokens}
    if not stream:
        return [go_json({**head, "content": blocks or None, **ending, "usage": usage})]
    estimate = {"input_tokens": 7, "output_tokens": 0}
    events = [_event("message_start", message={**head, "content": [], "usage": estimate})]
    for index, block in enumerate(blocks):
        kind = block["type"]
        if kind == "tool_use":
            empty, deltas = (
                {"input": {}},
                [{"type": "input_json_delta", "partial_json": go_json(block["input"])}],
            )
        else:
            empty, deltas = (
                {kind: ""},
                [{"type": f"{kind}_delta", kind: p} for p in reply.pieces(block[kind])],
            )
        events.append(_event("content_block_start", index=index, content_block={**block, **empty}))
        events += [_event("content_block_delta", index=index, delta=delta) for delta in deltas]
        if ending or kind == "tool_use" or block is not blocks[-1]:
            events.append(_event("content_block_stop", index=index))
    return events + (
        [_event("message_delta", delta=ending, usage=usage), _event("message_stop")] if ending else []
    )


def _responses(reply, request, stream):
    started = {
        "id": f"resp_{id(reply) % 99991}",
        "object": "response",
        "created_at": 1,
        "status": "in_progress",
        "model": request["model"],
        "output": [],
        "error": None,
        "instructions": request.get("instructions"),
        "tools": request.get("tools") or [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "text": request.get("text") or {"format": {"type": "text"}},
    }
    summary = [{"type": "summary_text", "text": reply.thinking}]
    reasoning = {"id": "rs_1", "type": "reasoning", "summary": summary, "encrypted_content": reply.thinking}
    part = {"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []}
    message = {
        "id": "msg_1",
        "type": "message",
        "status": "completed",
        "role": "assistant",
        "content": [part],
    }
    calls = [
        {
            "id": f"fc_{index}",
            "type": "function_call",
            "status": "completed",
            "call_id": f"call_native{index:02}",
            "name": name,
            "arguments": go_json(arguments),
        }
        for index, (name, arguments) in enumerate(reply.calls)
    ]
    usage = {"input_tokens": reply.prompt_tokens, "output_tokens": reply.tokens}
    usage["total_tokens"] = sum(usage.values())
    output = [reasoning] * bool(reply.thinking) + (calls or [message] * bool(reply.text or not stream))
    completed = {**started, "status": "completed", "output": output, "usage": usage}
    if not stream:
        return [go_json(completed)]
    events = []

    def add(kind, **data):
        events.append(_event(f"response.{kind}", **data, sequence_number=len(events)))

    add("created", response=started)
    add("in_progress", response=started)
    if reply.thinking:
        place = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
        add("output_item.added", output_index=0, item={"id": "rs_1", "type": "reasoning", "summary": []})
        for piece in reply.pieces(reply.thinking):
            add("reasoning_summary_text.delta", **place, delta=piece)
        add("reasoning_summary_text.done", **place, text=reply.thinking)
        add("output_item.done", output_index=0, item=reasoning)
    index = int(bool(reply.thinking))
    place = {"item_id": "msg_1", "output_index": index, "content_index": 0}
    if reply.text:
        add("output_item.added", output_index=index, item={**message, "status": "in_progress", "content": []})
        add("content_part.added", **place, part={**part, "text": ""})
    for piece in reply.pieces(reply.text):
        add("output_text.delta", **place, delta=piece, logprobs=[])
    for call in calls:
        add("output_item.added", output_index=index, item={**call, "status": "in_progress", "arguments": ""})
        add("function_call_arguments.delta", item_id=call["id"], output_index=index, delta=call["arguments"])
        add(
            "function_call_arguments.done",
            item_id=call["id"],
            output_index=index,
            arguments=call["arguments"],
        )
        add("output_item.done", output_index=index, item=call)
    if reply.is_finished and reply.text and not calls:
        add("output_text.done", **place, text=reply.text, logprobs=[])
        add("content_part.done", **place, part=part)
        add("output_item.done", output_index=index, item=message)
    if reply.is_finished:
        add("completed", response=completed)
    return events


def render(route, reply, request):
    """Returns the status, the content type and the records."""
    stream = request.get("stream", route == CHAT)
    if reply.status != 200 or (reply.error and not stream):
        status = 500 if reply.status == 200 else reply.status
        return status, "application/json", [go_json(error_body(route, reply.error)).encode()]
    renderer = {CHAT: _chat, COMPLETIONS: _completions, MESSAGES: _messages, RESPONSES: _responses}[route]
    kind = (
        "application/json" if not stream else "application/x-ndjson" if route == CHAT else "text/event-stream"
    )
    return 200, kind, reply.records or [record.encode() for record in renderer(reply, request, stream)]
