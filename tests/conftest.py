import gc
import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from tests.support.mitmweb import mitmweb  # noqa: E402
from tests.support.proxy import mitmdump  # noqa: E402
from tests.support.scripted_ollama import scripted_ollama  # noqa: E402

# The tests start Python some hundred times, and it would compile toolfix anew each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk the SDKs' many classes again


@pytest.fixture(scope="session", autouse=True)
def signals_reach_children():
    """A child inherits the signals that nohup or a shell's `&` ignores, but it does not inherit a handler."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGTSTP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(params=["/api/chat", "/v1/chat/completions", "/v1/messages", "/v1/responses"])
def route(request):
    return request.param


@pytest.fixture(params=[True, False], ids=["streamed", "whole"])
def stream(request):
    return request.param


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


@pytest.fixture(scope="session")
def running_web(running_ollama):
    with mitmweb(running_ollama.url) as web:
        yield web


@pytest.fixture
def web(running_web):
    running_web.api.post("/clear").raise_for_status()
    return running_web
