"""How long Ollama reads the prompt of a second try, beside that of the first attempt."""

import httpx

from tests.bench.workspace import LONG_PROMPT
from tests.constrain.awkward_tools import STRING, tool
from tests.support.proxy import mitmdump
from tests.support.real_ollama import GRANITE, real_ollama

# Ollama does not show the model a pattern, so its first call is invalid.
TOOL = tool("get_weather", {"city": STRING | {"pattern": "^[A-Z]+$"}})
MESSAGES = [
    {"role": "system", "content": "\n\n".join([LONG_PROMPT] * 10)},
    {"role": "user", "content": "What is the weather in Oslo?"},
]


def read(url):
    body = {
        "model": GRANITE,
        "messages": MESSAGES,
        "tools": [TOOL],
        "stream": False,
        "options": {"temperature": 0},
    }
    reply = httpx.post(f"{url}/api/chat", json=body, timeout=None).json()
    return reply["prompt_eval_count"], reply["prompt_eval_duration"] / 1e9


if __name__ == "__main__":
    with real_ollama(GRANITE) as ollama, mitmdump(ollama) as proxy:
        # The direct request leaves the prompt cached, so nearly all of the next time is the second try's.
        (tokens, first), (_, second) = read(ollama), read(proxy.url)
        assert "second try after" in proxy.log
    print(f"{tokens} tokens: the first attempt read for {first:.1f} s, and the second try for {second:.1f} s")
