"""What toolfix relies on in mitmproxy's and aiohttp's private parts, and what it does without them."""

import asyncio
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import aiohttp
import pytest
from aiohttp import http_writer
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.options import Options
from mitmproxy.proxy.mode_servers import AsyncioServerInstance, ServerInstance
from mitmproxy.test import taddons, tflow
from multidict import CIMultiDict

from tests.support.cases import LEAK, OSLO
from tests.support.client import ask
from tests.support.paths import ROOT
from tests.support.proxy import mitmdump, wait_for
from tests.support.wire import CHAT, Reply
from toolfix.proxy import private


def test_the_clients_socket_is_found_and_replies_do_without_it(ollama):
    ollama.script(Reply(f"Checking now. {LEAK}", pause=0.005))
    with mitmdump(
        ollama.url, scripts=[ROOT / "addon.py", Path(__file__).with_name("no_shortcut.py")]
    ) as proxy:
        got = ask(proxy.url, CHAT)
        assert (got.text, got.calls) == ("Checking now. ", [OSLO])
        assert wait_for(lambda: "found a StreamWriter" in proxy.log)
    with taddons.context(loadcore=False):
        assert private.client_socket(tflow.tflow()) is None


def test_an_addon_can_be_added_first():
    class Early: ...

    with taddons.context() as context:
        private.add_first(context.master, early := Early())
        assert (context.master.addons.chain[0], context.master.addons.get("early")) == (early, early)
        assert context.master.addons.chain.count(early) == 1
    without_chain = SimpleNamespace(addons=SimpleNamespace(add=Mock()))
    private.add_first(without_chain, early)
    without_chain.addons.add.assert_called_once_with(early)


def test_listening_can_be_wrapped(monkeypatch):
    async def on_loopback(listen, mode, host, port):
        return await listen("127.0.0.1", port)

    async def addresses():
        with taddons.context(Proxyserver()):
            server = ServerInstance.make("regular@127.0.0.2:0", Mock())
            await server.start()
            hosts = [host for host, _ in server.listen_addrs]
            await private.stop_listening(server)
            return hosts, server.is_running

    monkeypatch.setattr(AsyncioServerInstance, "listen", AsyncioServerInstance.listen)
    private.wrap_listen(on_loopback)
    assert asyncio.run(addresses()) == (["127.0.0.1"], False)
    monkeypatch.delattr(AsyncioServerInstance, "listen")
    private.wrap_listen(Mock())
    assert not hasattr(AsyncioServerInstance, "listen")


def test_a_default_given_on_purpose_counts_as_set():
    options = Options()
    assert not private.is_set_by_user(options, "tcp_timeout")
    options.update(tcp_timeout=options.tcp_timeout)
    assert private.is_set_by_user(options, "tcp_timeout")
    assert private.is_set_by_user(SimpleNamespace(has_changed=lambda name: True), "tcp_timeout")


def test_bytes_that_came_before_an_error_are_not_lost():
    async def read():
        content = aiohttp.StreamReader(Mock(), 1024, loop=asyncio.get_running_loop())
        content.feed_data(b"held")
        content.set_exception(OSError())
        with pytest.raises(OSError):
            await content.readany()
        return private.bytes_before_error(content)

    assert (asyncio.run(read()), private.bytes_before_error(object())) == (b"held", b"")


def test_header_bytes_are_written_as_they_were_read(monkeypatch):
    monkeypatch.setattr(http_writer, "_serialize_headers", http_writer._serialize_headers)
    private.keep_header_bytes()
    headers = CIMultiDict(a=b"\xe9".decode(errors="surrogateescape"), b="é")
    assert http_writer._serialize_headers("S", headers) == b"S\r\na: \xe9\r\nb: \xc3\xa9\r\n\r\n"
    with pytest.raises(ValueError, match=r"[Ff]orbidden|[Nn]ewline"):
        http_writer._serialize_headers("S", CIMultiDict(a="é\r\nb: c"))
    monkeypatch.delattr(http_writer, "_serialize_headers")
    private.keep_header_bytes()
    assert not hasattr(http_writer, "_serialize_headers")
