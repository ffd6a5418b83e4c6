"""Many concurrent requests of mixed routes and cases through a real mitmdump, on loopback."""

import argparse
import asyncio
import re
import time

import aiohttp
import psutil
from rich.progress import track

from tests.support.cases import CASES, assert_outcome
from tests.support.client import HTTP, read_reply, request_for
from tests.support.paths import ROOT
from tests.support.proxy import mitmdump, wait_for
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import ROUTES, Reply

# One case has another outcome on /v1/responses.
USABLE = [case for case in CASES if case["id"] != "repair-missing-brace-tagged"]


def respond(seen):
    """Each reply names its request in its thinking, so that crossed replies show."""
    number = int(re.search(rb"request (\d+)", seen.raw)[1])
    case = USABLE[number % len(USABLE)]
    if b'"const":"call"' in seen.raw:
        return Reply(status=500, error="no better")
    if b"If my request needs" in seen.raw:  # the question after a doubt, or after nothing but thinking
        calls = [tuple(call.values()) for call in case["calls"]] if needs_second_try(number) else []
        return Reply("" if calls else "OK", calls=calls)
    text = "" if needs_second_try(number) else case["text"]
    return Reply(text, f"I will run request {number}", reason=case["done_reason"], token_size=16, pause=0.001)


def needs_second_try(number):
    case = USABLE[number % len(USABLE)]
    return number % 11 == 0 and case["calls"] and not case["content"]


async def one_request(session, url, number):
    case, route, stream = USABLE[number % len(USABLE)], ROUTES[number // 3 % 4], number % 7 != 0
    body = request_for(route, case["tools"], stream=stream, prompt=f"request {number}")
    async with session.post(url + route, json=body) as reply:
        if number % 53 == 0:
            return  # a client that leaves
        got = read_reply(route, stream, reply.status, await reply.read())
    try:
        assert got.thinking == f"I will run request {number}"
        assert_outcome(case, got.text, got.calls)
    except AssertionError as wrong:
        wrong.add_note(f"request {number}, case {case['id']} on {route}: {got}")
        raise


async def run_batch(url, numbers, concurrency):
    pending = iter(numbers)

    async def worker(session):
        for number in pending:
            await one_request(session, url, number)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(worker(session) for _ in range(concurrency)))


def resources(proxy):
    process = psutil.Process(proxy.process.pid)
    wait_for(lambda: len(process.net_connections()) <= 2)  # the proxy's and the relay's listeners
    tasks = HTTP.get(f"{proxy.url}/tasks", headers={"Connection": "close"}).json()
    return {"MiB": process.memory_info().rss >> 20, "files": process.num_fds(), "tasks": tasks}


def run(requests, batches, concurrency=200):
    """Yields the proxy's resources after each batch, so that a long run that is stopped still has figures."""
    scripts = [ROOT / "benchmarks/task_counter.py", ROOT / "addon.py"]
    with scripted_ollama() as ollama, mitmdump(ollama.url, toolfix_format="lazy", scripts=scripts) as proxy:
        ollama.respond, size = respond, requests // batches
        for batch in track(range(batches), "Load"):
            asyncio.run(run_batch(proxy.url, range(batch * size, (batch + 1) * size), concurrency))
            ollama.seen.clear()
            yield resources(proxy)
        assert "Traceback" not in proxy.log


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=20_000)
    started = time.monotonic()
    for sample in run(parser.parse_args().requests, batches=10):
        print(sample, flush=True)
    print(f"every reply was right, in {time.monotonic() - started:.0f} s")
