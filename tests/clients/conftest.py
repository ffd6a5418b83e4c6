import json

import pytest

from tests.clients.drivers import SECRET, write_note
from tests.clients.install import install_clients
from tests.support.cases import answer_envelope, call_envelope
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import Reply


@pytest.fixture(scope="session", autouse=True)
def installed():
    install_clients()


@pytest.fixture
def leaky_ollama(client, tmp_path):
    """Its models write the call that reads the note as text, and then tell the secret."""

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
