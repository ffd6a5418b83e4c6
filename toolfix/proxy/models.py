"""What toolfix knows about Ollama's models: what Ollama says of them, and what their exchanges have shown."""

import asyncio
import re
from dataclasses import replace

import aiohttp
from cachetools import TTLCache

from toolfix.core.context_facts import Loaded
from toolfix.core.model import Model, full_name
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Request
from toolfix.exchange.memory import ModelMemory
from toolfix.proxy.running import find_loaded
from toolfix.proxy.servers import Servers
from toolfix.proxy.upstream import Upstream

LOOK_UP_SECONDS = 3
# A model can be replaced behind toolfix's back, by the `ollama` command.
DESCRIPTION_SECONDS = 30
# After this long without a request, Ollama has unloaded the model, and may have been set up anew.
MEMORY_SECONDS = 3600
HANG_SECONDS = 600  # for this long, an /api/ps that did not answer is not asked again
MAX_MODELS = 256
_NO_ANSWER = (aiohttp.ClientError, OSError, ValueError, TypeError, AttributeError)

type Key = tuple[str, str]


class Models:
    def __init__(self) -> None:
        self._described: TTLCache[Key, asyncio.Task[Model | None]] = TTLCache(MAX_MODELS, DESCRIPTION_SECONDS)
        self._last_described: TTLCache[Key, Model] = TTLCache(MAX_MODELS, MEMORY_SECONDS)
        self._memories: TTLCache[Key, ModelMemory] = TTLCache(MAX_MODELS, MEMORY_SECONDS)
        self._hanging: TTLCache[str, bool] = TTLCache(MAX_MODELS, HANG_SECONDS)
        self._servers = Servers()

    def forget(self) -> None:
        self._described.clear()
        self._last_described.clear()

    def memory(self, upstream: Upstream, name: str) -> ModelMemory:
        key = (upstream.base, full_name(name))
        memory = self._memories[key] = self._memories.get(key) or ModelMemory()
        return memory

    def has_raised_context(self, upstream: Upstream, name: str) -> bool:
        memory = self._memories.get((upstream.base, full_name(name)))
        return bool(memory and memory.context.raised_to)

    def has_refused_shapes(self, upstream: Upstream, name: str) -> bool:
        memory = self._memories.get((upstream.base, full_name(name)))
        return bool(memory and memory.lessons)

    def server_name(self, upstream: Upstream) -> str:
        return self._servers.name(upstream)

    async def dialect_for(self, upstream: Upstream, dialect: Dialect, request: Request) -> Dialect | None:
        """The client's API as this server speaks it. None if toolfix could not follow the reply."""
        if not dialect.on_other_server:
            return dialect
        version = await self._servers.ollama_version(upstream)
        # A gateway may let only some of Ollama's routes through.
        if version or (version is None and await self.look_up(upstream, request.model) != Model()):
            return dialect
        # Ollama ignores these fields, for several choices and for a reply that is fetched later.
        has_one_reply = request.body.get("n", 1) == 1 and not request.body.get("background")
        return dialect.on_other_server if has_one_reply else None

    async def for_request(self, upstream: Upstream, dialect: Dialect, request: Request) -> Model:
        if not dialect.server_is_ollama:
            return Model(obeys_format=dialect.applies_format)
        model = await self.look_up(upstream, request.model)
        if not (request.has_format and model.parser):
            return model
        version = await self._servers.ollama_version(upstream) or ""
        return replace(model, ollama_version=tuple(map(int, re.findall(r"\d{1,9}", version)[:3])))

    async def look_up(self, upstream: Upstream, name: str) -> Model:
        key = (upstream.base, name)
        if not (task := self._described.get(key)):
            task = self._described[key] = asyncio.create_task(_describe(upstream, name))
        # Shielded: other requests may be waiting for the same answer when this client leaves.
        if (model := await asyncio.shield(task)) is None:
            self._described.pop(key, None)
        elif model != Model():
            self._last_described[key] = model
        # Without its description, a model would lose its raised context and be reloaded.
        return self._last_described.get(key) or Model()

    async def loaded(self, upstream: Upstream, name: str) -> Loaded | None:
        """None if Ollama does not say."""
        if upstream.base in self._hanging:
            return None
        try:
            async with asyncio.timeout(LOOK_UP_SECONDS):
                return await find_loaded(upstream.ask, name)
        except TimeoutError:
            self._hanging[upstream.base] = True
            return None
        except _NO_ANSWER:
            return None


async def _describe(upstream: Upstream, name: str) -> Model | None:
    """None if the next request should ask again."""
    try:
        async with asyncio.timeout(LOOK_UP_SECONDS):
            return Model.from_show(name, await upstream.ask("/api/show", {"model": name}))
    except TimeoutError:
        return Model()  # remembered, so that not every request waits
    except _NO_ANSWER:
        return None
