"""Chooses an agent's model. It asks through the proxy, so that the key and the TLS options apply."""

import sys
from contextlib import suppress
from dataclasses import dataclass

import aiohttp
from rich.console import Console
from rich.prompt import IntPrompt
from yarl import URL

from toolfix.cli.errors import UserError
from toolfix.core.model import Model
from toolfix.core.printable import printable
from toolfix.core.wire_json import Json, load_object
from toolfix.dialects.common import error_text

ANSWER_SECONDS = 30
_UNKNOWN_SHAPE = (TypeError, AttributeError, LookupError)


@dataclass(frozen=True, slots=True)
class Chosen:
    """The defaults stand for a model of a server that describes none."""

    name: str
    sees: bool = False
    thinks: bool = False
    is_cloud: bool = False
    largest_context: int | None = None


async def _ask(url: URL, body: Json | None = None) -> tuple[int, Json]:
    timeout, answer = aiohttp.ClientTimeout(ANSWER_SECONDS), {}
    try:
        async with aiohttp.request("POST" if body else "GET", url, json=body, timeout=timeout) as reply:
            with suppress(ValueError):
                answer = load_object(await reply.read())
    except (aiohttp.ClientError, TimeoutError):
        raise UserError(f"the upstream gave no answer to {url.path}. Check --upstream.") from None
    if reply.status in (401, 403):
        said = error_text(answer) or reply.reason
        raise UserError(
            f"the upstream refuses access ({said}). If it wants a key, give a valid one with --key-from."
        )
    if reply.status == 502:
        raise UserError(error_text(answer) or "the upstream cannot be reached; --log FILE would say why")
    return reply.status, answer


async def _names(proxy: URL) -> list[str]:
    _, listing = await _ask(proxy / "v1/models")  # which other servers have too
    with suppress(*_UNKNOWN_SHAPE):
        return [str(model["id"]) for model in listing["data"]]
    return []


async def choose(proxy: URL, agent: str) -> str:
    """For when the user has named none."""
    names = await _names(proxy)
    if len(names) == 1:
        return names[0]
    if names and sys.stdin.isatty() and sys.stderr.isatty():
        with suppress(EOFError):
            return _pick(names, agent)
    offer = f"These are there: {', '.join(names)}" if names else "None is listed; `ollama pull` gets one."
    raise UserError(f"choose a model: toolfix run --model NAME -- {agent}\n{offer}")


def _pick(names: list[str], agent: str) -> str:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    for number, name in enumerate(names, 1):
        console.print(f"{number:3}  {printable(name)}")
    numbers = [str(number) for number in range(1, len(names) + 1)]
    question = f"Which model for {agent}? (--model NAME skips this)"
    return names[IntPrompt.ask(question, console=console, choices=numbers, show_choices=False) - 1]


async def describe(proxy: URL, name: str) -> Chosen:
    status, shown = await _ask(proxy / "api/show", {"model": name})
    # Another server's 404 is about the route.
    if status == 404 and (error_text(shown) or "").startswith("model "):
        raise UserError(f"Ollama has no model {name!r}. `ollama list` shows those that it has.")
    with suppress(*_UNKNOWN_SHAPE):
        model, capabilities = Model.from_show(name, shown), shown.get("capabilities") or []
        sees, thinks = "vision" in capabilities, "thinking" in capabilities
        return Chosen(name, sees, thinks, model.is_cloud, model.largest_context)
    return Chosen(name)
