"""OpenAI's Responses API: /v1/responses."""

from collections.abc import Callable
from dataclasses import replace

from toolfix.core.message import Message
from toolfix.dialects import common, responses_reply, tool_fields
from toolfix.dialects.dialect import Dialect, Writer
from toolfix.dialects.neutral import Ending, Part, Record, Request
from toolfix.wire_json import Json, fields, typed


def _read_item(item: Json) -> Message:
    kind = typed(item, "type", "message").lower()
    call_ids = (typed(item, "call_id", ""),)
    if kind == "function_call":
        name = ".".join(typed(item, key, "") for key in ("namespace", "name") if key in item)
        return Message(
            "assistant", calls=(common.read_call(name, item.get("arguments"), item),), call_ids=call_ids
        )
    if kind == "function_call_output":
        return Message("tool", *common.split_content(item.get("output")), call_ids=call_ids)
    if kind == "message":
        role = typed(item, "role", "").lower()
        return Message(role, *common.split_content(item.get("content")), source=item)
    return Message(kind, source=item)  # reasoning and the like stay as they are


def _write_item(message: Message) -> Json:
    kind = "output_text" if message.role == "assistant" else "input_text"
    content = [{"type": kind, "text": message.text}, *message.images] if message.images else message.text
    return message.source or {"type": "message", "role": message.role, "content": content}


def _format(request: Request, schema: Json) -> Json:
    text: Json = typed(request.body, "text", {})
    return {"text": text | {"format": {"type": "json_schema", "name": "turn", "schema": schema}}}


class Responses(Dialect):
    path = "/v1/responses"

    def read_request(self, body: Json) -> Request:
        kind = typed(fields(fields(body.get("text")).get("format")), "type", "text")
        max_tokens = common.optional_count(body.get("max_output_tokens"))
        return tool_fields.read_request(body, has_format=kind.lower() != "text", max_tokens=max_tokens)

    def read_history(self, request: Request) -> list[Message]:
        instructions = typed(request.body, "instructions", "")
        history = [Message("system", instructions)] if instructions else []
        if isinstance(request.body.get("input"), str):
            return [*history, Message("user", request.body["input"])]
        for message in map(_read_item, map(fields, typed(request.body, "input", []))):
            if message.calls and history and (turn := history[-1]).role == "assistant":
                calls, ids = turn.calls + message.calls, turn.call_ids + message.call_ids
                history[-1] = replace(turn, calls=calls, call_ids=ids, source=None)
            else:
                history.append(message)
        return history

    def write_turn(
        self, request: Request, messages: list[Message], schema: Json | None, thinks: bool
    ) -> Json:
        body = tool_fields.without_tools(request.body) | {"input": list(map(_write_item, messages))}
        body.pop("instructions", None)  # they are in the system message now
        return body | _format(request, schema) if schema else body

    def json_format(self, request: Request) -> Json:
        return _format(request, {"type": "object"})  # Ollama ignores `json_object` on this route

    def reader(self) -> Callable[[bytes, Json], Record]:
        return responses_reply.read_event

    def writer(self, request: Request) -> Writer:
        return responses_reply.EventWriter(request)

    def read_whole(self, raw: bytes, data: Json) -> Record:
        return responses_reply.read_whole(raw, data)

    def write_whole(self, request: Request, part: Part, ending: Ending) -> Json:
        return responses_reply.write_whole(request, part, ending)

    def error_body(self, status: int, message: str) -> Json:
        return common.openai_error(status, message)


RESPONSES = Responses()
