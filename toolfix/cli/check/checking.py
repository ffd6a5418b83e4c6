"""Asks every probe in each way: direct, through toolfix, and with the remedies that could help."""

from functools import partial

import aiohttp
from rich.console import Console
from rich.progress import track
from yarl import URL

from toolfix.cli.check.asking import ERROR, Outcome, ask
from toolfix.cli.check.findings import print_report
from toolfix.cli.check.own_proxy import own_proxy
from toolfix.cli.check.probes import PROBES
from toolfix.cli.check.remedies import DIRECT, THROUGH, Results, model_setting, worth_trying
from toolfix.cli.errors import UserError
from toolfix.core.model import Model
from toolfix.core.wire_json import Json, load_object
from toolfix.dialects.common import error_text
from toolfix.proxy.running import find_loaded
from toolfix.proxy.upstream import new_session


async def _call(session: aiohttp.ClientSession, base: URL, route: str, body: Json | None) -> Json:
    try:
        async with session.request("POST" if body else "GET", base / route[1:], json=body) as reply:
            return load_object(await reply.read())
    except aiohttp.ClientError as error:
        raise UserError(f"Ollama does not answer at {base} ({error}). Is `ollama serve` running?") from None
    except ValueError:
        raise _not_ollama(base, f"{route} answers {reply.status} without JSON") from None


def _not_ollama(upstream: URL, sign: str) -> UserError:
    return UserError(f"`check` needs Ollama, and {upstream} is not it: {sign}. Check --upstream.")


async def _describe(session: aiohttp.ClientSession, upstream: URL, model: str) -> Model:
    shown = await _call(session, upstream, "/api/show", {"model": model})
    if not (error := error_text(shown)):
        return Model.from_show(model, shown)
    if "version" not in await _call(session, upstream, "/api/version", None):
        raise _not_ollama(upstream, f"/api/show answers {error!r}")
    raise UserError(f"Ollama says: {error}. `ollama list` shows the models that it has.")


async def check(model: str, upstream: URL, settings: list[str]) -> None:
    async with new_session() as session:

        async def probed(way: str, base: URL) -> list[Outcome]:
            chat, errors = partial(_call, session, base, "/api/chat"), Console(stderr=True)
            probes = track(
                PROBES, f"Asking {way}", console=errors, transient=True, disable=not errors.is_terminal
            )
            return [await ask(chat, model, probe) for probe in probes]

        described = await _describe(session, upstream, model)
        # The proxy starts first, so that a bad option shows before the model is asked.
        async with own_proxy(upstream, settings) as proxy:
            results: Results = {DIRECT: await probed(DIRECT, upstream), THROUGH: await probed(THROUGH, proxy)}
        if all((outcome.problem or "").endswith(ERROR) for outcome in results[THROUGH]):
            raise UserError(f"{model} gave no reply. Ollama says: {results[THROUGH][0].got}")
        for remedy in worth_trying(described, results, settings):
            async with own_proxy(upstream, [*settings, model_setting(model, remedy)]) as proxy:
                results[remedy] = await probed(f"with {remedy}", proxy)
        loaded = await find_loaded(partial(_call, session, upstream), model)
    print_report(model, results, loaded.context, described.largest_context)
