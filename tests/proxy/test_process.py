import asyncio
import json
import subprocess
from contextlib import contextmanager

import aiohttp
import pytest

from tests.support.cases import LEAK, OSLO, TAGGED
from tests.support.client import HTTP, ask, read_reply, request_for
from tests.support.proxy import BIN, free_port, is_listening, mitmdump, wait_for
from tests.support.wire import CHAT, ROUTES, Reply


@contextmanager
def toolfix(ollama, tmp_path, before=()):
    port = free_port()
    command = [
        *before,
        BIN / "toolfix",
        f"--listen={port}",
        f"--upstream={ollama.url}",
        f"--set=confdir={tmp_path}",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            wait_for(lambda: is_listening(port))
            yield process, f"http://127.0.0.1:{port}"
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()


@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "unread"])
def test_nobody_has_to_read_the_log(ollama, tmp_path, is_closed):
    ollama.respond = lambda seen: Reply(LEAK * 8, token_size=9999)
    ollama.models["m" * 100] = ollama.models["tagged"]
    with toolfix(ollama, tmp_path) as (process, url):
        if is_closed:
            process.stdout.close()
        # Each request logs more than a kilobyte, and a pipe holds 64.
        assert all(ask(url, CHAT, model="m" * 100).calls == [OSLO] * 8 for _ in range(80))


def test_many_streams_under_a_low_limit_of_open_files(ollama, tmp_path):
    reply = Reply(LEAK, stops_at=0)
    ollama.respond = lambda seen: reply

    async def one(session, url):
        async with session.post(url + CHAT, json=request_for(CHAT)) as answer:
            return read_reply(CHAT, True, answer.status, await answer.read()).calls

    async def many(url):
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            pending = asyncio.gather(*(one(session, url) for _ in range(100)))
            await asyncio.to_thread(wait_for, lambda: ollama.generating == 100)
            reply.resume.set()
            return await pending

    with toolfix(ollama, tmp_path, ["sh", "-c", 'ulimit -Sn 256 && exec "$@"', "sh"]) as (_, url):
        assert asyncio.run(many(url)) == [[OSLO]] * 100


def test_sigterm_releases_held_text_and_ends_in_an_error(ollama):
    text = f"So {TAGGED[:40]}"
    ollama.respond = lambda seen: Reply(text, token_size=99, ends="hang")
    with mitmdump(ollama.url) as proxy:
        streams = {}
        for route in ROUTES:
            request = HTTP.build_request("POST", proxy.url + route, content=json.dumps(request_for(route)))
            chunks, received = HTTP.send(request, stream=True).iter_raw(), b""
            while b"So " not in received:
                received += next(chunks)
            streams[route] = received, chunks
        proxy.process.terminate()
        for route, (received, chunks) in streams.items():
            got = read_reply(route, True, 200, received + b"".join(chunks))
            assert (got.text, got.error) == (text, "toolfix is stopping")
        assert (proxy.process.wait(30), "Traceback" in proxy.log) == (0, False)
