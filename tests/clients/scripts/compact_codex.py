"""Compacts one of Codex's conversations. The arguments are its id, and the command that starts Codex."""

import json
import subprocess
import sys

thread, *codex = sys.argv[1:]
steps = {
    "initialize": {"clientInfo": {"name": "test", "version": "1"}},
    "thread/resume": {"threadId": thread},
    "thread/compact/start": {"threadId": thread},
}
with subprocess.Popen(
    [*codex, "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
) as server:
    messages = map(json.loads, server.stdout)
    for method, params in steps.items():
        print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
        answer = next(message for message in messages if message.get("id") == method)
        assert "result" in answer, answer
    turn = next(message for message in messages if message.get("method") == "turn/completed")["params"][
        "turn"
    ]
    assert turn["status"] == "completed", turn
