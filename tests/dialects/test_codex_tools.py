import json

import pytest

from tests.support.cases import TOOLS, call_envelope
from tests.support.client import request_for, tool_for
from tests.support.offline import OfflineDriver, run
from tests.support.wire import RESPONSES, Reply
from toolfix.core.model import Model
from toolfix.core.tool import ToolChoice

PATCH = "*** Begin Patch\n*** End Patch"
CUSTOM = {
    "type": "custom",
    "name": "apply_patch",
    "description": "Edits.",
    "format": {"definition": "start: x"},
}
NAMESPACE = {"type": "namespace", "name": "mcp__sky", "tools": [tool_for(RESPONSES, TOOLS["get_weather"])]}
CALLS = [("mcp__sky.get_weather", {"city": "Oslo"}), ("apply_patch", {"input": PATCH})]
LEAKED = "\n".join(f"<tool_call>{json.dumps({'name': n, 'arguments': a})}</tool_call>" for n, a in CALLS)


def codex_request(**fields):
    return request_for(RESPONSES, **fields) | {"tools": [NAMESPACE, CUSTOM, {"type": "web_search"}]}


@pytest.mark.parametrize(
    ("reply", "model"),
    [(Reply(calls=CALLS), Model()), (LEAKED, Model()), (call_envelope(*CALLS), Model(lacks_tools=True))],
    ids=["native", "recovered", "constrained"],
)
def test_calls_come_back_in_codexs_form(stream, reply, model):
    got = run(RESPONSES, codex_request(stream=stream), reply, model=model)
    assert got.calls == [
        (("mcp__sky", "get_weather"), {"city": "Oslo"}),
        ("apply_patch", {"custom input": PATCH}),
    ]
    assert b'"type":"namespace"' in got.raw


def test_the_model_sees_plain_functions_in_the_tools_and_the_history():
    history = [
        {
            "type": "function_call",
            "call_id": "a",
            "namespace": "mcp__sky",
            "name": "get_weather",
            "arguments": "{}",
        },
        {"type": "custom_tool_call", "call_id": "b", "name": "apply_patch", "input": PATCH},
    ]
    [sent] = run(RESPONSES, codex_request(input=history), "Done.").sent
    assert [(tool["type"], tool.get("name")) for tool in sent["tools"]] == [
        *(("function", name) for name, _ in CALLS),
        ("web_search", None),
    ]
    assert "start: x" in sent["tools"][1]["parameters"]["properties"]["input"]["description"]
    assert [(item["type"], item["name"], json.loads(item["arguments"])) for item in sent["input"]] == [
        ("function_call", "mcp__sky.get_weather", {}),
        ("function_call", *CALLS[1]),
    ]


@pytest.mark.parametrize(
    ("spelling", "choice"),
    [
        ({"type": "custom", "name": "apply_patch"}, ToolChoice("required", ("apply_patch",))),
        (
            {"type": "function", "namespace": "mcp__sky", "name": "get_weather"},
            ToolChoice("required", (CALLS[0][0],)),
        ),
        (
            {"type": "allowed_tools", "tools": [{"type": "custom", "name": "apply_patch"}]},
            ToolChoice("auto", ("apply_patch",)),
        ),
        (
            {"type": "allowed_tools", "tools": [{"type": "namespace", "name": "mcp__sky"}]},
            ToolChoice("auto", (CALLS[0][0],)),
        ),
        (
            {"type": "allowed_tools", "mode": "required", "tools": [{"type": "web_search"}]},
            ToolChoice("auto", ("web_search",)),
        ),
    ],
)
def test_tool_choice_may_name_them(spelling, choice):
    assert OfflineDriver(RESPONSES, codex_request(tool_choice=spelling)).request.choice == choice


def test_a_compaction_after_a_patch_is_mended():
    history = [{"type": "custom_tool_call", "call_id": "b", "name": "apply_patch", "input": PATCH}]
    got = run(RESPONSES, codex_request(input=history) | {"tools": []}, "Summary.")
    assert (got.sent[0]["input"][0]["type"], got.text) == ("function_call", "Summary.")
