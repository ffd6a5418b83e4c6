import json

import pytest

from tests.support.awkward_tools import mcp_tools, tool
from tests.support.offline import DIALECT
from tests.support.wire import CHAT
from toolfix.core.wire_json import dump, dump_request
from toolfix.request.intake import read_body

TOOLS = [*mcp_tools(20), tool("météo 🚲", {})]


@pytest.mark.parametrize(
    "body",
    [
        {"tools": TOOLS, "messages": [{"content": "é"}]},
        {"messages": [{"tools": TOOLS}], "tools": TOOLS[:1]},
        {"messages": [{"content": json.dumps({"tools": TOOLS})}]},
        {"messages": [{"content": "long " * 300_000}], "tools": TOOLS},
    ],
)
def test_a_request_is_read_and_written_whole(body):
    assert read_body(DIALECT[CHAT], json.dumps(body, ensure_ascii=False).encode()).request.body == body
    assert dump_request(body) == dump(body)


def test_a_body_that_cannot_be_read_is_kept_for_ollama_to_judge():
    cut = dump({"tools": TOOLS})[:-1]
    intake = read_body(DIALECT[CHAT], cut)
    assert (intake.body, intake.request) == (cut, None)


def test_tools_that_need_mending_are_still_read():
    body = dump({"tools": [{"function": {"name": "now", "parameters": []}}]})
    assert [tool.name for tool in read_body(DIALECT[CHAT], body).request.tools] == ["now"]
