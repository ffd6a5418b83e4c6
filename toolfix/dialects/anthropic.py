"""Anthropic's API: /v1/messages. It takes no constraint, so constrained turns go through /api/chat."""

from collections.abc import Callable, Iterator

from toolfix.core.message import Message
from toolfix.dialects import anthropic_reply, chat, common, tool_fields
from toolfix.dialects.dialect import Dialect, Writer
from toolfix.dialects.neutral import Ending, Part, Record, Request
from toolfix.wire_json import Json, fields, typed

_OPTIONS = {
    "max_tokens": "num_predict",
    "temperature": "temperature",
    "top_p": "top_p",
    "top_k": "top_k",
    "stop_sequences": "stop",
}
_EFFORTS = {"low": "low", "medium": "medium", "high": "high", "xhigh": "high", "max": "max"}


def _images(blocks: tuple[Json, ...]) -> tuple[str, ...]:
    sources = [fields(block.get("source")) for block in blocks if block.get("type") == "image"]
    if not all("data" in source for source in sources):
        raise ValueError("an image is not base64")
    return tuple(source["data"] for source in sources)


def _read_message(message: Json) -> Iterator[Message]:
    text, blocks = common.split_content(message.get("content"))
    for block in blocks:
        if typed(block, "type", "").endswith("tool_result"):
            result, others = common.split_content(block.get("content"), "\n")
            found = [f"- {other.get('title')}: {other['url']}" for other in others if "url" in other]
            result = ("Error: " if block.get("is_error") else "") + "\n".join([result, *found])
            yield Message("tool", result, _images(others), call_ids=(typed(block, "tool_use_id", ""),))
    uses = [block for block in blocks if block.get("type") in ("tool_use", "server_tool_use")]
    calls = tuple(common.read_call(use.get("name"), use.get("input"), use) for use in uses)
    thinking = "".join(typed(block, "thinking", "") for block in blocks)
    if (images := _images(blocks)) or text or calls or thinking:
        role = typed(message, "role", "").lower()
        yield Message(role, text, images, thinking, calls, tuple(typed(use, "id", "") for use in uses))


def _think(body: Json) -> bool | str | None:
    kind = typed(fields(body.get("thinking")), "type", "")
    if kind in ("enabled", "disabled"):
        return kind == "enabled"
    return _EFFORTS.get(typed(fields(body.get("output_config")), "effort", "").lower())


class Messages(Dialect):
    path = "/v1/messages"

    def read_request(self, body: Json) -> Request:
        has_format = "format" in fields(body.get("output_config")) or "output_format" in body
        return tool_fields.read_request(
            body, has_format=has_format, has_stop=bool(body.get("stop_sequences"))
        )

    def read_history(self, request: Request) -> list[Message]:
        system, _ = common.split_content(request.body.get("system"), "\n\n")
        turns = map(fields, typed(request.body, "messages", []))
        history = [message for turn in turns for message in _read_message(turn)]
        return [Message("system", system), *history] if system else history

    @property
    def turn_dialect(self) -> Dialect:
        return chat.CHAT

    def write_turn(
        self, request: Request, messages: list[Message], schema: Json | None, thinks: bool
    ) -> Json:
        body: Json = {
            "model": request.model,
            "messages": list(map(chat.write_message, messages)),
            "stream": request.stream,
            "options": {
                theirs: request.body[ours] for ours, theirs in _OPTIONS.items() if ours in request.body
            },
        }
        # /v1/messages forgives asking a model to think that cannot; /api/chat refuses.
        think = _think(request.body)
        if think is False or (think and thinks):
            body["think"] = think
        return body | {"format": schema} if schema else body

    def json_format(self, request: Request) -> Json:
        return {}

    def reader(self) -> Callable[[bytes, Json], Record]:
        return anthropic_reply.EventReader()

    def writer(self, request: Request) -> Writer:
        return anthropic_reply.EventWriter(request)

    def read_whole(self, raw: bytes, data: Json) -> Record:
        return anthropic_reply.read_whole(raw, data)

    def write_whole(self, request: Request, part: Part, ending: Ending) -> Json:
        return anthropic_reply.write_whole(request, part, ending)

    def error_body(self, status: int, message: str) -> Json:
        return anthropic_reply.error_body(status, message)


MESSAGES = Messages()
