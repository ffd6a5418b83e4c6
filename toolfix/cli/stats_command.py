"""`toolfix stats`: what a running proxy has done for each model."""

import json
import os
from typing import TextIO

from yarl import URL

from toolfix.cli import UserError
from toolfix.cli.fetching import NO_ANSWER, fetch
from toolfix.core.wire_json import Json
from toolfix.proxy.own_routes import STATS
from toolfix.proxy.watching.stats import LOG_WIDTH, table

ANSWER_SECONDS = 10


def summary(rows: list[Json], output: TextIO) -> str:
    if not rows:
        return "No chat request has come through toolfix."
    columns = os.get_terminal_size(output.fileno()).columns if output.isatty() else 0
    return table(rows, columns or LOG_WIDTH)


async def rows_of(proxy: URL) -> list[Json]:
    try:
        status, answer = await fetch(proxy.with_path(STATS), seconds=ANSWER_SECONDS)
    except NO_ANSWER:
        remedy = "Start it, or name its address with --listen."
        raise UserError(f"no toolfix answers at {proxy}. {remedy}") from None
    if status == 403:
        raise UserError(f"{proxy} refuses this host name. Give --listen its IP address.")
    if not isinstance(rows := answer.get("models"), list):
        raise UserError(f"what runs at {proxy} is not toolfix. Name toolfix's address with --listen.")
    return rows


async def print_stats(proxy: URL, output: TextIO, *, as_json: bool) -> None:
    rows = await rows_of(proxy)
    print(json.dumps({"models": rows}, indent=2) if as_json else summary(rows, output), file=output)
