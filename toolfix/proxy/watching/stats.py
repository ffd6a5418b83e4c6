"""A tally for each model since the start, as JSON and as a table."""

import io
from collections.abc import Callable, Iterator
from dataclasses import asdict

from cachetools import LRUCache
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from toolfix.core.model import full_name
from toolfix.core.printable import printable
from toolfix.core.wire_json import Json
from toolfix.proxy.watching.metrics import MAX_MODELS
from toolfix.record.tally import Tally

LOG_WIDTH = 200
RUN_HEADER = "Toolfix-Run"  # names the `toolfix run` that a request belongs to
MAX_RUNS = 100
_OTHER = "other"

type _Tallies = dict[str, tuple[str, Tally]]  # by a model's full name, with its name as first written


class Stats:
    """It also keeps the share of each `toolfix run` that uses this proxy."""

    def __init__(self) -> None:
        self._all: _Tallies = {}
        self._runs: LRUCache[str, _Tallies] = LRUCache(MAX_RUNS)

    def add(self, model: str, tally: Tally, run: str | None = None) -> None:
        for tallies in map(self._of, {None, run or None}):
            name = model if full_name(model) in tallies or len(tallies) < MAX_MODELS else _OTHER
            tallies.setdefault(full_name(name), (name, Tally()))[1].add(tally)

    def rows(self, run: str | None = None) -> list[Json]:
        return [{"model": model, **asdict(tally)} for model, tally in self._of(run).values()]

    def _of(self, run: str | None) -> _Tallies:
        return self._runs.setdefault(run[:64], {}) if run else self._all


def _second_tries(row: Json) -> str:
    return f"{row['second_tries_helped']} of {row['second_tries']}" if row["second_tries"] else "-"


# The titles leave room for a model's name in 80 columns.
_COLUMNS: tuple[tuple[str, Callable[[Json], object]], ...] = (
    ("requests", lambda row: row["requests"]),
    ("fine\ncalls", lambda row: row["fine_calls"]),
    ("saved\ncalls", lambda row: sum(row["saved_calls"].values())),
    ("other\ncalls", lambda row: row["other_calls"]),
    ("retries\nhelped", _second_tries),
    ("time\nadded", lambda row: f"{row['seconds_added']:.1f} s"),
    ("context\nraised", lambda row: row["context_raised_to"] or "-"),
    ("failed", lambda row: row["failures"]),
)
_BREAKDOWNS = {"Saved": "saved_calls", "Trimmed": "trimmed_replies"}


def _name(row: Json) -> str:
    return printable(row["model"]) or "(unnamed)"  # llama-server needs no model's name


def _breakdowns(row: Json) -> Iterator[str]:
    for title, key in _BREAKDOWNS.items():
        if counts := row[key]:
            kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items())
            yield printable(f"{title} for {_name(row)}: {kinds}")
    for warning, count in row["warnings"].items():
        yield printable(f"Warning for {_name(row)} ({count} request{'' if count == 1 else 's'}): {warning}")


def table(rows: list[Json], width: int = LOG_WIDTH) -> str:
    figures = (Column(title, justify="right", no_wrap=True) for title, _ in _COLUMNS)
    grid = Table(Column("model", overflow="fold"), *figures, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(Text(_name(row)), *(Text(str(cell(row))) for _, cell in _COLUMNS))
    Console(file=(drawn := io.StringIO()), width=width, color_system=None).print(grid)
    lines = [line.rstrip() for line in drawn.getvalue().splitlines()]
    return "\n".join([*lines, *(line for row in rows for line in _breakdowns(row))])
