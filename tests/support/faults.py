"""Replies that earn a second try, each with a word of what the model must be told."""

from tests.support.cases import LEAK, TAGGED
from tests.support.wire import Reply

BROKEN = '<tool_call>{"name": "get_weather", "arguments": {"city": Oslo}}</tool_call>'
PARSER_ERROR = "error parsing tool call: raw='{', err=unexpected end of JSON input"

FAULTS = {
    "parser 500": (Reply(status=500, error=PARSER_ERROR), "malformed"),
    "parser error mid-stream": (Reply(thinking="Hm.", error=PARSER_ERROR), "malformed"),
    "unreadable": (Reply(BROKEN), "could not be read"),
    "unknown tool in markup": (Reply(TAGGED.replace("get_weather", "forecast")), "forecast"),
    "unknown native tool": (Reply(calls=[("forecast", {})]), "forecast"),
    "invalid recovered call": (Reply(LEAK.replace("city", "town")), "'city' is a required"),
    "invalid native call": (Reply(calls=[("get_weather", {"city": "Oslo", "days": "soon"})]), "days"),
}
