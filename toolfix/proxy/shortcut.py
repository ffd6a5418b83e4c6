"""Takes a reply's chunks from the relay through the stream hook to the client, within the process.

The long way, over the relay's socket and through mitmproxy's layers, doubles the CPU for each token.
It is still taken by the head, the first chunk and the end, and by any client but one on plain HTTP/1.1.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

from mitmproxy import ctx, http
from mitmproxy.proxy.server import ConnectionHandler


class Shortcut:
    def __init__(self, handler: ConnectionHandler, hook: Callable[[bytes], Iterable[bytes]]) -> None:
        writer = handler.transports[handler.client].writer
        assert writer
        self._client = writer
        self._watchdog = handler.timeout_watchdog
        self._hook = hook

    @classmethod
    def of(cls, flow: http.HTTPFlow, hook: Callable[[bytes], Iterable[bytes]]) -> "Shortcut | None":
        handler = ctx.master.addons.get("proxyserver").connections.get(flow.client_conn.id)
        is_live = handler and flow.client_conn in handler.transports and not flow.is_replay
        is_chunked = flow.response and flow.response.headers.get("Transfer-Encoding") == "chunked"
        is_plain = flow.request.is_http11 and not flow.client_conn.tls
        return cls(handler, hook) if is_live and is_chunked and is_plain else None

    async def write(self, data: bytes) -> None:
        """Like mitmproxy, it waits for a slow client. If the client has left, mitmproxy ends the flow."""
        self._watchdog.register_activity()
        for chunk in self._hook(data):
            if not self._client.is_closing():
                self._client.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                with suppress(OSError):
                    await self._client.drain()
