"""/v1/chat/completions as /api/chat."""

from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects import translation


def as_chat(body: Json) -> Json:
    request = fields(body)
    reasoning = fields(request.get("reasoning", {"effort": request.get("reasoning_effort")}))
    return translation.chat_request(
        request,
        _messages(translation.objects(request, "messages")),
        _options(request),
        tools=typed(request, "tools", list[object]()),
        format=_format(fields(request.get("response_format"))),
        think=translation.think_of_effort(typed(reasoning, "effort", "")),
    ) | translation.filled(
        logprobs=typed(request, "logprobs", False),
        top_logprobs=typed(request, "top_logprobs", 0),
        _debug_render_only=typed(request, "_debug_render_only", False),
    )


def read_part(part: object) -> Json:
    """The `content` or `images` of one content part. Here Ollama takes names only in lower case."""
    match part:
        case {"type": "text", "text": str(text)}:
            return {"content": text}
        case {"type": "image_url", "image_url": {"url": url} | url}:
            return {"images": [translation.image_of_url(url)]}
        case {"type": "input_audio", "input_audio": {"data": data}}:
            return {"images": [translation.checked_base64(data)]}
    raise ValueError("a content part is not text, an image or a sound")


def _messages(turns: list[Json]) -> list[Json]:
    if not turns:
        raise ValueError("there are no messages")
    calls_of_turn = [[_call(call) for call in translation.objects(turn, "tool_calls")] for turn in turns]
    # Where an id repeats, Ollama takes the last turn that has it, and the first such call there.
    tool_names = {
        call.get("id"): call["function"]["name"] for calls in calls_of_turn for call in reversed(calls)
    }
    messages: list[Json] = []
    for turn, calls in zip(turns, calls_of_turn, strict=True):
        role, call_id = typed(turn, "role", ""), typed(turn, "tool_call_id", "")
        name = typed(turn, "name", "") or tool_names.get(call_id, "")
        details = translation.filled(
            thinking=typed(turn, "reasoning", ""), tool_calls=calls, tool_call_id=call_id
        )
        named = translation.filled(tool_name=role.lower() == "tool" and name)
        match turn.get("content"):
            case str(text):
                messages.append(translation.message(role, text, **details, **named))
            case list(parts):
                # Each part becomes a message. Only with calls does the last one get the turn's details.
                messages += [translation.message(role, **read_part(part)) for part in parts]
                if calls and messages:
                    messages[-1] |= details | named
            case _ if "tool_calls" in turn:
                messages.append(translation.message(role, **details))
            case _:
                raise ValueError("a message has neither content nor calls")
    return messages


def _call(call: Json) -> Json:
    function = fields(call.get("function"))
    arguments = translation.parse_arguments(typed(function, "arguments", ""))
    return translation.call(typed(call, "id", ""), typed(function, "name", ""), arguments)


def _options(request: Json) -> Json:
    alike = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty")
    given = translation.numbers(request, max_tokens="num_predict", **{name: name for name in alike})
    stop = request.get("stop")
    stops = [text for text in (stop if isinstance(stop, list) else [stop]) if isinstance(text, str)]
    # An empty list would take away the model's own stop sequences.
    return {"temperature": 1.0, "top_p": 1.0} | given | translation.filled(stop=stops)


def _format(wanted: Json) -> object:
    kind = typed(wanted, "type", "").strip().lower()
    if kind == "json_schema":
        return fields(wanted.get("json_schema")).get("schema")
    return "json" if kind == "json_object" else None
