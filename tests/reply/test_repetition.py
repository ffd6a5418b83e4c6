import json
import random

import pytest

from tests.support.cases import OSLO
from tests.support.client import ask, request_for
from tests.support.offline import DIALECT, run
from tests.support.proxy import wait_for
from tests.support.wire import RESPONSES, Reply
from toolfix.reply.repetition import Repeats

AGAIN = "Wait, let me reconsider the weather. "
TABLE = "".join(f"| {number} | Oslo | mild |\n" for number in range(2500))


def endless(**written):
    return Reply(**written, token_size=500, reason="length")


def noticed_at(text, limit=8000):
    repeats = Repeats(limit)
    return next((at for at in range(0, len(text), 4) if repeats.after(text[at : at + 4])), None)


@pytest.mark.parametrize("period", [1, 37, 2000, 3000, 7000])
def test_repetition_is_noticed_soon_after_the_limit_or_four_copies(period):
    passage = "".join(random.Random(period).choices("abc de\n", k=period))
    at = noticed_at(TABLE[:5000] + passage * (50_000 // period)) - 5000
    assert max(8000, 4 * period) - 10 <= at <= max(9100, 8 * period)


@pytest.mark.parametrize(
    "text", [TABLE, TABLE[:5000] * 3, (AGAIN * 200 + TABLE[:900]).replace("Oslo", "Riga") + AGAIN * 200]
)
def test_rows_that_differ_and_short_repetition_are_not(text):
    assert noticed_at(text) is None


def test_endless_thinking_gets_a_second_try_without_it(route, stream):
    body = request_for(route, stream=stream, temperature=0, options={"temperature": 0})
    got = run(route, body, endless(thinking=AGAIN * 900), Reply(calls=[OSLO]))
    assert (got.calls, got.usage) == ([OSLO], (100, 20))
    assert not stream or len(got.thinking) < 10_000
    first, second = map(DIALECT[route].as_chat, got.sent)
    assert (second["messages"], second["think"], second["options"]["temperature"]) == (
        first["messages"],
        False,
        0.7,
    )


def test_endless_text_ends_as_a_cut(route):
    got = run(route, request_for(route), endless(text=AGAIN * 2000))
    assert (AGAIN * 2000).startswith(got.text)
    assert 32_000 <= len(got.text) < 37_000
    assert got.reason == "length" or (route == RESPONSES and b'"reason":"max_output_tokens"' in got.raw)


def test_toolfix_hangs_up_on_the_server(proxy, ollama, route):
    ollama.script(Reply(thinking=AGAIN * 400, token_size=500, ends="hang"), "It is mild.")
    assert ask(proxy.url, route).text == "It is mild."
    wait_for(lambda: not ollama.generating)


WRITING = ("write_file", {"path": "a.txt", "content": AGAIN * 2000})
CALL = f"<tool_call>{json.dumps({'name': WRITING[0], 'arguments': WRITING[1]})}</tool_call>"


@pytest.mark.parametrize(
    ("text", "options"),
    [(TABLE, {}), (AGAIN * 2000, {"unstick": False}), (CALL, {"hold_limit": 1000})],
    ids=["table", "turned off", "released at the hold limit"],
)
def test_what_is_never_stopped(route, text, options):
    assert run(route, request_for(route, ["write_file"]), Reply(text, token_size=500), **options).text == text


def test_a_call_with_repeated_content_arrives(route):
    assert run(route, request_for(route, ["write_file"]), Reply(CALL, token_size=500)).calls == [WRITING]


def test_a_whole_reply_that_found_its_way_out_stands(route):
    reply = Reply("It is mild.", AGAIN * 900)
    assert run(route, request_for(route, stream=False), reply).text == "It is mild."
