"""A loopback server inside mitmproxy's process.

A stream hook cannot wait, and is not called when Ollama is silent or dies. So a flow with tools is pointed
here, under a path that works once, and a handler talks to Ollama for it.
"""

import asyncio
import logging
import secrets
import socket
from collections.abc import Awaitable, Callable

from aiohttp import web
from mitmproxy import ctx, hooks, http

from toolfix.proxy import private
from toolfix.proxy.server.upstream import MAX_HEADER, new_session

type Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

logging.getLogger("aiohttp.server").setLevel(logging.ERROR)


def show_change(flow: http.HTTPFlow) -> None:
    ctx.master.addons.trigger(hooks.UpdateHook([flow]))


class Relay:
    def __init__(self) -> None:
        private.keep_header_bytes()
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._tickets: dict[str, Handler] = {}
        self.session = new_session()
        # It runs until the event loop ends, so replies in flight outlive a reload of the addon.
        self._task = asyncio.create_task(self._serve(), name="toolfix relay")

    def divert(self, flow: http.HTTPFlow, handler: Handler) -> Callable[[], None]:
        """Points the flow here. Returns a function that points it back, as the ticket's use does too."""
        data, server, ticket = flow.request.data, flow.server_conn, f"/{secrets.token_urlsafe()}"
        host, port = self._socket.getsockname()
        here: dict[str, object] = {"scheme": b"http", "host": host, "port": port, "path": ticket.encode()}
        if data.content:  # toolfix has read it already, and it comes back with the address
            headers = data.headers.copy()
            headers.pop("Content-Length", None)
            here |= {"content": b"", "headers": headers}
        if server.via:
            flow.server_conn = type(server)(address=None)  # the relay is not behind the upstream proxy
            here["authority"] = b""
        real = {name: getattr(data, name) for name in here}

        def restore() -> None:
            if self._tickets.pop(ticket, None):
                vars(data).update(real)
                flow.server_conn = server

        async def serve(request: web.BaseRequest) -> web.StreamResponse:
            restore()
            show_change(flow)
            return await handler(request)

        self._tickets[ticket] = serve
        vars(data).update(here)
        return restore

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if handler := self._tickets.get(request.path):
            return await handler(request)
        return web.Response(status=404)

    async def _serve(self) -> None:
        # mitmproxy has accepted these headers already, and the body is never unpacked here.
        server = web.Server(
            self._handle,
            handler_cancellation=True,
            access_log=None,
            auto_decompress=False,
            max_field_size=MAX_HEADER,
        )
        runner = web.ServerRunner(server, shutdown_timeout=0.1)
        async with self.session:
            await runner.setup()
            try:
                await web.SockSite(runner, self._socket, backlog=1024).start()
                await asyncio.Event().wait()
            finally:
                await runner.cleanup()
