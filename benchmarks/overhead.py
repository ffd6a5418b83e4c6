"""CPU a chunk, beside bare mitmproxy and the LiteLLM proxy. Run it on an idle machine."""

import argparse
import asyncio
import json
import ssl
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from statistics import median

import httpx
import psutil
from rich.console import Console
from rich.progress import track
from rich.table import Table

from tests.support.cases import TWO_TOOLS, answer_envelope
from tests.support.client import request_for
from tests.support.paths import CACHE, ROOT
from tests.support.proxy import free_port, mitmdump, serving
from tests.support.scripted_ollama import scripted_ollama
from tests.support.wire import COMPLETIONS, ROUTES, Reply

STREAMS, TOKENS, PAUSE = 20, 300, 0.02
SENTENCE = 'The cache keeps `entries[key]` for 30 s; see "Limits" if a < b.\n'
PROSE = (SENTENCE * TOKENS)[: TOKENS * 4]
BARE = "bare mitmproxy"
WATCHER = ROOT / "benchmarks/watching.py"
LITELLM = "litellm[proxy]==1.108.22"
KEY = "sk-only-for-this-benchmark-on-loopback"


def bare_mitmproxy(upstream):
    return mitmdump(upstream, scripts=[ROOT / "benchmarks/bare_streaming.py"])


@contextmanager
def litellm(upstream):
    folder, port = CACHE / "litellm", free_port()
    if not (folder / "bin/litellm").exists():
        subprocess.run(["uv", "venv", "-q", "--clear", folder], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--python", folder, LITELLM], check=True)
    model = {"model_name": "tagged", "litellm_params": {"model": "ollama_chat/tagged", "api_base": upstream}}
    env = {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_MODE": "PRODUCTION",
        "LITELLM_MASTER_KEY": KEY,
        "OLLAMA_API_BASE": upstream,
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as config:
        json.dump({"model_list": [model], "litellm_settings": {"telemetry": False}}, config)
        config.flush()
        command = [
            folder / "bin/litellm",
            "--config",
            config.name,
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ]
        with serving(command, port, env) as server:
            yield server


class OneProtocol(ssl.SSLContext):
    """httpx would offer HTTP/1.1 first, which mitmproxy then takes."""

    def set_alpn_protocols(self, offered):
        super().set_alpn_protocols(offered[-1:])


async def read_streams(url, body, protocol):
    async def read(client):
        reply = (
            await client.post(url if protocol == "http" else url.replace("http:", "https:"), json=body)
        ).raise_for_status()
        assert reply.content.count(b"\n") > TOKENS * 0.8
        assert (reply.http_version == "HTTP/2") == (protocol == "h2")

    tls = OneProtocol(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    headers = {"Authorization": f"Bearer {KEY}"}
    async with httpx.AsyncClient(headers=headers, http2=protocol == "h2", verify=tls, timeout=120) as client:
        await asyncio.gather(*(read(client) for _ in range(STREAMS)))


def microseconds_a_chunk(ollama, route, server, tools, protocol):
    reply = Reply(PROSE, pause=PAUSE)
    wrapped = Reply(answer_envelope(PROSE)[: len(PROSE) - 4] + '  "}', pause=PAUSE)
    ollama.respond = lambda seen: wrapped if b'"const":"call"' in seen.raw else reply
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    asyncio.run(read_streams(server.url + route, request_for(route, tools), protocol))
    return (sum(process.cpu_times()[:2]) - before) / (STREAMS * TOKENS) * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=ROUTES)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--litellm", action="store_true", help="compare the LiteLLM proxy too")
    args = parser.parse_args()
    with scripted_ollama() as ollama, ExitStack() as servers:
        fixing = servers.enter_context(mitmdump(ollama.url))
        always = servers.enter_context(mitmdump(ollama.url, toolfix_format="always"))
        watched = servers.enter_context(mitmdump(ollama.url, scripts=[ROOT / "addon.py", WATCHER]))
        bare = servers.enter_context(bare_mitmproxy(ollama.url))
        ways = {
            BARE: (bare, TWO_TOOLS, "http"),
            "toolfix, no tools": (fixing, (), "http"),
            "toolfix": (fixing, TWO_TOOLS, "http"),
            "toolfix, a constrained turn": (always, TWO_TOOLS, "http"),
            "the long way: another addon's stream function": (watched, TWO_TOOLS, "http"),
            "bare mitmproxy, TLS": (bare, TWO_TOOLS, "https"),
            "the long way: TLS": (fixing, TWO_TOOLS, "https"),
            "bare mitmproxy, HTTP/2": (bare, TWO_TOOLS, "h2"),
            "the long way: HTTP/2": (fixing, TWO_TOOLS, "h2"),
        }
        costs = {(way, route): [] for route in args.routes for way in ways}
        if args.litellm:
            ways["LiteLLM"] = (servers.enter_context(litellm(ollama.url)), TWO_TOOLS, "http")
            costs["LiteLLM", COMPLETIONS] = []
        for way, route in track([*costs] * args.rounds, "Streaming"):
            costs[way, route].append(microseconds_a_chunk(ollama, route, *ways[way]))
    table = Table("median µs of CPU a chunk (range), times bare", *args.routes)
    for way, (*_, protocol) in ways.items():
        cells, baseline = (
            [],
            next(name for name in ways if name.startswith(BARE) and ways[name][2] == protocol),
        )
        for route in args.routes:
            found = costs.get((way, route))
            ratio = found and median(
                cost / bare for cost, bare in zip(found, costs[baseline, route], strict=True)
            )
            cells.append(
                f"{median(found):.0f} ({min(found):.0f}–{max(found):.0f}), {ratio:.2f}" if found else ""
            )
        table.add_row(way, *cells)
    Console(width=150).print(table)


if __name__ == "__main__":
    main()
