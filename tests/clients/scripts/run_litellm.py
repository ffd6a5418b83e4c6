"""A streamed tool loop with LiteLLM. Arguments: base URL, model, prompt."""

import json
import sys

import litellm
from note_tool import read_file

litellm.telemetry = False
litellm.suppress_debug_info = True  # it prints hints on stdout
base_url, model, prompt = sys.argv[1:]
schema = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
function = {"name": "read_file", "description": read_file.__doc__, "parameters": schema}
tools = [{"type": "function", "function": function}]
messages = [{"role": "user", "content": prompt}]
for _ in range(4):
    chunks = litellm.completion(f"ollama_chat/{model}", messages, api_base=base_url, tools=tools, stream=True)
    reply = litellm.stream_chunk_builder(list(chunks)).choices[0].message
    if not reply.tool_calls:
        print(reply.content)
        break
    messages.append(reply.model_dump())
    for call in reply.tool_calls:
        result = read_file(**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
else:
    sys.exit("no answer in four turns")
