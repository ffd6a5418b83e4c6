"""Moves one exchange's bytes: from Ollama, through the relay, into mitmproxy's stream hook."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial

import aiohttp
from aiohttp import web

from toolfix.constrain.plan import Turn
from toolfix.exchange.exchange import Exchange
from toolfix.exchange.report import Event
from toolfix.proxy.models import Models
from toolfix.proxy.offload import sized
from toolfix.proxy.shortcut import Shortcut
from toolfix.proxy.upstream import HOP_HEADERS, Upstream, unreachable


class Conversation:
    """A first attempt that streams is forwarded raw, and rewritten by `stream_hook`.

    All else (keep-alives, second tries, errors, whole replies) is asked of the exchange here, at moments
    when no raw bytes are on their way, and the hook lets those bytes pass.
    """

    def __init__(
        self, exchange: Exchange, upstream: Upstream, session: aiohttp.ClientSession, models: Models
    ) -> None:
        self.exchange = exchange
        self.shortcut: Shortcut | None = None
        self._upstream = upstream
        self._session = session
        self._models = models
        self._response = web.StreamResponse()
        self._finished_bytes = 0  # on their way to the hook, ahead of any raw ones
        self._raw_bytes = 0
        self._hook_has_run = False
        self._hook_is_idle = asyncio.Event()
        self._last_output = time.monotonic()
        self._heard_from_ollama = False

    def stream_hook(self, data: bytes) -> list[bytes]:
        self._hook_has_run = True
        finished = data[: self._finished_bytes]
        self._finished_bytes -= len(finished)
        if raw := data[len(finished) :]:
            self._raw_bytes -= len(raw)
            if not self._raw_bytes:
                self._hook_is_idle.set()
            finished += self.exchange.feed(raw) or (
                b"" if self._quiet_left() > 0 else self.exchange.keepalive()
            )
        if not finished:
            return []  # an empty chunk would end the reply
        self._last_output = time.monotonic()
        return [finished]

    async def serve(self, request: web.BaseRequest) -> web.StreamResponse:
        exchange = self.exchange
        self._request = request
        await request.release()
        with suppress(ConnectionResetError):  # the client has left
            keeps_alive = exchange.request.stream and exchange.settings.keepalive
            keepalive = asyncio.create_task(self._keep_alive()) if keeps_alive else None
            try:
                await self._converse(request.content_length or 0)
            finally:
                if keepalive:
                    keepalive.cancel()
        return self._response

    async def _converse(self, size: int) -> None:
        exchange = self.exchange
        if exchange.settings.format != "off":
            exchange.model = await self._models.look_up(self._session, self._upstream, exchange.request.model)
        looked_up = exchange.model
        while not exchange.finished:
            turn = await sized(size, exchange.next_turn)
            broken, received = await self._attempt(turn)
            while self._raw_bytes:
                self._hook_is_idle.clear()
                await self._hook_is_idle.wait()
            # In a stream the keep-alive may write at any moment, so only a whole reply can use a thread.
            output = await sized(
                0 if exchange.request.stream else received + size, partial(exchange.end, broken)
            )
            if (
                exchange.finished
                and not exchange.head_sent
                and not (exchange.request.stream and exchange.status == 200)
            ):
                self._response.content_length = len(output)
            await self._send(output)
        if exchange.model is not looked_up:
            self._models.forget()
        await self._send_head()

    async def _attempt(self, turn: Turn) -> tuple[str | None, int]:
        """Returns why the connection failed, if it did, and the bytes received."""
        exchange, received = self.exchange, 0
        limit = exchange.settings.retry_timeout if exchange.is_second_try else None
        try:
            async with (
                asyncio.timeout(limit),
                self._upstream.post(self._session, turn.dialect.path, turn.body) as reply,
            ):
                exchange.begin(reply.status)
                self._copy_headers(reply)
                raw = exchange.request.stream and reply.status == 200 and not exchange.is_second_try
                if raw:
                    await self._send_head()
                async for chunk in _chunks(reply):
                    received += len(chunk)
                    if raw:
                        write = self._way()
                        self._raw_bytes += len(chunk)
                        await write(chunk)
                    else:
                        await self._send(exchange.feed(chunk))
                        if not exchange.reading:
                            break
        except aiohttp.ClientConnectorError as error:
            return unreachable(self._upstream.base, error.os_error), received
        except TimeoutError:
            return f"Ollama at {self._upstream.base} did not answer in time", received
        except (aiohttp.ClientError, OSError):
            return (
                f"the connection to Ollama at {self._upstream.base} broke before the end of its reply",
                received,
            )
        except Exception as bug:
            exchange.report.tell(Event("bug", "the request could not be relayed", bug=bug))
            return "toolfix could not relay the request; its log says why", received
        return None, received

    def _copy_headers(self, reply: aiohttp.ClientResponse) -> None:
        if not (self._heard_from_ollama or self.exchange.head_sent):
            self._response.headers.extend(
                (k, v) for k, v in reply.headers.items() if k.lower() not in HOP_HEADERS
            )
        self._heard_from_ollama = True

    async def _send_head(self) -> None:
        exchange, response = self.exchange, self._response
        if exchange.head_sent:
            return
        exchange.head_sent = True
        response.set_status(exchange.status)
        if exchange.content_type:
            response.headers["Content-Type"] = exchange.content_type
        origin = self._request.headers.get("Origin")
        if origin and exchange.status == 200 and not self._heard_from_ollama:
            # Ollama refuses an origin at once, so after this long a silence it has accepted this one.
            response.headers["Access-Control-Allow-Origin"] = origin
        await response.prepare(self._request)

    async def _send(self, finished: bytes) -> None:
        if finished:
            write = self._way()
            self._finished_bytes += len(finished)
            self._last_output = time.monotonic()
            await self._send_head()
            await write(finished)

    def _way(self) -> Callable[[bytes], Awaitable[None]]:
        """The shortcut may overtake neither the head nor bytes that are on the long way."""
        is_clear = self._hook_has_run and not (self._raw_bytes or self._finished_bytes)
        return self.shortcut.write if self.shortcut and is_clear else self._response.write

    def _quiet_left(self) -> float:
        interval = self.exchange.settings.keepalive
        return self._last_output + interval - time.monotonic() if interval else float("inf")

    async def _keep_alive(self) -> None:
        with suppress(ConnectionResetError):
            while True:
                left = self._quiet_left()
                await asyncio.sleep(left if left > 0 else self.exchange.settings.keepalive)
                if self._quiet_left() <= 0 and not self._raw_bytes:
                    await self._send(self.exchange.keepalive())


async def _chunks(reply: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        while chunk := await reply.content.readany():
            yield chunk
    except (aiohttp.ClientError, OSError):
        # aiohttp raises ahead of the bytes that it still has, and has no public way to get them.
        if rest := reply.content._read_nowait(-1):
            yield rest
        raise
