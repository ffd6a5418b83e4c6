"""A model's reply in the bytes that llama-server sends on each /v1 route. Calls come in fragments."""

import json

from tests.support.wire import COMPLETIONS, MESSAGES, RESPONSES

CACHED_TOKENS = 60


def _data(value):
    return f"data: {json.dumps(value)}\n\n"


def _event(kind, **data):
    return f"event: {kind}\n{_data({'type': kind, **data})}"


def _calls(reply):
    """Arguments that are a string stand for what the model wrote, broken or not."""
    return [
        (f"Zq{index}", name, arguments if isinstance(arguments, str) else json.dumps(arguments))
        for index, (name, arguments) in enumerate(reply.calls)
    ]


def _error(reply):
    return {"code": 500, "message": reply.error, "type": "server_error"}


def chunk(delta, reason=None, **rest):
    choice = {"finish_reason": reason, "index": 0, "delta": delta}
    return _data({"choices": [choice], "id": "chatcmpl-1", "model": "model.gguf", **rest})


def _completions(reply, stream):
    reason = "tool_calls" if reply.calls and reply.reason == "stop" else reply.reason
    usage = {"prompt_tokens": reply.prompt_tokens, "completion_tokens": reply.tokens}
    usage["total_tokens"] = sum(usage.values())
    if not stream:
        calls = [
            {"type": "function", "function": {"name": name, "arguments": arguments}, "id": call_id}
            for call_id, name, arguments in _calls(reply)
        ]
        extras = {k: v for k, v in {"reasoning_content": reply.thinking, "tool_calls": calls}.items() if v}
        message = {"role": "assistant", "content": reply.text, **extras}
        choice = {"finish_reason": reason, "index": 0, "message": message}
        return [json.dumps({"choices": [choice], "id": "chatcmpl-1", "usage": usage})]
    deltas = [{"role": "assistant", "content": None}]
    deltas += [{"reasoning_content": piece} for piece in reply.pieces(reply.thinking)]
    deltas += [{"content": piece} for piece in reply.pieces(reply.text)]
    for index, (call_id, name, arguments) in enumerate(_calls(reply)):
        opening = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments[:1]}}
        fragments = [opening, *({"function": {"arguments": piece}} for piece in reply.pieces(arguments[1:]))]
        deltas += [{"tool_calls": [{"index": index, **fragment}]} for fragment in fragments]
    ending = [chunk({}, reason), chunk({}, choices=[], usage=usage), "data: [DONE]\n\n"]
    return [*map(chunk, deltas), *([_data({"error": _error(reply)})] if reply.error else ending)]


def _messages(reply, stream):
    head = {"id": "chatcmpl-1", "type": "message", "role": "assistant", "model": "model.gguf"}
    reason = "max_tokens" if reply.reason == "length" else "tool_use" if reply.calls else "end_turn"
    prompt = {"cache_read_input_tokens": CACHED_TOKENS, "input_tokens": reply.prompt_tokens - CACHED_TOKENS}
    prose = {kind: text for kind, text in {"thinking": reply.thinking, "text": reply.text}.items() if text}
    uses = [{"type": "tool_use", "id": call_id, "name": name} for call_id, name, _ in _calls(reply)]
    if not stream:
        blocks = [{"type": kind, kind: text} for kind, text in prose.items()]
        for use, (_, arguments) in zip(uses, reply.calls, strict=True):
            blocks.append(use | {"input": arguments if isinstance(arguments, dict) else {}})
        usage = prompt | {"output_tokens": reply.tokens}
        return [json.dumps({**head, "content": blocks, "stop_reason": reason, "usage": usage})]
    blocks = [({"type": kind, kind: ""}, f"{kind}_delta", kind, text) for kind, text in prose.items()]
    for use, (_, _, arguments) in zip(uses, _calls(reply), strict=True):
        blocks.append((use, "input_json_delta", "partial_json", arguments))
    events = [
        _event("message_start", message={**head, "content": [], "usage": prompt | {"output_tokens": 0}})
    ]
    for index, (block, kind, key, text) in enumerate(blocks):
        events.append(_event("content_block_start", index=index, content_block=block))
        for piece in reply.pieces(text):
            events.append(_event("content_block_delta", index=index, delta={"type": kind, key: piece}))
    if reply.error:
        return [*events, f"event: error\n{_data(_error(reply))}"]
    # Every block stays open until here.
    if reply.thinking:
        events.append(
            _event("content_block_delta", index=0, delta={"type": "signature_delta", "signature": ""})
        )
    events += [_event("content_block_stop", index=index) for index in range(len(blocks))]
    closing = _event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": reply.tokens})
    return [*events, closing, _event("message_stop")]


def _responses(reply, stream):
    items = []  # each with the kind of its deltas, and its text
    if reply.thinking:
        content = [{"text": reply.thinking, "type": "reasoning_text"}]
        item = {"id": "rs_1", "type": "reasoning", "summary": [], "content": content, "encrypted_content": ""}
        items.append((item, "reasoning_text", reply.thinking))
    if reply.text:
        content = [{"type": "output_text", "annotations": [], "logprobs": [], "text": reply.text}]
        item = {"id": "msg_1", "type": "message", "role": "assistant", "content": content}
        items.append((item, "output_text", reply.text))
    for call_id, name, arguments in _calls(reply):
        item = {"type": "function_call", "arguments": arguments, "call_id": call_id, "name": name}
        items.append((item, "function_call_arguments", arguments))
    usage = {"input_tokens": reply.prompt_tokens, "output_tokens": reply.tokens}
    started = {"id": "resp_1", "object": "response", "status": "in_progress"}
    completed = started | {"status": "completed", "output": [item for item, _, _ in items], "usage": usage}
    if not stream:
        return [json.dumps(completed)]
    events = [_event("response.created", response=started), _event("response.in_progress", response=started)]
    for item, kind, text in items:
        empty = {"arguments": ""} if "arguments" in item else {"content": []}
        events.append(_event("response.output_item.added", item=item | empty | {"status": "in_progress"}))
        item_id = item.get("id") or item["call_id"]
        events += [_event(f"response.{kind}.delta", item_id=item_id, delta=p) for p in reply.pieces(text)]
    if reply.error:
        return [*events, _data({"error": _error(reply)})]
    events += [_event("response.output_item.done", item=item) for item, _, _ in items]
    return [*events, _event("response.completed", response=completed)]


def render(route, reply, request):
    """Returns the status, the content type and the records."""
    stream = request.get("stream", False)
    if reply.status != 200 or (reply.error and not stream):
        status = 500 if reply.status == 200 else reply.status
        return status, "application/json", [json.dumps({"error": _error(reply)}).encode()]
    renderer = {COMPLETIONS: _completions, MESSAGES: _messages, RESPONSES: _responses}[route]
    records = [record.encode() for record in reply.records or renderer(reply, stream)]
    return 200, "text/event-stream" if stream else "application/json", records
