"""What each API's file provides, and the little that they share."""

import random
import string
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from toolfix.dialects.framing import EVENT, load_event
from toolfix.dialects.neutral import BadRequest, Ending, Message, Part, Record, Request, ToolChoice, Usage
from toolfix.recover.call import Call
from toolfix.recover.tools import Tool
from toolfix.wire_json import Json, dump, fields, load_object, typed

TOOL_FIELDS = ("tools", "tool_choice", "parallel_tool_calls")
_MODES: dict[str, Any] = {
    "": "auto",
    "auto": "auto",
    "none": "none",
    "required": "required",
    "any": "required",
}


class Writer(ABC):
    """Writes one streamed reply. `record` is where a part came from, if it was in this API's form."""

    def __init__(self, request: Request) -> None:
        self.request = request

    @abstractmethod
    def write(self, part: Part, record: Record | None = None) -> bytes: ...

    @abstractmethod
    def close(self, part: Part, ending: Ending) -> bytes: ...

    @abstractmethod
    def fail(self, message: str) -> bytes:
        """Ends the stream in a way that this API's clients raise."""

    @abstractmethod
    def keepalive(self) -> bytes: ...

    def hand_over(self) -> bytes:
        """Opens what Ollama has opened, before its bytes pass on as they come."""
        return b""


class Dialect(ABC):
    path: ClassVar[str]
    stream_type: ClassVar[str] = "text/event-stream"
    terminator: ClassVar[bytes] = EVENT
    # Whether a parser error shows only as a stream that closes early.
    hides_errors: ClassVar[bool] = True

    @abstractmethod
    def read_request(self, body: Json) -> Request: ...

    @abstractmethod
    def read_history(self, request: Request) -> list[Message]: ...

    @abstractmethod
    def write_turn(
        self, request: Request, messages: list[Message], schema: Json | None, thinks: bool
    ) -> Json:
        """The body of a turn without tools, in the form of `turn_dialect`."""

    @property
    def turn_dialect(self) -> "Dialect":
        return self

    @abstractmethod
    def json_format(self, request: Request) -> Json:
        """The fields that ask for any JSON."""

    def decode(self, frame: bytes) -> Json:
        return load_event(frame)

    @abstractmethod
    def reader(self) -> Callable[[bytes, Json], Record]:
        """Reads the records of one stream, each given raw and decoded."""

    @abstractmethod
    def writer(self, request: Request) -> Writer: ...

    @abstractmethod
    def read_whole(self, raw: bytes, data: Json) -> Record: ...

    @abstractmethod
    def write_whole(self, request: Request, part: Part, ending: Ending) -> Json: ...

    @abstractmethod
    def error_body(self, status: int, message: str) -> Json: ...


def read_common(
    body: Json, *, stream: bool = False, function_types: tuple[str, ...] = ("function",), **others: Any
) -> Request:
    """The fields that all four APIs spell alike, or that toolfix accepts in every spelling."""
    definitions: list[Any] = typed(body, "tools", [])
    tools = [Tool.from_definition(tool) for tool in definitions if _is_function(tool, function_types)]
    return Request(
        body=body,
        model=typed(body, "model", ""),
        stream=typed(body, "stream", stream),
        tools=tools,
        has_other_tools=len(tools) < len(definitions),
        choice=_read_choice(body, tools) if tools else ToolChoice(),
        **others,
    )


def _is_function(definition: object, function_types: tuple[str, ...]) -> bool:
    kind = typed(fields(definition), "type", "").lower()
    return not kind or kind in function_types


def _name(reference: object) -> str:
    outer = fields(reference)
    return typed(fields(outer.get("function")) or outer, "name", "")


def _read_choice(body: Json, tools: list[Tool]) -> ToolChoice:
    offered = {tool.name for tool in tools}
    value = body.get("tool_choice", "auto")
    if isinstance(value, str):
        value = {"type": value} if value.lower() in _MODES else {"name": value}
    if not isinstance(value, dict):
        raise BadRequest("tool_choice must be auto, none, required or name a tool")
    choice = fields(value)
    parallel = body.get("parallel_tool_calls") is not False and not choice.get("disable_parallel_tool_use")
    kind = typed(choice, "type", "").lower()
    if kind == "allowed_tools":
        allowed = fields(choice.get("allowed_tools")) or choice
        names = tuple(name for name in map(_name, typed(allowed, "tools", [])) if name in offered)
        mode = _MODES.get(typed(allowed, "mode", "").lower(), "auto")
        return ToolChoice(mode if names else "none", names, parallel)
    if (name := _name(choice)) in offered:
        return ToolChoice("required", (name,), parallel)
    others = {_name(tool) for tool in body["tools"]} - {""}
    if kind in ("", "function", "tool") and (name or kind) and name not in others:
        raise BadRequest(f"tool_choice names {name[:80]!r}, which is not among the request's tools")
    return ToolChoice(_MODES.get(kind, "auto"), (), parallel)


def without_tools(body: Json) -> Json:
    return {name: value for name, value in body.items() if name not in TOOL_FIELDS}


def with_callable_tools(request: Request) -> Json:
    names = {tool.name for tool in request.callable_tools}
    kept = [tool for tool in request.body["tools"] if _name(tool) in names]
    return without_tools(request.body) | ({"tools": kept} if kept else {})


def split_content(content: object, separator: str = "") -> tuple[str, tuple[Json, ...]]:
    """A string or a list of blocks, as its text and its other blocks."""
    if not isinstance(content, list):
        return (
            "" if content is None else content if isinstance(content, str) else dump(content).decode()
        ), ()
    blocks = [fields(block) for block in content]
    text = separator.join(typed(block, "text", "") for block in blocks if "text" in block)
    return text, tuple(block for block in blocks if "text" not in block)


def read_call(name: object, arguments: object, source: Json) -> Call:
    """A call whose arguments are an object or a string that holds one."""
    if not (name and isinstance(name, str)):
        raise ValueError("a call has no name")
    call = Call(name, {}, source=source)
    try:
        if isinstance(arguments, str):
            arguments = load_object(arguments.encode(errors="replace") or b"{}")
        if not isinstance(arguments, dict | None):
            raise ValueError
    except ValueError:
        return replace(call, error="the arguments are not a JSON object")
    return replace(call, arguments=arguments or {})


def is_untouched(call: Call) -> bool:
    return call.source is not None and not call.repairs


def new_id(prefix: str, length: int = 8) -> str:
    return prefix + "".join(random.choices(string.ascii_lowercase + string.digits, k=length))


def read_usage(data: object, names: dict[str, str]) -> Usage:
    """`names` maps the neutral names to the API's."""
    counts = data if isinstance(data, dict) else {}
    return {ours: counts[theirs] for ours, theirs in names.items() if isinstance(counts.get(theirs), int)}


def write_usage(usage: Usage, names: dict[str, str]) -> Json:
    return {theirs: usage[ours] for ours, theirs in names.items() if ours in usage}


def error_text(data: Json) -> str | None:
    error = data.get("error")
    if isinstance(error, dict):
        return str(error.get("message") or error)
    return str(error) if error else None


def openai_error(status: int, message: str) -> Json:
    kind = "invalid_request_error" if status < 500 else "api_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


def optional_count(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None
