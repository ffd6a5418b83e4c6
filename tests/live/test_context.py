"""Long prompts on an Ollama with default settings."""

import pytest

from tests.support.client import ask
from tests.support.proxy import mitmdump
from tests.support.real_ollama import STUB, create_model, ensure_model, ollama_server
from tests.support.wire import CHAT, ROUTES

LONG = " ".join(["The quick brown fox jumps over the lazy dog."] * 700)  # 7,000 tokens
SHORT_REPLY = {"options": {"num_predict": 2}, "max_tokens": 2, "max_output_tokens": 2}


@pytest.fixture
def ollama():
    with ollama_server() as server:
        ensure_model(server.url, STUB)
        yield server


def prompt_tokens(url, route, prompt, tools=("get_weather",), model=STUB, **more):
    return ask(url, route, tools, model=model, prompt=prompt, **SHORT_REPLY, **more).usage[0]


def test_a_long_prompt_is_read_whole_and_the_model_is_reloaded_once(ollama):
    assert prompt_tokens(ollama.url, CHAT, LONG) == 4096
    with mitmdump(ollama.url) as proxy:
        for route in reversed(ROUTES):
            for stream in (True, False):
                assert prompt_tokens(proxy.url, route, LONG, stream=stream) > 7000
        for route in ROUTES:
            assert prompt_tokens(proxy.url, route, "Write a title.", ()) < 100
        assert (
            ollama.log.count("runner --model"),
            proxy.log.count("raised the context to 16384"),
        ) == (2, 1)


def test_past_the_ceiling_and_with_a_modelfiles_size_ollama_cuts_the_prompt(ollama):
    create_model(ollama.url, "stub-with-context", f"FROM {STUB}\nPARAMETER num_ctx 2048")
    with mitmdump(ollama.url, toolfix_context="5k") as proxy:
        assert prompt_tokens(proxy.url, CHAT, LONG, model="stub-with-context") == 2048
        assert [prompt_tokens(proxy.url, CHAT, LONG) for _ in range(2)] == [5120, 5120]
        assert proxy.log.count("raise toolfix_context") == 1
