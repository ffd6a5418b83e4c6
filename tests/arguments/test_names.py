import pytest

from tests.support.cases import OSLO, TOOLS
from tests.support.client import request_for, tool_for
from tests.support.offline import run
from tests.support.wire import RESPONSES, Reply
from toolfix.arguments.toolset import Toolset
from toolfix.core.tool import Tool

OFFERED = Toolset(Tool(name, "", {}) for name in ("read", "get_time", "tools.list", "list", "a-b", "a_b"))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("read<|channel|>commentary", "read"),
        ("functions.read <|constrain|>json", "read"),
        ("read<｜tool▁sep｜>", "read"),
        ("read[ARGS]", "read"),
        ("read<arg_key>path", "read"),
        ("tool.read", "read"),
        ("Tools.Read", "read"),
        ("default_api.read", "read"),
        (r"get\_time", "get_time"),
        (r"default\_api.Get\_Time<|call|>", "get_time"),
        ("tools.list", "tools.list"),
        ("functions.tools.list", "tools.list"),
    ],
)
def test_a_name_with_one_reading_is_found(written, meant):
    assert OFFERED.find(written).name == meant


@pytest.mark.parametrize(
    "written",
    ["", "reed", "read_file", "fs.read", "time", "A-B", "Tools.List", "read<x", "read[0]", "<|channel|>read"],
)
def test_no_other_name_is_guessed(written):
    assert OFFERED.find(written) is None


def test_a_second_tool_after_the_token_is_a_second_reading():
    assert OFFERED.find("read<|end|><|start|>assistant to=functions.get_time") is None


def test_a_name_in_markdown_is_a_word_of_its_text():
    assert OFFERED.named_in(r"I use get\_time now").name == "get_time"


@pytest.mark.parametrize("name", ["get_weather<|channel|>commentary", r"default_api.get\_weather"])
def test_a_native_call_gets_its_name_on_every_route(route, stream, name):
    assert run(route, request_for(route, stream=stream), Reply(calls=[(name, OSLO[1])])).calls == [OSLO]


@pytest.mark.parametrize("name", ["sky.get_weather<|channel|>commentary", r"tools.sky.get\_weather"])
def test_a_mended_name_reaches_codex_in_its_namespace(stream, name):
    space = {"type": "namespace", "name": "sky", "tools": [tool_for(RESPONSES, TOOLS["get_weather"])]}
    body = request_for(RESPONSES, stream=stream) | {"tools": [space]}
    assert run(RESPONSES, body, Reply(calls=[(name, OSLO[1])])).calls == [(("sky", "get_weather"), OSLO[1])]
