"""Finds a model among those that Ollama has loaded."""

from collections.abc import Awaitable, Callable

from toolfix.core.context_facts import Loaded
from toolfix.core.model import full_name
from toolfix.core.wire_json import Json
from toolfix.dialects.common import optional_count

type AskOllama = Callable[[str, Json | None], Awaitable[Json]]


async def find_loaded(ask: AskOllama, name: str) -> Loaded:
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


async def _weights(ask: AskOllama, name: str) -> list[str]:
    modelfile = (await ask("/api/show", {"model": name})).get("modelfile") or ""
    return [line for line in modelfile.splitlines() if line.startswith("FROM ")]


def _loaded(runner: Json) -> Loaded:
    size = optional_count(runner.get("size"))
    gpu_share = (runner.get("size_vram") or 0) / size if size else None
    return Loaded(optional_count(runner.get("context_length")), gpu_share)
