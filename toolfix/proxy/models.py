"""Looks models up with /api/show, and remembers them for a short while."""

import asyncio

import aiohttp
from cachetools import TTLCache

from toolfix.constrain.model import Model
from toolfix.proxy.upstream import Upstream
from toolfix.wire_json import dump, load_object

LOOK_UP_SECONDS = 3
# A model can be replaced behind toolfix's back, by the `ollama` command.
REMEMBER_SECONDS = 30


class Models:
    def __init__(self) -> None:
        self._known: TTLCache[tuple[str, str], asyncio.Task[Model | None]] = TTLCache(256, REMEMBER_SECONDS)

    def forget(self) -> None:
        self._known.clear()

    async def look_up(self, session: aiohttp.ClientSession, upstream: Upstream, name: str) -> Model:
        key = (upstream.base, name)
        if not (task := self._known.get(key)):
            task = self._known[key] = asyncio.create_task(_show(session, upstream, name))
        # Shielded: other requests may be waiting for the same answer when this client leaves.
        if (model := await asyncio.shield(task)) is None:
            self._known.pop(key, None)
        return model or Model()


async def _show(session: aiohttp.ClientSession, upstream: Upstream, name: str) -> Model | None:
    """None if the next request should ask again."""
    try:
        async with (
            asyncio.timeout(LOOK_UP_SECONDS),
            upstream.post(session, "/api/show", dump({"model": name})) as reply,
        ):
            return Model.from_show(name, load_object(await reply.read())) if reply.status == 200 else None
    except TimeoutError:
        return Model()  # remembered, so that not every request waits
    except (aiohttp.ClientError, OSError, ValueError, TypeError, AttributeError):
        return None
