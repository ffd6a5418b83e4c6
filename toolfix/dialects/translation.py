"""What the three translations have in common."""

import base64
from typing import Any

from toolfix.core.wire_json import Json, fields, object_in, typed

THINK_LEVELS = ("low", "medium", "high", "max")
# Newer Ollama takes these, and a model may have its own meaning for them. Older Ollama needs a near one.
LATER_LEVELS = {"minimal": "low", "xhigh": "max", "ultra": "max"}
_WHOLE_OPTIONS = ("num_predict", "seed", "top_k")
_IMAGE_HEADS = [f"data:{kind};base64" for kind in ("", "image/jpeg", "image/jpg", "image/png", "image/webp")]


def chat_request(request: Json, messages: list[Json], options: Json, **optional: Any) -> Json:
    return {
        "model": typed(request, "model", ""),
        "messages": messages,
        "stream": typed(request, "stream", False),
        "options": options,
        **{name: value for name, value in optional.items() if value not in (None, [])},
    }


def message(role: str, content: str = "", **optional: Any) -> Json:
    return {"role": role, "content": content, **filled(**optional)}


def filled(**members: Any) -> Json:
    return {name: value for name, value in members.items() if value}


def call(call_id: str, name: str, arguments: object) -> Json:
    return {**filled(id=call_id), "function": {"name": name, "arguments": arguments}}


def tool(kind: str, definition: Json, parameters: Json) -> Json:
    described = {name: typed(definition, name, "") for name in ("name", "description")}
    return {"type": kind, "function": described | {"parameters": parameters}}


def objects(source: Json, name: str) -> list[Json]:
    return [fields(item) for item in typed(source, name, list[object]())]


def numbers(request: Json, **option_of_field: str) -> Json:
    options = {}
    for name, option in option_of_field.items():
        if name not in request:
            continue
        whole = option in _WHOLE_OPTIONS
        if type(request[name]) not in ((int,) if whole else (int, float)):
            raise ValueError(f"{name} must be a {'whole ' if whole else ''}number")
        options[option] = request[name]
    return options


def parse_arguments(text: str) -> Json | None:
    """Ollama takes null for arguments, and keeps it apart from an empty object."""
    if (arguments := object_in(text)) is None and text.strip(" \t\r\n") != "null":
        raise ValueError("the arguments of a call are not a JSON object")
    return arguments


def think_of_effort(effort: str) -> bool | str | None:
    if effort not in ("", "none", *THINK_LEVELS, *LATER_LEVELS):
        raise ValueError("the reasoning effort is not one that Ollama knows")
    return False if effort == "none" else effort or None


def checked_base64(data: object) -> str:
    try:
        if isinstance(data, str):
            joined = data.replace("\r", "").replace("\n", "")
            # Python alone forgives padding that is not needed.
            if len(joined) == (len(base64.b64decode(joined, validate=True)) + 2) // 3 * 4:
                return joined
    except ValueError:
        pass
    raise ValueError("an image or a sound is not base64")


def image_of_url(url: object) -> str:
    head, comma, data = url.partition(",") if isinstance(url, str) else ("", "", "")
    if not comma or head not in _IMAGE_HEADS:
        raise ValueError("an image is not a data URL of a type that Ollama takes")
    return checked_base64(data)
