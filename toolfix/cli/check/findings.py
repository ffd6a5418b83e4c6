"""Prints what the check found."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table

from toolfix.cli.check.probes import PROBES
from toolfix.cli.check.remedies import DIRECT, Results, best, model_setting
from toolfix.core.printable import one_line, printable
from toolfix.request.context.cut_prompts import ADVICE

AGENT_CONTEXT = 32768
LONGEST_QUOTE = 200


@dataclass(frozen=True, slots=True)
class Context:
    loaded: int | None
    most: int | None = None
    can_be_raised: bool = True


def print_report(model: str, results: Results, context: Context) -> None:
    Console(markup=False, highlight=False, emoji=False).print(printable(model), _table(results))
    for line in (*_wrong_replies(results), *_facts(results, context), *_advice(model, results)):
        print(printable(line))


def _table(results: Results) -> Table:
    table = Table("probe", *results)
    for probe, *outcomes in zip(PROBES, *results.values(), strict=True):
        table.add_row(probe.title, *(outcome.problem or "ok" for outcome in outcomes))
    scores = (sum(not outcome.problem for outcome in outcomes) for outcomes in results.values())
    table.add_section()
    table.add_row("right", *(f"{score} of {len(PROBES)}" for score in scores))
    return table


def _wrong_replies(results: Results) -> Iterator[str]:
    for index, probe in enumerate(PROBES):
        ways_by_reply = defaultdict(list)
        for way, outcomes in results.items():
            if got := one_line(outcomes[index].got, LONGEST_QUOTE):
                ways_by_reply[got].append(way)
        for got, ways in ways_by_reply.items():
            yield f"{probe.title} ({', '.join(ways)}) gave:"
            yield f"    {got}"


def _facts(results: Results, context: Context) -> Iterator[str]:
    loaded, most = context.loaded, context.most
    leaks = sorted({outcome.leaked_as for outcome in results[DIRECT] if outcome.leaked_as})
    yield ""
    yield f"Leaks calls as: {', '.join(leaks) or 'no leak seen'}"
    yield f"Context length: {loaded or 'unknown'} as loaded, {most or 'unknown'} at most"
    if loaded and loaded < min(AGENT_CONTEXT, most or AGENT_CONTEXT):
        on_ollama = f"toolfix raises it where it may; otherwise {ADVICE}."
        remedy = on_ollama if context.can_be_raised else "Start the server with a larger one."
        yield f"Agents need more context than that. {remedy}"


def _advice(model: str, results: Results) -> Iterator[str]:
    if remedy := best(results):
        yield f"Options: --set {shlex.quote(model_setting(model, remedy))}"
    else:
        yield "Options: keep them as they are"
