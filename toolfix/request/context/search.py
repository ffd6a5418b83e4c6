"""Ollama's built-in web search. Only its /v1 routes run it, and they take no context size."""

from dataclasses import replace

from toolfix.core.wire_json import Json, fields, typed
from toolfix.dialects.common import without
from toolfix.request.plan import Draft

NO_SEARCH = "The built-in web search is not available in this turn. If the task needs it, say so."


def offers_search(draft: Draft) -> bool:
    return draft.dialect.runs_search and any(map(_is_search, typed(draft.body, "tools", list[object]())))


def as_trial(draft: Draft) -> Draft:
    """A request for one token, which shows whether the prompt fits and leaves it in Ollama's cache."""
    tools = [_as_function(tool) if _is_search(tool) else tool for tool in draft.body["tools"]]
    draft = replace(draft, body=draft.body | {"tools": tools}).via_chat()
    options = draft.body["options"] | {"num_predict": 1}
    return draft.changed("one token, to see if it fits", draft.body | {"stream": False, "options": options})


def without_search(draft: Draft, models_system: str) -> Draft:
    tools = [tool for tool in draft.body["tools"] if not _is_search(tool)]
    draft = replace(draft, body=draft.body | {"tools": tools}).via_chat()
    messages: list[Json] = draft.body["messages"]
    # A system message of the request's takes the place of the Modelfile's.
    has_system = bool(messages) and messages[0]["role"].lower() == "system"
    first, *rest = messages if has_system else [{"role": "system", "content": models_system}, *messages]
    told = first | {"content": "\n\n".join(filter(None, (first["content"], NO_SEARCH)))}
    return draft.changed("web search left out", draft.body | {"messages": [told, *rest]})


def _is_search(tool: object) -> bool:
    return typed(fields(tool), "type", "").startswith("web_search")


def _as_function(tool: Json) -> Json:
    """The translation of /v1/messages refuses a search, which has its name there."""
    return without(fields(tool), "type") if "name" in fields(tool) else tool
