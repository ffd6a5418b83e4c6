"""Puts the probes, which are written for /api/chat, to a server that has only /v1/chat/completions."""

from collections.abc import Awaitable, Callable

from toolfix.core.wire_json import Json, readable
from toolfix.dialects.common import error_text


async def chat_as_completion(post: Callable[[Json], Awaitable[Json]], body: Json) -> Json:
    options = body["options"]
    reply = await post(
        {name: body[name] for name in ("model", "tools", "tool_choice", "stream")}
        | {"temperature": options["temperature"], "max_tokens": options["num_predict"]}
        | {"messages": _with_ids(body["messages"])}
    )
    if error_text(reply):
        return reply
    try:
        return {"message": {**reply["choices"][0]["message"]}}
    except (LookupError, TypeError):
        return {"error": f"the reply has no message: {readable(reply)}"}


def _with_ids(messages: list[Json]) -> list[Json]:
    """This API ties each result to its call by an id, and has the arguments as text."""
    written, unanswered = [], []
    for number, message in enumerate(messages):
        if calls := message.get("tool_calls"):
            # Mistral's templates take only ids of nine letters and digits.
            calls = [_call(call, f"call{number:03}{index:02}") for index, call in enumerate(calls)]
            unanswered = [call["id"] for call in calls]
            message = message | {"content": message.get("content") or "", "tool_calls": calls}
        elif message["role"] == "tool":
            message = {"role": "tool", "tool_call_id": unanswered.pop(0), "content": message["content"]}
        written.append(message)
    return written


def _call(call: Json, spare_id: str) -> Json:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else readable(arguments)}
    return {"id": call.get("id") or spare_id, "type": "function", "function": function}
