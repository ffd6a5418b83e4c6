"""How long Ollama reads the prompt of a second try, beside that of the first attempt."""

import httpx

from benchmarks.workspace import LONG_PROMPT
from tests.support.awkward_tools import STRING, tool
from tests.support.offline import OfflineDriver
from tests.support.real_ollama import GRANITE, real_ollama
from tests.support.wire import CHAT
from toolfix.exchange.events import Data, End, Head

# Ollama does not show the model a pattern, so its first call is invalid.
TOOL = tool("get_weather", {"city": STRING | {"pattern": "^[A-Z]+$"}})
MESSAGES = [
    {"role": "system", "content": "\n\n".join([LONG_PROMPT] * 10)},
    {"role": "user", "content": "What is the weather in Oslo?"},
]


def read(url, driver):
    """Sends the exchange's next turn. Returns its prompt's tokens, and the seconds spent reading them."""
    reply = httpx.post(url + CHAT, content=driver.next_turn().body, timeout=None)
    driver.tell(Head(reply.status_code), Data(reply.content), End())
    return reply.json()["prompt_eval_count"], reply.json()["prompt_eval_duration"] / 1e9


if __name__ == "__main__":
    body = {
        "model": GRANITE,
        "messages": MESSAGES,
        "tools": [TOOL],
        "stream": False,
        "options": {"temperature": 0},
    }
    driver = OfflineDriver(CHAT, body)
    with real_ollama(GRANITE) as ollama:
        for attempt in ("first attempt", "second try"):
            print("{}: {} tokens, read in {:.1f} s".format(attempt, *read(ollama, driver)))
