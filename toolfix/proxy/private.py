"""Every use of a private part of mitmproxy or aiohttp.

Each has a contract test in tests/proxy/test_private.py, and falls back to the public way where it is missing.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import aiohttp
from aiohttp import http_writer
from mitmproxy import connection, ctx, http, optmanager
from mitmproxy.master import Master
from mitmproxy.proxy import mode_servers
from mitmproxy.proxy.mode_specs import ProxyMode

type Listen = Callable[[str, int], Awaitable[list[Any]]]


@dataclass(frozen=True, slots=True)
class ClientSocket:
    writer: asyncio.StreamWriter
    note_activity: Callable[[], None]  # keeps mitmproxy's idle timer from closing it


def client_socket(flow: http.HTTPFlow) -> ClientSocket | None:
    """Without it, every chunk takes the long way through mitmproxy."""
    try:
        handler = ctx.master.addons.get("proxyserver").connections[flow.client_conn.id]
        return ClientSocket(
            handler.transports[flow.client_conn].writer, handler.timeout_watchdog.register_activity
        )
    except (AttributeError, KeyError):
        return None


def close_clients(is_unwanted: Callable[[connection.Client], bool]) -> None:
    """In public, a connection can be refused only as it is made."""
    with suppress(AttributeError):
        for handler in ctx.master.addons.get("proxyserver").connections.values():
            if is_unwanted(handler.client) and (transport := handler.transports.get(handler.client)):
                transport.writer.close()


@cache
def wrap_listen(wrapper: Callable[[Listen, ProxyMode, str, int], Awaitable[list[Any]]]) -> None:
    """`listen_host` is one address for every mode. Without this, outsiders are accepted and then refused."""
    with suppress(AttributeError):
        servers: Any = mode_servers.AsyncioServerInstance
        listen = servers.listen
        servers.listen = lambda server, host, port: wrapper(partial(listen, server), server.mode, host, port)


async def stop_listening(server: mode_servers.ServerInstance[Any]) -> None:
    """The public `stop` returns before a UDP port is free again."""
    udp = [each for each in getattr(server, "_servers", ()) if not isinstance(each, asyncio.Server)]
    await server.stop()
    for each in udp:
        await each.wait_closed()


def add_first(master: Master, addon: object) -> None:
    """Adds an addon before all others. The public way adds it last."""
    master.addons.add(addon)
    with suppress(AttributeError):
        master.addons.chain = [addon, *(other for other in master.addons.chain if other is not addon)]


def is_set_by_user(options: optmanager.OptManager, name: str) -> bool:
    """The public `has_changed` cannot tell a default from the same value given on purpose."""
    try:
        return options._options[name].value is not optmanager.unset
    except AttributeError:
        return bool(options.has_changed(name))


def bytes_before_error(content: aiohttp.StreamReader) -> bytes:
    """aiohttp raises a connection's error ahead of the bytes that it still holds. In public they are lost."""
    try:
        return content._read_nowait(-1)
    except AttributeError:
        return b""


def keep_header_bytes() -> None:
    """Header bytes that are not UTF-8, such as Latin-1, are read as surrogates, which aiohttp would drop."""
    serialize = getattr(http_writer, "_serialize_headers", None)
    if not serialize or serialize.__module__ == __name__:
        return

    def serialize_exactly(status_line: str, headers: Any) -> bytes:
        checked: bytes = serialize(status_line, headers)  # it refuses a line break in a header
        lines = [status_line, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        return (
            checked if all(map(str.isascii, lines)) else "\r\n".join(lines).encode(errors="surrogateescape")
        )

    http_writer._serialize_headers = serialize_exactly
