"""/v1/responses as /api/chat."""

from typing import Any

from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects import translation


def as_chat(body: Json) -> Json:
    request = fields(body)
    given = translation.numbers(
        request, max_output_tokens="num_predict", temperature="temperature", top_p="top_p"
    )
    wanted = fields(fields(request.get("text")).get("format"))
    return translation.chat_request(
        request,
        _messages(request),
        {"temperature": 1.0} | given,
        tools=[_tool(tool) for tool in translation.objects(request, "tools")],
        format=wanted.get("schema") if wanted.get("type") == "json_schema" else None,
        think=translation.think_of_effort(typed(fields(request.get("reasoning")), "effort", "")),
    )


def read_part(part: object) -> tuple[str, list[str]]:
    """The text and the images of one content part."""
    members = fields(part)
    match members.get("type"):
        case "input_text" | "output_text":
            return typed(members, "text", ""), []
        case "input_image":
            url = typed(members, "image_url", "")
            return "", [translation.image_of_url(url)] if url else []
    raise ValueError("a content part is neither text nor an image")


def kind_of(item: Json) -> str:
    return typed(item, "type", "") or ("message" if item.get("role") else "")


def _messages(request: Json) -> list[Json]:
    instructions = typed(request, "instructions", "")
    messages = [translation.message("system", instructions)] if instructions else []
    if isinstance(text := request.get("input"), str):
        return [*messages, translation.message("user", text)] if text else messages
    thinking = ""  # waits for the assistant's next message or call
    for item in translation.objects(request, "input"):
        match kind_of(item):
            case "reasoning":
                thinking = typed(item, "encrypted_content", "")
                continue
            case "web_search_call":
                continue  # an Ollama that has the search shows the model nothing of it
            case "message":
                messages.append(_message(typed(item, "role", ""), item, "content"))
            case "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append(translation.message("assistant"))
                messages[-1].setdefault("tool_calls", []).append(_call(item))
            case "function_call_output":
                messages.append(_message("tool", item, "output", tool_call_id=typed(item, "call_id", "")))
            case _:
                raise ValueError("an input item is of a type that Ollama does not know")
        if thinking and messages[-1]["role"] == "assistant":
            messages[-1]["thinking"], thinking = thinking, ""
    return [*messages, translation.message("assistant", thinking=thinking)] if thinking else messages


def _message(role: str, item: Json, field: str, **optional: str) -> Json:
    if isinstance(text := item.get(field), str):
        return translation.message(role, text, **optional)
    parts = [read_part(part) for part in typed(item, field, list[object]())]
    images = [image for _, found in parts for image in found]
    return translation.message(role, "".join(text for text, _ in parts), images=images, **optional)


def _call(item: Json) -> Json:
    arguments = translation.parse_arguments(typed(item, "arguments", "") or "{}")
    return translation.call(typed(item, "call_id", ""), typed(item, "name", ""), arguments)


def _tool(tool: Json) -> Json:
    try:
        return translation.tool(typed(tool, "type", ""), tool, _sorted(typed(tool, "parameters", {})))
    except RecursionError:
        raise ValueError("a tool's schema is nested too deeply") from None


def _sorted(value: Any) -> Any:
    """On this route alone, Ollama shows the model a tool's parameters in alphabetical order."""
    if isinstance(value, dict):
        return {name: _sorted(value[name]) for name in sorted(value)}
    return [_sorted(item) for item in value] if isinstance(value, list) else value
