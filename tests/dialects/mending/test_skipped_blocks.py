"""Content that Ollama accepts and then skips."""

import base64

import pytest

from tests.dialects.mending.damage import damaged_requests
from tests.dialects.mending.examples import ASK, LEFT_OUT, PNG, assistant, call, image, result, text, user
from tests.support.cases import OSLO, call_envelope
from tests.support.client import ask, request_for
from tests.support.mending import spell_out
from tests.support.offline import run
from tests.support.wire import MESSAGES, RESPONSES
from toolfix.core.model import Model
from toolfix.dialects.messages.messages_as_chat import as_chat

WORDS = "High at noon"
SAID = text(MESSAGES, WORDS)


def document(kind, **source):
    return {"type": "document", "source": {"type": kind, **source}}


def encoded(media_type, data):
    return document("base64", media_type=media_type, data=base64.b64encode(data).decode())


NOTE = document("text", media_type="text/plain", data=WORDS)
BLOCKS = [
    (NOTE, WORDS),
    (NOTE | {"title": "Tides", "context": "For Brest"}, f"Tides\nFor Brest\n{WORDS}"),
    (NOTE | {"citations": {"enabled": True}}, WORDS),
    (document("content", content=[SAID]), WORDS),
    (document("content", content=WORDS), WORDS),
    (encoded("text/plain", WORDS.encode()), WORDS),
    (encoded("application/pdf", b"%PDF-1.7"), LEFT_OUT),
    (document("url", url="https://example.com/tides.pdf"), LEFT_OUT),
    (document("file", file_id="file_1"), LEFT_OUT),
    ({"type": "container_upload", "file_id": "file_1"}, LEFT_OUT),
    ({"type": "search_result", "source": "a.txt", "title": "Tides", "content": [SAID]}, f"a.txt\n{WORDS}"),
    ({"type": "compaction", "content": WORDS}, WORDS),
    ({"type": "input_text", "text": WORDS}, WORDS),
]
PLACES = {
    "message": lambda block: {"messages": [user([block, text(MESSAGES, "When?")])]},
    "result": lambda block: {"messages": [ASK, call(MESSAGES, {}), result(MESSAGES, [block])]},
    "system": lambda block: {"system": [block]},
}


def seen_by_model(body):
    return "".join(message["content"] for message in as_chat(body)["messages"])


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("block", "seen"), BLOCKS)
def test_the_model_gets_the_text_or_hears_that_something_is_missing(place, block, seen):
    got = run(MESSAGES, request_for(MESSAGES, **PLACES[place](block)), "Hello.")
    assert seen in seen_by_model(got.sent[0])
    assert [notice.kind for notice in got.report.notices] == ["warning" if seen == LEFT_OUT else "mended"]


@pytest.mark.parametrize("tools", [("get_weather",), ()], ids=["tools", "no tools"])
def test_a_document_arrives_through_the_proxy(ollama, proxy, stream, tools):
    ollama.script("At noon.")
    got = ask(proxy.url, MESSAGES, tools=tools, stream=stream, messages=[user([NOTE])])
    assert (got.text, seen_by_model(ollama.chats[0].body)) == ("At noon.", f"\n{WORDS}\n")


@pytest.mark.parametrize(
    ("content", "seen"),
    [
        ({"at": 12}, '{"at": 12}'),
        (12, "12"),
        (["Noon"], "Noon"),
        ([{"a": 1}, {"a": 2}], '1}\n{"a"'),
        (SAID, WORDS),
    ],
)
def test_data_in_a_result_reaches_the_model(content, seen):
    body = request_for(MESSAGES, messages=[ASK, call(MESSAGES, {}), result(MESSAGES, content)])
    assert seen in seen_by_model(spell_out(MESSAGES, body).body)


def test_the_round_of_a_tool_that_a_server_ran_reaches_the_model():
    use = {"type": "mcp_tool_use", "id": "c1", "name": "fetch", "input": {}}
    page = {"type": "web_fetch_result", "url": "https://example.com", "content": NOTE}
    fetched = {"type": "web_fetch_tool_result", "tool_use_id": "c1", "content": page}
    body = request_for(MESSAGES, messages=[ASK, assistant([use, fetched])])
    _, called, answered = as_chat(spell_out(MESSAGES, body).body)["messages"]
    assert (called["tool_calls"][0]["function"]["name"], answered["role"]) == ("fetch", "tool")
    assert answered["content"].split() == ["https://example.com", *WORDS.split()]


def test_an_image_in_the_system_prompt_is_named_as_missing():
    mended = spell_out(MESSAGES, request_for(MESSAGES, system=[image(MESSAGES)]))
    assert (mended.body["system"], PNG in str(mended.body)) == ([text(MESSAGES, LEFT_OUT)], False)


def test_an_image_that_is_only_a_files_id_is_named_as_missing():
    def request(part):
        return request_for(RESPONSES, (), input=[user([part, image(RESPONSES)]), result(RESPONSES, [part])])

    got = run(RESPONSES, request({"type": "input_image", "file_id": "file_1"}), "Hello.")
    assert got.sent == [request(text(RESPONSES, LEFT_OUT))]


def test_what_ollama_reads_or_holds_no_words_is_left_alone():
    cached = SAID | {"cache_control": {"type": "ephemeral"}}
    silent = [{"type": "redacted_thinking", "data": "x"}, {"type": "cache_edits", "edits": []}, None]
    history = [
        user([cached, image(MESSAGES)]),
        assistant(silent),
        result(MESSAGES, [cached, image(MESSAGES)]),
    ]
    body = request_for(MESSAGES, system=[cached], messages=[*history, result(MESSAGES, ""), user("Hi")])
    assert spell_out(MESSAGES, body).body is body


def test_another_server_gets_the_document_itself_also_in_a_constrained_turn():
    body = request_for(MESSAGES, messages=[user([NOTE, text(MESSAGES, "When?")])])
    assert run(MESSAGES, body, "Hello.", llama_server=True).sent == [body]
    got = run(MESSAGES, body, call_envelope(OSLO), llama_server=True, model=Model(lacks_tools=True))
    assert NOTE in got.sent[0]["messages"][0]["content"]


def test_any_damage_is_survived_and_every_change_is_noted():
    for path, body in damaged_requests(2000):
        mended = spell_out(path, body)
        assert bool(mended.notes) == (mended.body is not body), body
