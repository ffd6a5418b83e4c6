import json

import pytest

from tests.constrain.awkward_tools import mcp_tools, tool
from toolfix.exchange.known_tools import load_request
from toolfix.wire_json import dump, dump_request

TOOLS = [*mcp_tools(20), tool("météo 🚲", {})]


def encoded(body):
    return json.dumps(body, ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "body",
    [
        {"tools": TOOLS, "messages": [{"content": "é"}]},
        {"tools": [*TOOLS, tool("more", {})]},
        {"messages": [{"tools": TOOLS}], "tools": TOOLS[:1]},
        {"messages": [{"content": json.dumps({"tools": TOOLS})}]},
        {"messages": [{"content": "long " * 300_000}], "tools": TOOLS},
    ],
)
def test_a_request_reads_the_same_after_another_with_those_tools(body):
    load_request(encoded({"tools": TOOLS}))
    assert load_request(encoded(body)) == load_request(encoded(body)) == body
    assert dump_request(body) == dump(body)


def test_known_tools_are_not_parsed_again():
    loaded = [load_request(encoded({"model": model, "tools": TOOLS})) for model in "ab"]
    assert loaded[0]["tools"] is loaded[1]["tools"]
    with pytest.raises(ValueError, match="Expecting"):
        load_request(encoded({"tools": TOOLS})[:-1])
