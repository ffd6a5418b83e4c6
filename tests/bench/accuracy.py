"""Right calls on a real model, direct and through toolfix. Stop it at any time: a new run resumes."""

import argparse
import json
from collections import Counter
from contextlib import nullcontext
from math import sqrt

import httpx
import jsonschema
from rich.console import Console
from rich.progress import track
from rich.table import Table

from tests.bench.questions import BFCL_FILES, questions
from tests.bench.recorder import recorder
from tests.support.proxy import mitmdump
from tests.support.real_ollama import real_ollama

ARMS = ["tagged:direct", "tagged:auto", "tagged:lazy", "tagged:json", "plain:direct", "plain:auto"]
KINDS = [*BFCL_FILES, "follow-up"]
OPTIONS = {"temperature": 0, "seed": 7, "num_predict": 320}


def wilson(hits, total, z=1.96):
    centre, spread = hits + z * z / 2, z * sqrt(hits * (total - hits) / total + z * z / 4)
    return f"{(centre - spread) / (total + z * z):.0%}–{(centre + spread) / (total + z * z):.0%}"


def is_valid(call, tools):
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}
    return jsonschema.Draft7Validator(schemas.get(call["name"], False)).is_valid(call["arguments"])


def run_arm(arm, asked, upstream, log):
    model, mode = arm.split(":")
    counts = Counter()
    with nullcontext(upstream) if mode == "direct" else mitmdump(upstream.url, toolfix_format=mode) as server:
        for question in track(asked, description=arm):
            body = {"model": f"{model}-1.7B", "messages": question.messages, "tools": question.tools}
            before = upstream.generations
            reply = httpx.post(
                f"{server.url}/api/chat", json={**body, "stream": False, "options": OPTIONS}, timeout=None
            )
            message = reply.json().get("message", {})
            text = message.get("content", "")
            calls = [call["function"] for call in message.get("tool_calls", [])]
            right = question.is_right(text, calls)
            outcome = {
                "right": right,
                question.kind: right,
                "right, several tools": right and len(question.tools) > 1,
                "false calls": question.has_false_call(calls),
                "empty replies": reply.is_success and not text.strip() and not calls,
                "errors": reply.is_error,
                "calls": len(calls),
                "schema-valid calls": sum(is_valid(call, question.tools) for call in calls),
                "generations": upstream.generations - before,
            }
            counts.update({name: int(value) for name, value in outcome.items()})
            if log:
                row = {"arm": arm, "kind": question.kind, **body, "reply": message, "outcome": outcome}
                print(json.dumps(row), file=log, flush=True)
    return counts


def report(results, asked):
    totals = Counter(question.kind for question in asked)
    totals["right, several tools"] = sum(len(question.tools) > 1 for question in asked)
    table = Table(f"{len(asked)} questions", *results)
    for name in ("right", "false calls"):
        table.add_row(name, *(f"{c[name]} ({wilson(c[name], len(asked))})" for c in results.values()))
    for name in (*KINDS, "right, several tools"):
        table.add_row(f"{name}, of {totals[name]}", *(str(c[name]) for c in results.values()))
    for name in ("empty replies", "errors", "calls", "schema-valid calls", "generations"):
        table.add_row(name, *(str(c[name]) for c in results.values()))
    Console(width=150).print(table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["tune", "report"], default="report")
    parser.add_argument("--arms", nargs="+", default=ARMS, metavar="MODEL:MODE")
    parser.add_argument("--log", type=argparse.FileType("w"), help="write each reply here, as JSON lines")
    args = parser.parse_args()
    asked = list(questions(args.split))
    with real_ollama() as ollama, recorder(ollama) as upstream:
        report({arm: run_arm(arm, asked, upstream, args.log) for arm in args.arms}, asked)


if __name__ == "__main__":
    main()
