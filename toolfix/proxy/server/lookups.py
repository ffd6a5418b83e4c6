"""toolfix's own questions to a server: what it is, and what it has loaded."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from toolfix.core.context_facts import Loaded
from toolfix.core.model import full_name
from toolfix.core.wire_json import Json
from toolfix.dialects.common import optional_count
from toolfix.proxy.server.upstream import Refused
from toolfix.request.plan import LLAMA_SERVER

type AskServer = Callable[[str, Json | None], Awaitable[Json]]

_NO_SUCH_ROUTE = (404, 405, 501)


@dataclass(frozen=True, slots=True)
class Server:
    ollama_version: str = ""  # empty for another server
    name: str = ""  # of another server, if it shows one


async def identify(ask: AskServer) -> Server:
    try:
        answer = await ask("/api/version", None)
    except Refused as refused:
        if refused.status not in _NO_SUCH_ROUTE:
            raise  # it is down, or wants a login
        return Server(name=LLAMA_SERVER if refused.server == "llama.cpp" else "")
    if {"commit", "build_date"} <= answer.keys():
        return Server(name="llama-swap")
    # LM Studio answers a route that it lacks with 200 and an error.
    return Server(str(answer.get("version") or ""))


async def find_loaded(ask: AskServer, name: str) -> Loaded:
    runners = (await ask("/api/ps", None)).get("models") or []
    for runner in runners:
        if full_name(runner.get("name") or "") == full_name(name):
            return _loaded(runner)
    # Models that share their weights share a runner, which is listed under the name that loaded it.
    weights = await _weights(ask, name) if runners else []
    for runner in runners:
        if weights and await _weights(ask, runner.get("name")) == weights:
            return _loaded(runner)
    return Loaded()


async def _weights(ask: AskServer, name: str) -> list[str]:
    modelfile = (await ask("/api/show", {"model": name})).get("modelfile") or ""
    return [line for line in modelfile.splitlines() if line.startswith("FROM ")]


def _loaded(runner: Json) -> Loaded:
    size = optional_count(runner.get("size"))
    gpu_share = (runner.get("size_vram") or 0) / size if size else None
    return Loaded(optional_count(runner.get("context_length")), gpu_share)
