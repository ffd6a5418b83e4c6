"""The way from the relay to the client: through mitmproxy's stream hook, and where possible a shortcut.

Two kinds of bytes take it. Raw ones are Ollama's, and the hook rewrites them. Finished ones, such as
keep-alives and second tries, pass the hook as they are. Finished bytes are sent only while no raw ones are
under way, so counting is enough for the hook to tell them apart.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web
from mitmproxy import ctx, http

from toolfix.exchange.events import SendHead
from toolfix.proxy import private
from toolfix.proxy.bodies import Hook, chained


class ClientWay:
    def __init__(self, flow: http.HTTPFlow, rewrite: Callable[[bytes], bytes]) -> None:
        self.response = web.StreamResponse()
        self.last_output = time.monotonic()
        self._flow = flow
        self._rewrite = rewrite
        self._head_arrived = asyncio.Event()
        self._hook: Callable[[bytes], list[bytes]] | None = None  # None where mitmproxy buffers the reply
        self._socket: private.ClientSocket | None = None  # for the shortcut
        self._hook_has_run = False
        self._finished_bytes = 0
        self._raw_bytes = 0
        self._no_raw_bytes = asyncio.Event()

    def attach(self, response: http.Response, keep: Hook | bool) -> None:
        """Called once mitmproxy and every other addon have seen the head."""
        self._head_arrived.set()
        if not (others := response.stream):
            return
        is_watched = callable(others) or callable(keep)
        self._hook = response.stream = (
            chained(self._stream_hook, chained(others, keep)) if is_watched else self._stream_hook
        )
        if not callable(others) and self._may_take_shortcut(response):
            self._socket = private.client_socket(self._flow)

    async def send_head(self, head: SendHead, request: web.BaseRequest) -> None:
        response = self.response
        response.set_status(head.status)
        response.headers.extend(head.headers or ())
        response.content_length = head.length
        if head.content_type:
            response.headers["Content-Type"] = head.content_type
        if head.headers is None and head.status == 200 and (origin := request.headers.get("Origin")):
            # Ollama refuses an origin at once, so after this long a silence it has accepted this one.
            response.headers["Access-Control-Allow-Origin"] = origin
        with suppress(ConnectionResetError):  # the client has left, and mitmproxy ends the flow
            await response.prepare(request)

    async def send(self, finished: bytes) -> None:
        socket = self._shortcut()
        self._finished_bytes += len(finished)
        self.last_output = time.monotonic()
        await self._write(finished, socket)

    async def forward(self, raw: bytes) -> None:
        await self._head_arrived.wait()
        if self._hook:
            socket = self._shortcut()
            self._raw_bytes += len(raw)
            await self._write(raw, socket)
        elif finished := self._rewrite(raw):
            await self.send(finished)

    async def wait_for_hook(self) -> None:
        """Returns once the hook has rewritten all raw bytes."""
        while self._raw_bytes and self._hook:
            self._no_raw_bytes.clear()
            await self._no_raw_bytes.wait()

    def close(self) -> None:
        """The hook will not run again. Letting go of the driver frees the request at once."""
        self._hook, self._rewrite = None, lambda raw: b""
        self._no_raw_bytes.set()

    def _stream_hook(self, data: bytes) -> list[bytes]:
        self._hook_has_run = True
        output = data[: self._finished_bytes]
        self._finished_bytes -= len(output)
        if raw := data[len(output) :]:
            self._raw_bytes -= len(raw)
            if not self._raw_bytes:
                self._no_raw_bytes.set()
            output += self._rewrite(raw)
        if not output:
            return []  # an empty chunk would end the reply
        self.last_output = time.monotonic()
        return [output]

    def _may_take_shortcut(self, response: http.Response) -> bool:
        """The long way, over the relay's socket and through mitmproxy, doubles the CPU of a chunk."""
        flow = self._flow
        is_plain = flow.request.is_http11 and not (flow.client_conn.tls or flow.is_replay)
        would_be_noticed = ctx.options.store_streamed_bodies or ctx.options.proxy_debug
        return is_plain and response.headers.get("Transfer-Encoding") == "chunked" and not would_be_noticed

    def _shortcut(self) -> private.ClientSocket | None:
        # Bytes would arrive out of order unless mitmproxy has sent all that came before.
        is_clear = self._hook_has_run and not (self._raw_bytes or self._finished_bytes)
        return self._socket if is_clear else None

    async def _write(self, data: bytes, socket: private.ClientSocket | None) -> None:
        if not (socket and self._hook):
            with suppress(ConnectionResetError):
                await self.response.write(data)
            return
        socket.note_activity()
        for chunk in self._hook(data):
            # Like mitmproxy, wait for a slow client. If the client has left, mitmproxy ends the flow.
            if not socket.writer.is_closing():
                socket.writer.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                with suppress(OSError):
                    await socket.writer.drain()
