from contextlib import ExitStack

import pytest

from tests.support.proxy import mitmdump
from tests.support.scripted_ollama import scripted_ollama


@pytest.fixture(scope="session")
def running_ollama():
    with scripted_ollama() as ollama:
        yield ollama


@pytest.fixture
def ollama(running_ollama):
    running_ollama.reset()
    return running_ollama


@pytest.fixture(scope="session")
def proxies(running_ollama):
    """One mitmdump for each set of options, shared by the tests that ask for it."""
    started = {}
    with ExitStack() as stack:

        def get(**options):
            if (key := repr(options)) not in started:
                started[key] = stack.enter_context(mitmdump(running_ollama.url, **options))
            return started[key]

        yield get
        for server in started.values():
            assert "Traceback" not in server.log


@pytest.fixture
def proxy(proxies):
    return proxies()
