"""Adds `tools` to the capabilities that Ollama lists for a model, because some clients look there first."""

from contextlib import suppress

from mitmproxy import http

from toolfix.core.model import lacks_tools
from toolfix.core.settings import Settings
from toolfix.core.wire_json import Json, dump, fields, load_object, typed

PATHS = ("/api/show", "/api/tags")


def advertise_tools(request: http.Request, response: http.Response, settings: Settings) -> None:
    with suppress(ValueError, TypeError, AttributeError):  # not the listing that we know
        listing = load_object(response.content or b"")
        # The reply of /api/show does not name its model.
        named = [(_name(model), model) for model in listing.get("models") or ()] or [
            (_name(load_object(request.content or b"{}")), listing)
        ]
        lacking = [m for name, m in named if lacks_tools(m) and settings.for_model(name).format != "off"]
        for model in lacking:
            model["capabilities"].append("tools")
        if lacking:
            response.content = dump(listing)


def _name(holder: Json) -> str:
    members = fields(holder)
    return typed(members, "model", "") or typed(members, "name", "")
