"""A streamed tool loop with langchain-ollama. Arguments: base URL, model, prompt."""

import sys

from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_ollama import ChatOllama
from note_tool import read_file

base_url, model, prompt = sys.argv[1:]
reader = tool(read_file)
chat = ChatOllama(model=model, base_url=base_url).bind_tools([reader])
messages = [HumanMessage(prompt)]
for _ in range(4):
    first, *rest = chat.stream(messages)
    reply = sum(rest, first)
    if not reply.tool_calls:
        print(reply.text)
        break
    messages += [reply, *(reader.invoke(call) for call in reply.tool_calls)]
else:
    sys.exit("no answer in four turns")
