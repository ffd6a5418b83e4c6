"""Starts mitmproxy with the addon."""

import asyncio
import errno
import logging
import signal
import socket
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

import aiohttp
from mitmproxy import ctx, http
from mitmproxy.options import Options
from mitmproxy.tools import cmdline
from mitmproxy.tools.dump import DumpMaster
from mitmproxy.tools.main import run
from mitmproxy.tools.web.master import WebMaster
from yarl import URL

from toolfix.cli import UserError
from toolfix.cli.addresses import DEFAULT_LISTEN_PORT, connectable
from toolfix.cli.config_folder import check_config_folder
from toolfix.cli.fetching import NO_ANSWER, fetch
from toolfix.core.wire_json import Json
from toolfix.dialects.common import error_text
from toolfix.proxy import private
from toolfix.proxy.addon import ADDON
from toolfix.proxy.own_routes import PREFIX
from toolfix.proxy.server.upstream import is_loopback
from toolfix.proxy.setup import process
from toolfix.proxy.setup.mitmproxy_options import NAMES
from toolfix.version import VERSION

NOT_ITSELF = "Give Ollama's own address with --upstream, such as --upstream 127.0.0.1:11434."
_IF_OLLAMA_IS_THERE = "If Ollama is there, as its macOS app can be, choose another port with --listen."
_USUAL_OCCUPANTS = ", perhaps by another toolfix or by Ollama's macOS app, which can take this port too"


class Greeting:
    def __init__(self, listens: list[URL], upstream: URL | None) -> None:
        self._listens = listens
        self._upstream = upstream

    def running(self) -> None:
        if not self._upstream:
            print(f"toolfix {VERSION} takes redirected traffic on {', '.join(map(str, self._listens))}")
            return
        bases = list(map(connectable, self._listens))
        print(
            f"toolfix {VERSION} is in front of Ollama at {self._upstream}. Point clients at:\n"
            f"  Ollama API      {' or '.join(map(str, bases))}\n"
            f"  OpenAI API      {' or '.join(f'{base}/v1' for base in bases)}\n"
            f"  Anthropic API   {' or '.join(map(str, bases))}",
        )


class UpstreamPath:
    """mitmproxy's reverse mode takes no path."""

    def __init__(self, upstream: URL | None) -> None:
        self._upstream = upstream

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        is_own_route = flow.request.path.startswith(PREFIX) and ctx.master.addons.get("toolfix")
        if self._upstream and not (flow.is_replay or is_own_route):
            flow.request.path = self._upstream.raw_path.rstrip("/") + flow.request.path


def _require_free(listen: URL) -> None:
    host = str(listen.host)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, listen.port), family=family).close()
    except OSError as error:
        cause = f"{error.strerror}. Choose another address with --listen."
        if error.errno == errno.EADDRINUSE:
            by_whom = _USUAL_OCCUPANTS if listen.port == DEFAULT_LISTEN_PORT else ""
            cause = f"it is in use{by_whom}. Stop what runs there, or choose another port with --listen."
        raise UserError(f"cannot listen on {host}:{listen.port}: {cause}") from None


def is_toolfix(upstream: URL, listens: list[URL], key: str | None = None) -> bool:
    """Whether the upstream is a running toolfix. Refuses one that would be this very proxy."""
    for listen in listens:
        is_local = is_loopback(str(upstream.host)) and is_loopback(str(listen.host))
        if upstream.port == listen.port and (is_local or upstream.host == listen.host):
            raise UserError(
                f"the upstream {upstream} is toolfix's own address. {NOT_ITSELF} {_IF_OLLAMA_IS_THERE}"
            )
    health: Json = {}
    try:
        _, health = asyncio.run(fetch(upstream / "toolfix/health", key=key, seconds=2))
    except aiohttp.ClientSSLError:
        pass  # the options that decide which certificates to trust are not loaded yet
    except NO_ANSWER:
        print(f"Ollama does not answer at {upstream} yet. Start it with `ollama serve`.", file=sys.stderr)
    if (refusal := error_text(health) or "").startswith("toolfix refuses"):
        raise UserError(f"the upstream {upstream} is another toolfix, and says: {refusal}")
    return "toolfix" in health


def _load_addon(arguments: Namespace) -> dict[str, object]:
    """Like a script, the addon is loaded after config.yaml, so that it may tidy its options' values."""
    private.add_first(ctx.master, ADDON)  # first, so that flows are saved and shown with their record
    ADDON.configure({"mode"})
    # mitmproxy lets config.yaml replace a list from --set, but entries for models should add up.
    pairs = (setting.partition("=") for setting in arguments.setoptions)
    given = [entry for name, equals, entry in pairs if name == "toolfix_model" and equals]
    loaded = [*ctx.options.toolfix_model]
    return {"toolfix_model": loaded + given} if given and given != loaded else {}


def serve(
    listens: list[URL],
    upstream: URL | None,
    *,
    settings: list[str],
    addons: Sequence[object],
    web: bool = False,
    repairs: bool = True,
) -> None:
    """Without an upstream, it is a transparent proxy. `addons` see a request before mitmproxy's own do."""
    process.survive_failed_writes()
    process.shield_output()
    for listen in listens:
        _require_free(listen)
        if not is_loopback(str(listen.host)):
            warning = f"Warning: anyone who can reach {listen} can use Ollama, which has no login."
            print(warning, file=sys.stderr)

    def make_master(options: Options) -> DumpMaster | WebMaster:
        master = WebMaster(options) if web else DumpMaster(options, with_dumper=False)
        # SIGHUP stops the proxy as SIGTERM does, unless nohup has said to ignore it.
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, master.shutdown)
        master.addons.add(UpstreamPath(upstream))
        for addon in addons:
            private.add_first(master, addon)
        for name in (setting.partition("=")[0] for setting in settings):
            if name not in options and name not in NAMES:
                raise UserError(f"there is no option named {name!r}; `toolfix --help` lists them")
        check_config_folder(options, settings)
        return master

    def make_parser(options: Options) -> ArgumentParser:
        parser: ArgumentParser = cmdline.mitmweb(options) if web else cmdline.mitmdump(options)
        parser.set_defaults(filter_args=[])  # `run` reads this before it calls `_load_addon`
        return parser

    # One line for each repair, not four for each connection.
    for name in ("mitmproxy.proxy", "mitmproxy.addons"):
        logging.getLogger(name).setLevel(logging.WARNING)
    mode = f"reverse:{upstream.origin()}" if upstream else "transparent"
    arguments = [f"--mode={mode}@{listen.host}:{listen.port}" for listen in listens]
    arguments += [word for setting in settings for word in ("--set", setting)]
    try:
        run(make_master, make_parser, arguments, _load_addon if repairs else None)  # type: ignore[arg-type]
    except OSError as error:  # mitmweb's own port is in use
        raise UserError(error.strerror or str(error)) from None
