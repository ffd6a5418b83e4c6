"""Keeps a listener on this machine unless the user has named its address, because Ollama has no login."""

import asyncio
import errno
from ipaddress import ip_address
from typing import Any

from mitmproxy import connection, ctx
from mitmproxy.proxy import mode_specs
from mitmproxy.proxy.mode_servers import ServerInstance

from toolfix.proxy import private
from toolfix.proxy.watching.log import logger

# The other modes take traffic that is sent to them on purpose, and often from elsewhere.
_MODES = (mode_specs.ReverseMode, mode_specs.RegularMode, mode_specs.UpstreamMode, mode_specs.Socks5Mode)


def _belongs_on_loopback(mode: mode_specs.ProxyMode) -> bool:
    return isinstance(mode, _MODES) and not mode.listen_host(ctx.options.listen_host)


def _is_outsider(client: connection.Client) -> bool:
    return _belongs_on_loopback(client.proxy_mode) and not ip_address(client.peername[0]).is_loopback


def _is_open(server: ServerInstance[Any]) -> bool:
    return _belongs_on_loopback(server.mode) and any(
        ip_address(host).is_unspecified for host, *_ in server.listen_addrs
    )


async def _listen(listen: private.Listen, mode: mode_specs.ProxyMode, host: str, port: int) -> list[Any]:
    if host or not _belongs_on_loopback(mode):
        return await listen(host, port)
    sockets = await listen("127.0.0.1", port)
    try:
        sockets += await listen("::1", port or _port_of(sockets[0]))
    except (OSError, RuntimeError) as error:  # a machine without IPv6 does without it
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            for socket in sockets:
                socket.close()
            raise
    logger.warning(
        "toolfix: listening on loopback only, because Ollama has no login. "
        "--listen-host 0.0.0.0 undoes that, as a container needs."
    )
    return sockets


def _port_of(server: Any) -> int:
    return int((server.sockets[0] if isinstance(server, asyncio.Server) else server).getsockname()[1])


def close_door() -> None:
    """For the listeners that start from now on, and for the clients that came before the addon."""
    private.wrap_listen(_listen)
    private.close_clients(_is_outsider)


def refuse_outsider(client: connection.Client) -> None:
    if _is_outsider(client):
        client.error = "toolfix serves only this machine unless an address is named"


async def move_listeners() -> None:
    """mitmproxy begins to listen before it loads a script."""
    if not (proxyserver := ctx.master.addons.get("proxyserver")):
        return
    for server in list(filter(_is_open, proxyserver.servers)):
        try:
            await private.stop_listening(server)
            await server.start()
        except (OSError, RuntimeError) as error:
            logger.error("toolfix: %s", error)
        await proxyserver.servers.changed.send()  # mitmweb shows the addresses
