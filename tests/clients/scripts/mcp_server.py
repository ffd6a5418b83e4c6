"""An MCP server on standard input and output, with one tool that reads a file."""

import json
import sys
from pathlib import Path

TOOL = {
    "name": "read_note",
    "description": "Return the text of a note.",
    "inputSchema": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
    "annotations": {"readOnlyHint": True},
}


def result(method, params):
    if method == "initialize":
        server = {"name": "notes", "version": "1"}
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": server,
        }
    if method == "tools/list":
        return {"tools": [TOOL]}
    if method == "tools/call":
        return {
            "content": [{"type": "text", "text": Path(sys.argv[1], params["arguments"]["path"]).read_text()}]
        }
    return {}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        answer = result(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answer}), flush=True)
