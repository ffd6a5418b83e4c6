"""Each real client reads a file through a call that the model wrote as text."""

import json
from contextlib import suppress

import pytest

from tests.clients.drivers import CLIENTS, ClientError, write_note
from tests.support.cases import answer_envelope, call_envelope
from tests.support.proxy import mitmdump
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import Reply

SECRET = "marzipan"


@pytest.fixture(params=CLIENTS)
def client(request):
    return CLIENTS[request.param]


@pytest.fixture
def ollama(client, tmp_path):
    def respond(seen):
        constrained = b'"const":"call"' in seen.raw
        if SECRET.encode() in seen.raw:
            return Reply((answer_envelope if constrained else str)(f"The word is {SECRET}."))
        if constrained:
            return Reply(call_envelope((client.tool, client.arguments)))
        leak = (
            f"<tool_call>\n{json.dumps({'name': client.tool, 'arguments': client.arguments})}\n</tool_call>"
        )
        return (
            Reply(f"I will read it.\n{leak}", "It is in a file.")
            if seen.body.get("tools")
            else Reply("A title")
        )

    write_note(tmp_path, SECRET)
    with scripted_ollama() as ollama:
        ollama.respond = respond
        yield ollama


def test_direct_the_tool_never_runs(client, ollama, tmp_path):
    with suppress(ClientError):
        client.run(ollama.url, "thinker", tmp_path)
    assert any(seen.body.get("tools") and seen.path == client.route for seen in ollama.chats)
    assert not any(SECRET.encode() in seen.raw for seen in ollama.chats)


# A thinking model is left alone and leaks; a model without tool support gets constrained turns.
@pytest.mark.parametrize("model", ["thinker", "plain"])
def test_through_toolfix_the_round_completes(client, ollama, tmp_path, model):
    # With a known maximum, an agent's long prompt goes through /api/chat and back.
    ollama.models["plain"]["model_info"] = {"llama.context_length": 131072}
    with mitmdump(ollama.url) as proxy:
        answer = client.run(proxy.url, model, tmp_path)
        assert f"The word is {SECRET}." in answer
        assert '"action"' not in answer
        assert proxy.log.count(f"{client.route}: recovered {client.tool} ") == 1
        assert "Traceback" not in proxy.log
