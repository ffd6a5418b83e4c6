import asyncio

import pytest
from aiohttp import web

from tests.cli.command import toolfix
from tests.support import llama_wire
from tests.support.cases import OSLO, TAGGED, answer_envelope, call_envelope
from tests.support.wire import COMPLETIONS, Reply
from toolfix.cli.check.asking import Outcome, ask
from toolfix.cli.check.probes import PROBES
from toolfix.cli.check.remedies import DIRECT, THROUGH, best, worth_trying
from toolfix.core.model import Model
from toolfix.core.options import read_entries

ADA, TURKU = ("lookup_account", {"email": "ada@example.com"}), ("get_weather", {"city": "turku"})


@pytest.mark.parametrize("loaded_as", ["thinker", "plain"])
def test_check(ollama, loaded_as):
    async def running(request):
        runners = [{"name": "tagged", "context_length": 512}, {"name": loaded_as, "context_length": 4096}]
        return web.json_response({"models": runners})

    ollama.other_routes["/api/ps"] = running
    for name, weights in (("tagged", "other"), ("thinker", "shared"), ("plain", "shared")):
        ollama.models[name]["modelfile"] = f"# FROM {name}:latest\nFROM /blobs/{weights}\n"
    ollama.models["thinker"]["model_info"] = {"qwen3.context_length": 40960}
    ollama.respond = lambda seen: Reply(TAGGED)
    code, printed = toolfix("check", "thinker", "--upstream", ollama.url)
    [row] = [line for line in printed.splitlines() if "one tool" in line]
    assert (code, [cell.strip() for cell in row.split("│")[2:4]]) == (0, ["call as text", "ok"])
    for fact in ("Leaks calls as: hermes", "4096 as loaded, 40960 at most", "OLLAMA_CONTEXT_LENGTH"):
        assert fact in printed


def test_it_shows_a_wrong_call_and_ends_with_the_line_that_mends_it(ollama, tmp_path):
    # An entry in the file must not replace the one that `check` tries.
    (tmp_path / ".mitmproxy").mkdir()
    (tmp_path / ".mitmproxy/config.yaml").write_text('toolfix_model: ["*:70b context=16k"]\n')

    def respond(seen):
        if seen.body.get("format"):
            return Reply(call_envelope(ADA) if b"Look up the" in seen.raw else answer_envelope("Mild."))
        return Reply(calls=[("get_weather", {"city": "Oslo\x9b2J"})])

    ollama.respond = respond
    code, printed = toolfix("check", "tagged", "--upstream", ollama.url)
    wrong = 'the right tool (direct, through toolfix) gave:\n    get_weather {"city": "Oslo\\x9b2J"}\n'
    assert (code, wrong in printed) == (0, True), printed
    assert printed.endswith("\nOptions: --set 'toolfix_model=tagged format=always'\n")


def test_a_model_that_does_not_load_gets_an_error_and_no_advice(ollama):
    ollama.respond = lambda seen: Reply(status=500, error="model requires more system memory")
    code, printed = toolfix("check", "tagged", "--upstream", ollama.url)
    assert (code, printed.count("system memory"), "Options" in printed) == (1, 1, False), printed


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        ([ADA, TURKU, "It is 17 degrees."], Outcome()),
        ([ADA, "She lives in Turku."], Outcome("step 2: no call", "She lives in Turku.")),
        ([TURKU], Outcome("step 1: wrong call", 'get_weather {"city": "turku"}')),
        ([ADA, TURKU, "It is warm."], Outcome("step 3: wrong answer", "It is warm.")),
    ],
)
def test_each_step_of_the_task_gets_the_result_of_the_one_before(replies, outcome):
    script, last_messages = iter(replies), []

    async def chat(body):
        last_messages.append(body["messages"][-1]["content"])
        if isinstance(reply := next(script), str):
            return {"message": {"content": reply}}
        return {"message": {"tool_calls": [{"function": {"name": reply[0], "arguments": reply[1]}}]}}

    assert asyncio.run(ask(chat, "a", PROBES[-1])) == outcome
    assert all(word in said for word, said in zip(("ada@", "Turku", "17"), last_messages, strict=False))


def results(direct, through, **remedies):
    """Each way is written as a + or a - for each probe."""
    ways = {DIRECT: direct, THROUGH: through, **remedies}
    return {way: [Outcome(None if m == "+" else "no call") for m in marks] for way, marks in ways.items()}


@pytest.mark.parametrize(
    ("found", "model", "settings", "tried"),
    [
        (results("--", "++"), Model(obeys_format=True), [], []),
        (results("--", "+-"), Model(obeys_format=True), [], ["format=always"]),
        (results("--", "+-"), Model(obeys_format=True), ["toolfix_format=lazy"], []),
        (results("--", "+-"), Model(obeys_format=True, lacks_tools=True), [], []),
        (results("-+", "+-"), Model(), [], ["retries=0"]),
    ],
)
def test_a_remedy_is_tried_where_it_could_help(found, model, settings, tried):
    assert list(worth_trying(model, found, settings)) == tried
    assert len(read_entries(f"a {remedy}" for remedy in tried)) == len(tried)


def test_a_remedy_must_gain_a_probe_and_lose_none():
    assert best(results("+++", "+--", trades="-++", same="+--")) is None
    assert best(results("+++", "+--", good="++-", better="+++")) == "better"


def test_another_server_is_asked_in_its_own_api_and_with_its_key(ollama, monkeypatch):
    histories = []

    async def serve(request):
        if request.headers.get("Authorization") != "Bearer key":
            return web.Response(status=401)
        if request.path == "/props":
            return web.json_response({"default_generation_settings": {"n_ctx": 8192}})
        if request.path != COMPLETIONS:
            return web.Response(status=404)
        histories.append((body := await request.json())["messages"])
        status, kind, records = llama_wire.render(COMPLETIONS, Reply(TAGGED), body)
        return web.Response(status=status, body=b"".join(records), content_type=kind)

    routes = ("/api/show", "/api/version", "/api/chat", "/props", COMPLETIONS)
    ollama.other_routes = dict.fromkeys(routes, serve)
    monkeypatch.setenv("KEY", "key")
    command = ["check", "a", "--upstream", ollama.url, "--set=toolfix_format=auto"]
    assert "--key-from" in toolfix(*command)[1]
    code, printed = toolfix(*command, "--key-from=KEY")
    [row] = [line for line in printed.splitlines() if "one tool" in line]
    assert (code, [cell.strip() for cell in row.split("│")[2:4]]) == (0, ["call as text", "ok"])
    assert ("8192 as loaded" in printed, "OLLAMA_" in printed) == (True, False)
    _, made, result = next(messages for messages in histories if len(messages) == 3)
    [call] = made["tool_calls"]
    assert (call["id"], call["function"]["arguments"]) == (result["tool_call_id"], '{"city": "Oslo"}')


def test_llama_swap_is_not_taken_for_ollama(ollama):
    async def version(request):
        return web.json_response({"version": "200", "commit": "abc", "build_date": "2026-01-01"})

    ollama.other_routes["/api/version"] = version
    ollama.respond = lambda seen: Reply(calls=[OSLO])
    code, printed = toolfix("check", "tagged", "--upstream", ollama.url, "--set=toolfix_format=auto")
    assert (code, {seen.path for seen in ollama.chats}) == (0, {COMPLETIONS}), printed
