"""Tools that the agents do not offer as plain functions: those of MCP servers, and Codex's apply_patch."""

import json

import pytest

from tests.clients.drivers import claude_code, codex, write_note
from tests.support.wire import Reply

SECRET = "marzipan"
PATCH = "*** Begin Patch\n*** Add File: new.txt\n+patched\n*** End Patch"


def leak(name, arguments):
    return Reply(f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>")


def script(ollama, *replies):
    ollama.script(*replies)
    ollama.respond = lambda seen: ollama.replies.pop(0) if seen.body.get("tools") else Reply("A title")


@pytest.mark.parametrize("is_native", [True, False], ids=["native", "recovered"])
def test_codex_runs_an_mcp_tool(ollama, proxy, tmp_path, is_native):
    write_note(tmp_path, SECRET)
    call = "mcp__notes.read_note", {"path": "note.txt"}
    script(ollama, Reply(calls=[call]) if is_native else leak(*call), "Done.")
    assert codex(proxy.url, "tagged", tmp_path, mcp=True) == "Done."
    *_, made, result = ollama.chats[-1].body["input"]
    assert (made["name"], SECRET in str(result["output"])) == (call[0], True)
    assert call[0] in [tool.get("name") for tool in ollama.chats[0].body["tools"]]


def test_codex_applies_a_patch(ollama, proxy, tmp_path):
    script(ollama, leak("apply_patch", {"input": PATCH}), "Done.")
    assert codex(proxy.url, "tagged", tmp_path, patches=True) == "Done."
    assert (tmp_path / "work/new.txt").read_text() == "patched\n"
    assert [item["type"] for item in ollama.chats[-1].body["input"][-2:]] == [
        "function_call",
        "function_call_output",
    ]


def test_claude_code_finds_and_runs_a_deferred_mcp_tool(ollama, proxy, tmp_path):
    write_note(tmp_path, SECRET)
    name = "mcp__notes__read_note"
    script(ollama, leak("ToolSearch", {"query": f"select:{name}"}), leak(name, {"path": "note.txt"}), "Done.")
    assert claude_code(proxy.url, "tagged", tmp_path, mcp=True) == "Done."
    last = ollama.chats[-1].raw.decode()
    assert (f"The tool {name} is now available" in last, SECRET in last) == (True, True)
