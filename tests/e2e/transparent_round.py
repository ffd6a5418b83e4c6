"""Run by test_transparent.py inside a new network namespace."""

import re
import subprocess
import sys

import ollama as ollama_sdk
import openai

from tests.support.cases import LEAK, TOOLS
from tests.support.paths import ROOT
from tests.support.proxy import serving
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import Reply

GROUP = "54321"
URL = "http://127.0.0.1:11434"
REQUEST = {
    "model": "tagged",
    "messages": [{"role": "user", "content": "Hi"}],
    "tools": [TOOLS["get_weather"]],
}


def calls():
    streamed = ollama_sdk.Client(URL).chat(**REQUEST, stream=True)
    whole = openai.OpenAI(base_url=f"{URL}/v1", api_key="-").chat.completions.create(**REQUEST)
    messages = [*(record.message for record in streamed), whole.choices[0].message]
    return [call.function.name for message in messages for call in message.tool_calls or ()]


def main():
    page = (ROOT / "docs/reference/transparent.md").read_text()
    rules = re.search(r"nft -f - <<'EOF'\n(.*?)EOF", page, re.DOTALL)[1].replace('"toolfix"', GROUP)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["nft", "-f", "-"], input=rules, text=True, check=True)
    with (
        scripted_ollama(11434) as ollama,
        serving(["setpriv", "--regid", GROUP, "--clear-groups", *sys.argv[1:]], 11435),
    ):
        ollama.respond = lambda seen: Reply(LEAK)
        print(calls())
        subprocess.run(re.search(r"nft delete .*", page)[0].split(), check=True)
        print(calls())


if __name__ == "__main__":
    main()
