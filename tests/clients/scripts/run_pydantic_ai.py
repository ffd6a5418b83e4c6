"""A streamed tool loop with Pydantic AI. Arguments: base URL, model, prompt."""

import sys

from note_tool import read_file
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.ollama import OllamaProvider


async def drain(_context, events) -> None:
    """A handler makes run() stream; run_stream() would take prose before a call for the answer."""
    async for _ in events:
        pass


base_url, model, prompt = sys.argv[1:]
provider = OllamaProvider(base_url=f"{base_url}/v1", api_key="ollama")
agent = Agent(OpenAIChatModel(model, provider=provider), tools=[read_file])
print(agent.run_sync(prompt, event_stream_handler=drain, usage_limits=UsageLimits(request_limit=4)).output)
