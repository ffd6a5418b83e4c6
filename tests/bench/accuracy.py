"""Right calls on a real model, direct and through toolfix. Stop it at any time: a new run resumes."""

import argparse
import json
from collections import Counter
from contextlib import ExitStack
from itertools import product
from math import sqrt

import httpx
import jsonschema
from rich.console import Console
from rich.progress import track
from rich.table import Table

from tests.bench.questions import BFCL_FILES, questions
from tests.bench.recorder import add_arguments, recorder
from tests.support.proxy import mitmdump
from tests.support.real_ollama import real_ollama

ARMS = ["tagged:direct", "tagged:json", "tagged:auto", "tagged:always", "plain:direct", "plain:auto"]
KINDS = [*BFCL_FILES, "follow-up"]
OPTIONS = {"temperature": 0, "seed": 7, "num_predict": 320}


def wilson(hits, total, z=1.96):
    centre, spread = hits + z * z / 2, z * sqrt(hits * (total - hits) / total + z * z / 4)
    return f"{(centre - spread) / (total + z * z):.0%}–{(centre + spread) / (total + z * z):.0%}"


def is_valid(call, tools):
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}
    return jsonschema.Draft7Validator(schemas.get(call["name"], False)).is_valid(call["arguments"])


def ask(url, arm, question, upstream):
    model, before = arm.partition(":")[0], upstream.generations
    body = {"model": f"{model}-1.7B", "messages": question.messages, "tools": question.tools}
    request = {**body, "stream": False, "options": OPTIONS}
    reply = httpx.post(f"{url}/api/chat", json=request, timeout=None)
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
    return {"arm": arm, "kind": question.kind, **body, "reply": message, "outcome": outcome}


def run(arms, asked, upstream, log):
    results = {arm: Counter() for arm in arms}
    with ExitStack() as stack:
        servers = {"direct": upstream}
        for mode in {arm.partition(":")[2] for arm in arms} - servers.keys():
            servers[mode] = stack.enter_context(mitmdump(upstream.url, toolfix_format=mode))
        # Arm by arm for each question, so that Ollama reads a prompt that two arms share only once.
        for question, arm in track(list(product(asked, arms)), "Asking"):
            row = ask(servers[arm.partition(":")[2]].url, arm, question, upstream)
            results[arm].update({name: int(value) for name, value in row["outcome"].items()})
            if log:
                print(json.dumps(row), file=log, flush=True)
    return results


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
    add_arguments(parser)
    args = parser.parse_args()
    asked = list(questions(args.split))
    with real_ollama("tagged-1.7B") as ollama, recorder(ollama, args.threads) as upstream:
        report(run(args.arms, asked, upstream, args.log), asked)


if __name__ == "__main__":
    main()
