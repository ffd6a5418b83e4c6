"""The agent benchmark's loop, and what it relies on, with a real model."""

import pytest

from benchmarks.agent import attempt
from benchmarks.tasks import TUNE
from tests.live.models import GRANITE, LEAKY
from tests.support.client import HTTP, request_for
from tests.support.proxy import mitmdump
from tests.support.real_ollama import real_ollama
from tests.support.wire import CHAT


@pytest.fixture(scope="module")
def ollama():
    with real_ollama(GRANITE, LEAKY) as url:
        yield url


def test_a_task_of_several_steps_with_default_options(ollama):
    """Which tasks so small a model finishes depends on the CPU's rounding, so any one will do."""

    def finishes(model, task):
        done, said = attempt(proxy.url, model, task)
        return done and [message.get("role") for message in said].count("tool") == 2

    with mitmdump(ollama) as proxy:
        tasks = [task for task in TUNE if len(task.solution) == 2]
        assert any(finishes(GRANITE, task) and finishes(LEAKY, task) for task in tasks)


def test_a_leaky_model_writes_the_tokens_of_its_twin(ollama):
    """The benchmark relies on this to share a generation between the two."""
    options = {"temperature": 0, "seed": 7, "num_predict": 60}
    body = request_for(CHAT, prompt="Weather in Oslo?", stream=False, logprobs=True, options=options)
    native, leaky = (
        HTTP.post(ollama + CHAT, json=body | {"model": model}).json() for model in (GRANITE, LEAKY)
    )
    assert native["message"]["tool_calls"]
    assert "".join(entry["token"] for entry in native["logprobs"]) == leaky["message"]["content"]
