"""The constrained turn on both programs that turn its schema into a grammar."""

import json

import pytest

from tests.live.models import GRANITE
from tests.support.awkward_tools import AWKWARD_TOOLS, STRING, tool
from tests.support.cases import call_envelope
from tests.support.client import HTTP, after_a_result, read_reply, request_for
from tests.support.offline import OfflineDriver
from tests.support.real_ollama import llama_server, real_ollama
from tests.support.wire import COMPLETIONS
from toolfix.core.model import Model
from toolfix.core.tool import Tool
from toolfix.exchange.events import Data, End, Head
from toolfix.request.constrain.grammar import call_schemas, pinned_call, turn_schema


@pytest.fixture(scope="module")
def llama():
    with llama_server() as url:
        yield url


@pytest.fixture(scope="module", params=["Ollama", "llama-server"])
def complete(request):
    """Continues a text under a schema, whose keys are sorted as newer Ollama sorts them."""

    def post(url, body):
        return HTTP.post(url, content=json.dumps(body, sort_keys=True)).raise_for_status().json()

    def on_llama(prompt, schema, tokens=80):
        body = {"prompt": prompt, "json_schema": schema, "temperature": 0, "n_predict": tokens}
        return post(f"{request.getfixturevalue('llama')}/completion", body)["content"]

    def on_ollama(prompt, schema, tokens=80):
        body = {"model": GRANITE, "prompt": prompt, "raw": True, "stream": False, "format": schema}
        return post(f"{url}/api/generate", body | {"options": {"temperature": 0, "num_predict": tokens}})[
            "response"
        ]

    if request.param == "llama-server":
        yield on_llama
        return
    with real_ollama(GRANITE) as url:
        yield on_ollama


def copied(complete, calls, arguments):
    """A model goes on repeating a line, unless the grammar forbids it."""
    line = call_envelope(("f", arguments))
    return json.dumps(json.loads(complete(f"{line}\n" * 3, turn_schema(calls, may_answer=True)))) == line


@pytest.mark.parametrize(
    ("parameters", "arguments"),
    [
        (
            {"properties": {"path": STRING, "content": STRING}, "required": ["path", "content"]},
            {"path": "a", "content": "b"},
        ),
        ({"properties": dict.fromkeys("abc", STRING), "required": ["a"]}, {"a": "x", "c": "y", "b": "z"}),
        ({"properties": dict.fromkeys("abcde", STRING), "required": ["a"]}, {"a": "x", "e": "y", "b": "z"}),
        ({"type": "object"}, {"any": [1]}),
        ({"required": ["a"]}, {"a": 1, "other": 2}),
        ({"properties": {"a": {"type": ["str", "float"]}, "b": {"type": "dict"}}}, {"a": 1.5, "b": {"c": 1}}),
    ],
    ids=["key order", "optional keys", "many optional keys", "free-form", "only required", "sloppy types"],
)
def test_the_grammar_allows_what_the_tool_allows(complete, parameters, arguments):
    assert copied(complete, call_schemas([Tool("f", "", parameters)]), arguments)


def test_a_pinned_value_can_be_written_and_no_other(complete):
    value = 'cd C:\\new "é"'
    pinned = pinned_call(Tool.from_definition(tool("f", {"a": STRING})), {"a": (value, "other\n")})
    assert (copied(complete, pinned, {"a": value}), copied(complete, pinned, {"a": "cd"})) == (True, False)


def test_awkward_schemas_make_a_grammar(complete):
    schema = turn_schema(call_schemas(list(map(Tool.from_definition, AWKWARD_TOOLS))), may_answer=False)
    assert "".join(complete("Hi", schema, 6).split()).startswith('{"a')


@pytest.mark.parametrize(
    "model", [Model(), Model(lacks_tools=True, obeys_format=True)], ids=["appended", "rewritten"]
)
def test_llama_server_takes_a_second_try(llama, model):
    history = after_a_result(COMPLETIONS, "Oslo", "get_weather")
    history["messages"].append({"role": "system", "content": "Look the weather up."})
    driver = OfflineDriver(
        COMPLETIONS, request_for(COMPLETIONS, stream=False, temperature=0, max_tokens=80, **history), model
    )
    driver.next_turn()
    driver.tell(Head(500), Data(b'{"error": "does not match the expected peg-native format"}'), End())
    reply = HTTP.post(llama + COMPLETIONS, content=driver.next_turn().body)
    driver.tell(Head(reply.status_code), Data(reply.content), End())
    got = read_reply(
        COMPLETIONS, False, driver.status, b"".join(driver.output).replace(b'"id":"', b'"id":"call_')
    )
    assert (got.error, bool(got.calls or got.text), "action" in got.text) == (None, True, False), reply.text
