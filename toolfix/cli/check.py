"""`toolfix check`: how a model does with tools, direct and through toolfix."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import aiohttp
from rich.console import Console
from rich.progress import track
from rich.table import Table
from yarl import URL

from toolfix.cli.errors import UserError
from toolfix.cli.probes import PROBES, Probe
from toolfix.context.cut_prompts import ADVICE
from toolfix.core.model import Model
from toolfix.dialects.chat import read_calls
from toolfix.printable import printable
from toolfix.proxy.running import find_loaded
from toolfix.proxy.upstream import new_session
from toolfix.recover.scanner import recover_calls
from toolfix.wire_json import Json, load_object

AGENT_CONTEXT = 32768
DIRECT, DEFAULT, ALWAYS = "direct", "through toolfix", "toolfix_format=always"


@dataclass(frozen=True, slots=True)
class Outcome:
    problem: str | None
    leaked_as: str | None = None


@asynccontextmanager
async def _own_proxy(upstream: URL, settings: list[str]) -> AsyncIterator[URL]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [
        "-m",
        "toolfix",
        f"--upstream={upstream}",
        f"--listen={port}",
        *(f"--set={s}" for s in settings),
    ]
    process = await asyncio.create_subprocess_exec(
        sys.executable, *command, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.STDOUT
    )
    try:
        assert process.stdout
        try:
            await process.stdout.readuntil(b"Point clients at")
        except asyncio.IncompleteReadError as ended:
            raise UserError(f"the proxy did not start:\n{ended.partial.decode(errors='replace')}") from None
        yield URL.build(scheme="http", host="127.0.0.1", port=port)
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()


async def _call(session: aiohttp.ClientSession, url: URL, body: Json | None = None) -> Json:
    try:
        async with session.request("POST" if body else "GET", url, json=body) as reply:
            return load_object(await reply.read())
    except (aiohttp.ClientError, ValueError) as error:
        raise UserError(
            f"Ollama does not answer at {url.origin()} ({error}). Is `ollama serve` running?"
        ) from None


async def _ask(session: aiohttp.ClientSession, base: URL, model: str, probe: Probe) -> Outcome:
    body = {
        "model": model,
        "messages": probe.messages,
        "tools": probe.tools,
        "tool_choice": probe.tool_choice,
    }
    options = {"temperature": 0, "num_predict": 1024}
    reply = await _call(session, base / "api/chat", body | {"stream": False, "options": options})
    if error := reply.get("error"):
        return Outcome("refuses tools" if "does not support tools" in error else f"error: {error[:60]}")
    message = reply.get("message") or {}
    text, calls = message.get("content") or "", list(read_calls(message))
    if not calls and (leaked := recover_calls(text, probe.tools).calls):
        return Outcome("call written as text", leaked[0].format)
    return Outcome(probe.problem(text, calls))


def _print_report(
    model: str, results: dict[str, list[Outcome]], loaded: int | None, most: int | None
) -> None:
    table = Table("probe", *results)
    for probe, row in zip(PROBES, zip(*results.values(), strict=True), strict=True):
        table.add_row(probe.title, *(printable(outcome.problem or "ok") for outcome in row))
    scores = {way: sum(not outcome.problem for outcome in outcomes) for way, outcomes in results.items()}
    table.add_section()
    table.add_row("right", *(f"{score} of {len(PROBES)}" for score in scores.values()))
    leaks = sorted({outcome.leaked_as for outcome in results[DIRECT] if outcome.leaked_as})
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(printable(model), table)
    console.print(f"Leaks calls as: {', '.join(leaks) or 'no leak seen'}")
    console.print(f"Context length: {loaded or 'unknown'} as loaded, {most or 'unknown'} at most")
    suits_always = scores.get(ALWAYS, 0) > scores[DEFAULT]
    console.print(f"Options: {f'--set {ALWAYS}' if suits_always else 'keep them as they are'}")
    if loaded and loaded < min(AGENT_CONTEXT, most or AGENT_CONTEXT):
        console.print(
            f"Agents need more context than that. toolfix raises it where it may; otherwise {ADVICE}."
        )


async def check(model: str, upstream: URL, settings: list[str]) -> None:
    async with new_session() as session, AsyncExitStack() as proxies:
        shown = await _call(session, upstream / "api/show", {"model": model})
        if error := shown.get("error"):
            raise UserError(f"Ollama says: {error}. `ollama list` shows the models that it has.")
        ways = {DIRECT: upstream, DEFAULT: await proxies.enter_async_context(_own_proxy(upstream, settings))}
        described = Model.from_show(model, shown)
        has_choice = described.obeys_format and not described.lacks_tools
        if has_choice and not any(setting.startswith("toolfix_format") for setting in settings):
            ways[ALWAYS] = await proxies.enter_async_context(_own_proxy(upstream, [*settings, ALWAYS]))
        results: dict[str, list[Outcome]] = {way: [] for way in ways}
        runs = [(way, probe) for way in ways for probe in PROBES]
        for way, probe in track(runs, "Probing", console=Console(stderr=True), transient=True):
            results[way].append(await _ask(session, ways[way], model, probe))
        loaded = await find_loaded(lambda route, body: _call(session, upstream / route[1:], body), model)
    _print_report(model, results, loaded.context, described.largest_context)
