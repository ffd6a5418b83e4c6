import pytest

from tests.support.client import request_for
from tests.support.offline import run
from tests.support.wire import Reply


@pytest.mark.parametrize(
    ("characters", "prompt_tokens", "warns"),
    [
        (40_000, 4096, True),
        (17_000, 4096, True),
        (40_000, 900, True),
        (40_000, 9000, False),
        (2000, 100, False),
    ],
)
def test_a_prompt_that_did_not_fit_is_noticed(route, characters, prompt_tokens, warns):
    body = request_for(route, prompt="word " * (characters // 5))
    events = run(route, body, Reply("Hi", prompt_tokens=prompt_tokens)).report.notices
    assert ["OLLAMA_CONTEXT_LENGTH" in event.detail for event in events] == [True] * warns
