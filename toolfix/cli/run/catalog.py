"""The server's models. It asks through the proxy, so that the key and the TLS options apply."""

import asyncio
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlencode

from yarl import URL

from toolfix.cli import UserError
from toolfix.cli.context_size import UNKNOWN_SHAPE, depends_on_default, size_on_ollama, size_on_other_server
from toolfix.cli.fetching import NO_ANSWER, fetch
from toolfix.core.model import Model
from toolfix.core.printable import printable
from toolfix.core.wire_json import Json
from toolfix.dialects.common import error_text
from toolfix.proxy.own_routes import CONTEXT
from toolfix.proxy.server.lookups import find_loaded

ANSWER_SECONDS = 30
LOAD_SECONDS = 600
AT_A_TIME = 4
_NO_SUCH_MODEL = re.compile(r"model .*not found")


@dataclass(frozen=True, slots=True)
class Described:
    """The defaults stand for a model of a server that describes none."""

    name: str
    sees: bool = False
    thinks: bool = False
    is_cloud: bool = False
    context: int | None = None  # the size that it will really get


class Catalog:
    def __init__(self, proxy: URL) -> None:
        self._proxy = proxy
        self._answers: dict[tuple[str, str | None], Json] = {}
        self._turn = asyncio.Semaphore(AT_A_TIME)
        self._default: int | None = None  # Ollama gives a model at least this context, once that is known

    async def chat_models(self) -> list[str]:
        listing = await self._ask("/v1/models")  # which other servers have too
        names = []
        with suppress(*UNKNOWN_SHAPE):
            names = [str(model["id"]) for model in listing["data"]]
        shown = await asyncio.gather(*(self._look_up("/api/show", name) for name in names))
        return [name for name, facts in zip(names, shown, strict=True) if _can_chat(name, facts)]

    async def chosen(self, name: str) -> Described:
        """The model that the agent starts with, which may be loaded for this."""
        shown = self._answers["/api/show", name] = await self._ask("/api/show", {"model": name})
        if _NO_SUCH_MODEL.match(error_text(shown) or ""):  # another server would only lack the route
            raise UserError(f"Ollama has no model {name!r}. `ollama list` shows those that it has.")
        allowed = await self._allowed(name)
        with suppress(UserError, *UNKNOWN_SHAPE):  # the agent's first request will say what is wrong
            if depends_on_default(Model.from_show(name, shown), allowed):
                self._default = await self._ollamas_default(name, allowed)
        return await self.described(name)

    async def described(self, name: str) -> Described:
        shown = await self._look_up("/api/show", name)
        with suppress(*UNKNOWN_SHAPE):
            model, capabilities = Model.from_show(name, shown), shown.get("capabilities") or []
            if capabilities or model.largest_context:
                context = size_on_ollama(model, await self._allowed(name), self._default)
                sees, thinks = "vision" in capabilities, "thinking" in capabilities
                return Described(name, sees, thinks, model.is_cloud, context)
        return Described(name, context=await size_on_other_server(self._look_up, name))

    async def _allowed(self, name: str) -> int:
        answer = await self._ask(f"{CONTEXT}?{urlencode({'model': name}, errors='replace')}")
        if "toolfix_context" not in answer:
            raise UserError("the running toolfix is older than this command. Restart it.")
        return int(answer["toolfix_context"])

    async def _ollamas_default(self, name: str, allowed: int) -> int | None:
        """Ollama shows its default only in a model that it has loaded."""
        loaded = (await find_loaded(self._ask, name)).context
        # toolfix may have raised it to this size, and a load would undo that. A larger one may be a client's.
        if loaded and loaded <= allowed:
            return None
        if sys.stderr.isatty():
            print(f"toolfix: loading {printable(name)} to learn its context size", file=sys.stderr)
        await self._ask("/api/generate", {"model": name}, LOAD_SECONDS)
        return (await find_loaded(self._ask, name)).context

    async def _look_up(self, route: str, model: str | None = None) -> Json:
        """For what a server need not tell."""
        if (route, model) not in self._answers:
            answer: Json = {}
            with suppress(UserError):
                async with self._turn:
                    answer = await self._ask(route, {"model": model} if model else None)
            self._answers[route, model] = answer
        return self._answers[route, model]

    async def _ask(self, route: str, body: Json | None = None, seconds: int = ANSWER_SECONDS) -> Json:
        url = self._proxy.join(URL(route))
        try:
            status, answer = await fetch(url, body, seconds=seconds)
        except NO_ANSWER:
            raise UserError(f"the upstream gave no answer to {url.path}. Check --upstream.") from None
        error = error_text(answer) or ""
        if status in (401, 403):
            remedy = "If it wants a key, give a valid one with --key-from."
            raise UserError(f"the upstream refuses access ({error or HTTPStatus(status).phrase}). {remedy}")
        if status == 502:
            raise UserError(error or "the upstream cannot be reached; --log FILE would say why")
        return answer


def _can_chat(name: str, shown: Json) -> bool:
    """Other servers list no capabilities, so there the name has to tell."""
    if isinstance(capabilities := shown.get("capabilities"), list) and capabilities:
        return "completion" in capabilities
    return "embed" not in name.lower()
