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
from toolfix.proxy.metrics import MAX_MODELS
from toolfix.record.tally import Tally

LOG_WIDTH = 200
RUN_HEADER = "Toolfix-Run"  # names the `toolfix run` that a request belongs to
MAX_RUNS = 100
_OTHER = "other"


class Stats:
    def __init__(self) -> None:
        self._tallies: dict[str, tuple[str, Tally]] = {}  # by full name, with the name as first written

    def add(self, model: str, tally: Tally) -> None:
        key = full_name(model)
        if key not in self._tallies and len(self._tallies) >= MAX_MODELS:
            key = model = _OTHER
        self._tallies.setdefault(key, (model, Tally()))[1].add(tally)

    def rows(self) -> list[Json]:
        return [{"model": model, **asdict(tally)} for model, tally in self._tallies.values()]


class RunStats:
    """The share of each `toolfix run` that uses this proxy."""

    def __init__(self) -> None:
        self._runs: LRUCache[str, Stats] = LRUCache(MAX_RUNS)

    def of(self, run: str) -> Stats:
        return self._runs.setdefault(run[:64], Stats())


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
    for warning, count in row.get("warnings", {}).items():  # a running toolfix may be older than the command
        yield printable(
            f"Warning for {_name(row)} ({count} {'request' if count == 1 else 'requests'}): {warning}"
        )


def table(rows: list[Json], width: int = LOG_WIDTH) -> str:
    figures = (Column(title, justify="right", no_wrap=True) for title, _ in _COLUMNS)
    grid = Table(Column("model", overflow="fold"), *figures, box=None, pad_edge=False)
    for row in rows:
        grid.add_row(Text(_name(row)), *(Text(str(cell(row))) for _, cell in _COLUMNS))
    Console(file=(drawn := io.StringIO()), width=width, color_system=None).print(grid)
    lines = [line.rstrip() for line in drawn.getvalue().splitlines()]
    return "\n".join([*lines, *(line for row in rows for line in _breakdowns(row))])
