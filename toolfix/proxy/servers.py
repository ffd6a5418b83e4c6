"""Tells Ollama from other servers, by what /api/version answers."""

import asyncio

import aiohttp
from cachetools import TTLCache

from toolfix.proxy.upstream import Refused, Upstream
from toolfix.request.plan import LLAMA_SERVER

ANSWER_SECONDS = 3
# Another server may take over the port, and a gateway may answer 404 while Ollama is down.
FRESH_SECONDS = 30
LAST_KNOWN_SECONDS = 3600
MAX_SERVERS = 256
_NO_SUCH_ROUTE = (404, 405, 501)


class Servers:
    def __init__(self) -> None:
        self._asked: TTLCache[str, asyncio.Task[str | None]] = TTLCache(MAX_SERVERS, FRESH_SECONDS)
        self._last_known: TTLCache[str, str] = TTLCache(MAX_SERVERS, LAST_KNOWN_SECONDS)
        self._names: TTLCache[str, str] = TTLCache(MAX_SERVERS, LAST_KNOWN_SECONDS)

    def name(self, upstream: Upstream) -> str:
        """Of a server that is not Ollama."""
        return self._names.get(upstream.base) or f"the server at {upstream.base}"

    async def ollama_version(self, upstream: Upstream) -> str | None:
        """Empty for another server, and None if the server has not given a clear answer yet."""
        if not (task := self._asked.get(upstream.base)):
            task = self._asked[upstream.base] = asyncio.create_task(self._ask(upstream))
        # Shielded: other requests may be waiting for the same answer when this client leaves.
        if (answer := await asyncio.shield(task)) is not None:
            self._last_known[upstream.base] = answer
        return self._last_known.get(upstream.base)

    async def _ask(self, upstream: Upstream) -> str | None:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                answer = await upstream.ask("/api/version", None)
            is_llama_swap = {"commit", "build_date"} <= answer.keys()
            self._names[upstream.base] = "llama-swap" if is_llama_swap else ""
            # LM Studio answers a route that it lacks with 200 and an error.
            return "" if is_llama_swap else str(answer.get("version") or "")
        except TimeoutError:
            return None  # remembered, so that not every request waits
        except (aiohttp.ClientError, OSError, ValueError) as error:
            if isinstance(error, Refused) and error.status in _NO_SUCH_ROUTE:
                self._names[upstream.base] = LLAMA_SERVER if error.server == "llama.cpp" else ""
                return ""
        # It is down or wants a login, so the next request asks again.
        self._asked.pop(upstream.base, None)
        return None
