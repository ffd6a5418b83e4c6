"""Repairs to keys. These go through `Toolset.mend`, as native calls do."""

import pytest

from tests.support.cases import TOOLS
from toolfix import Call
from toolfix.arguments.toolset import Toolset
from toolfix.core.tool import Tool, function_tools
from toolfix.literals.failures import Untyped

OTHERS = [
    Tool("twins", "", {"properties": {"max_len": {}, "maxLen": {}}}),
    Tool("proxy", "", {"properties": {"name": {}, "arguments": {}}}),
    Tool("anything", "", {"type": "object"}),
]
OLD = {"old_text": "a", "new_text": ""}


def mend(name, arguments):
    return Toolset([*function_tools(TOOLS.values()), *OTHERS]).mend(Call(name, arguments))


@pytest.mark.parametrize(
    ("name", "written", "meant"),
    [
        ("web-fetch", {"URL": "u", "max-chars": "8"}, {"url": "u", "max_chars": 8}),
        ("web-fetch", {"url": "u", "maxChars": 8}, {"url": "u", "max_chars": 8}),
        ("web-fetch", {"url": "u", r"max\_chars": 8}, {"url": "u", "max_chars": 8}),
        ("edit", {"path": "p", "edits": '[{"oldText": "a", "NewText": ""}]'}, {"path": "p", "edits": [OLD]}),
        ("edit", {"path": "p", "edits": [OLD | {"replace_all": None}]}, {"path": "p", "edits": [OLD]}),
        ("bash", {"arguments": {"command": "ls"}}, {"command": "ls"}),
        ("bash", {"tool": "bash", "params": '{"command": "ls"}'}, {"command": "ls"}),
        ("bash", {"bash": {"command": "ls"}}, {"command": "ls"}),
        ("run_tests", {"parameters": {"filter": "x"}}, {"filter": "x"}),
        ("get_time", {"name": "get_time", "arguments": {}}, {}),
        (
            "bash",
            {"command": "ls", "timeout": {"type": "integer", "value": "5"}},
            {"command": "ls", "timeout": 5},
        ),
        (
            "search",
            {"query": "", "sort": "", "page": None, "lang": ""},
            {"query": "", "page": None, "lang": ""},
        ),
        ("search", {"query": "q", "limit": Untyped("null"), "exact": Untyped("")}, {"query": "q"}),
    ],
)
def test_mended(name, written, meant):
    call = mend(name, written)
    assert (call.arguments, call.error) == (meant, None)
    assert call.repairs  # without one, a native call would be forwarded as it came


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("web-fetch", {"url": "u", "URL": "v"}),
        ("web-fetch", {"url": "u", "maxChars": 1, "MaxChars": 2}),
        ("web-fetch", {"link": "u"}),
        ("twins", {"MAXLEN": 1}),
        ("bash", {"command": None}),
        ("bash", {"command": "ls", "other": None}),
        ("bash", {"name": "search", "arguments": {"command": "ls"}}),
        ("bash", {"arguments": {"command": "ls"}, "timeout": 5}),
        ("bash", {"command": {"type": "string", "value": "ls", "more": 1}}),
        ("proxy", {"name": "proxy", "arguments": {"name": "x"}}),
        ("anything", {"input": {"a": 1}}),
        ("http_request", {"method": "GET", "url": "u", "headers": {"type": "string", "value": "x"}}),
    ],
)
def test_left_as_written(name, written):
    call = mend(name, written)
    assert (call.arguments, call.repairs) == (written, ())
