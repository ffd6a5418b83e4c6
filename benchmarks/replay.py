"""What toolfix does to recorded turns. Each assistant turn goes through the exchange with its history."""

import argparse
import json
import lzma
from collections import Counter, defaultdict
from pathlib import Path

from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from benchmarks.recordings import public_runs
from tests.support.client import read_reply
from tests.support.offline import OfflineDriver
from tests.support.wire import COMPLETIONS, Reply, render
from toolfix.core.printable import printable
from toolfix.core.tool import function_tools
from toolfix.exchange.events import Data, End, Head, Phase

UNCHANGED, MENDED, ASKED_TWICE, TRIMMED = "unchanged", "mended", "asked twice", "trimmed"


def conversations(path):
    with (lzma.open if path.suffix.lower() == ".xz" else open)(path, "rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                recorded = json.loads(line)
                model, tools, messages = recorded["model"], recorded["tools"], list(recorded["messages"])
                function_tools(tools)
            except (ValueError, KeyError, TypeError) as error:
                raise ValueError(
                    f"line {number} is no object with model, tools and messages: {error}"
                ) from None
            yield f"{path.name}:{number}", model, tools, messages


def as_reply(turn):
    content = turn.get("content") or ""
    text = content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
    functions = [call["function"] for call in turn.get("tool_calls") or ()]
    calls = [(function["name"], as_object(function.get("arguments"))) for function in functions]
    return Reply(text, turn.get("reasoning") or turn.get("reasoning_content") or "", calls, token_size=32)


def as_object(arguments):
    try:
        return json.loads(arguments or "{}") if isinstance(arguments, str | None) else arguments
    except ValueError:
        return arguments


def replay(model, tools, history, turn):
    """Returns the outcome and its reason. The stream has no token counts, as the recordings have none."""
    body, reply = {"model": model, "tools": tools, "messages": history, "stream": True}, as_reply(turn)
    driver = OfflineDriver(COMPLETIONS, body)
    asked = driver.next_turn()
    records = render(asked.draft.dialect.path, reply, json.loads(asked.body))[2]
    driver.tell(Head(200), *map(Data, records), End())
    notices = driver.report.notices
    if bug := next((notice.bug for notice in notices if notice.bug), None):
        raise bug
    if driver.exchange.phase is not Phase.DONE:
        return ASKED_TWICE, next(notice.label for notice in notices if notice.kind == "retried")
    if trimmed := [notice.label for notice in notices if notice.kind == "trimmed"]:
        return TRIMMED, trimmed[0]
    if mends := [notice for notice in notices if notice.kind in ("recovered", "repaired")]:
        return MENDED, ", ".join(mends[0].repairs) or "from text"
    # The client's bytes decide, so that a change which toolfix does not report still shows.
    got = read_reply(COMPLETIONS, True, driver.status, b"".join(driver.output))
    is_same = (got.text, got.thinking, got.calls) == (reply.text, reply.thinking, reply.calls)
    return (UNCHANGED, "") if is_same else (MENDED, "not reported")


def count(runs, log):
    counts = defaultdict(Counter)
    for place, model, tools, messages in track(runs, "Replaying"):
        for at, turn in enumerate(messages):
            if turn.get("role", "").lower() == "assistant":
                outcome, reason = replay(model, tools, messages[:at], turn)
                counts[model][outcome, reason] += 1
                if log and outcome != UNCHANGED:
                    print(json.dumps([place, at, model, outcome, reason, turn]), file=log)
    return counts


def report(counts):
    outcomes = UNCHANGED, MENDED, ASKED_TWICE, TRIMMED
    table = Table("model", "turns", *outcomes)
    for model, found in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        cells = (
            "\n".join(f"{n} {reason}" for (kind, reason), n in found.most_common() if kind == outcome) or "0"
            for outcome in outcomes
        )
        table.add_row(Text(printable(model)), str(found.total()), *cells)
    Console(width=150).print(table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="runs of your own, as JSON lines or their xz")
    parser.add_argument("--log", type=argparse.FileType("w"), help="write each touched turn here")
    args, runs = parser.parse_args(), []
    for path in args.files:
        try:
            runs += conversations(path)
        except (OSError, ValueError, EOFError, lzma.LZMAError) as error:
            parser.error(f"{path}: {error}")
    report(count(runs if args.files else list(public_runs()), args.log))


if __name__ == "__main__":
    main()
