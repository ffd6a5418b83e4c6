"""`tools` and `tool_choice`, which toolfix takes in every API's spelling on every route."""

from typing import Any

from toolfix.core.tool import Tool, ToolChoice, function_tools, is_function
from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects.common import without
from toolfix.dialects.neutral import BadRequest, Request

TOOL_FIELDS = ("tools", "tool_choice", "parallel_tool_calls")
_MODES: dict[str, Any] = {mode: mode for mode in ("auto", "none", "required")} | {
    "": "auto",
    "any": "required",
}


def read_request(body: Json, *, stream: bool = False, **others: Any) -> Request:
    """The fields that all four APIs spell alike, or that toolfix accepts in every spelling."""
    definitions: list[Any] = typed(body, "tools", [])
    tools = function_tools(definitions)
    try:
        choice = _read_choice(body, tools) if tools else ToolChoice()
    except ValueError as error:  # Ollama ignores the field, so no error of its own would follow
        raise BadRequest(f"tool_choice cannot be read: {error}") from None
    return Request(
        model=typed(body, "model", ""),
        stream=typed(body, "stream", stream),
        tools=tools,
        other_tools=tuple(_tool_name(tool) for tool in definitions if tool and not is_function(tool)),
        choice=choice,
        **others,
    )


def _tool_name(tool: object) -> str:
    """A tool that is no function may have only its type for a name."""
    members = fields(tool)
    return _name(members) or _name(members.get("custom")) or typed(members, "type", "")


def _name(reference: object) -> str:
    outer = fields(reference)
    inner = outer.get("function")
    return inner if isinstance(inner, str) else typed(fields(inner) or outer, "name", "")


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
        known = {_tool_name(tool) for tool in body["tools"] if tool}
        names = tuple(name for name in map(_tool_name, typed(allowed, "tools", [])) if name in known)
        mode = _MODES.get(typed(allowed, "mode", "").lower(), "auto")
        # Only a call to a function can be forced.
        return ToolChoice("none" if not names else mode if offered & {*names} else "auto", names, parallel)
    if (name := _name(choice)) in offered and kind not in ("auto", "none"):
        return ToolChoice("required", (name,), parallel)
    names_a_function = kind in ("", "function", "tool") and (name or kind)
    if names_a_function and not (name and name in map(_name, body["tools"])):
        raise BadRequest(f"tool_choice names {name[:80]!r}, which is not among the request's tools")
    return ToolChoice(_MODES.get(kind, "auto"), (), parallel)


def without_tools(body: Json) -> Json:
    return without(body, *TOOL_FIELDS)


def with_only(body: Json, choice: ToolChoice) -> Json:
    kept = [tool for tool in body["tools"] if tool and choice.allows(_tool_name(tool))]
    return without_tools(body) | ({"tools": kept} if kept else {})
