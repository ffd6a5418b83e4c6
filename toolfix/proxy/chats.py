"""The hooks for a chat request to Ollama."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import zstandard
from aiohttp import web
from mitmproxy import http

from toolfix.core.settings import Settings
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import BadRequest
from toolfix.exchange.exchange import Exchange
from toolfix.exchange.intake import read_body
from toolfix.exchange.report import Event
from toolfix.printable import printable
from toolfix.proxy import inspection
from toolfix.proxy.conversation import Conversation
from toolfix.proxy.metrics import Metrics
from toolfix.proxy.models import Models
from toolfix.proxy.offload import sized
from toolfix.proxy.own_routes import json_response
from toolfix.proxy.relay import Relay
from toolfix.proxy.shortcut import Shortcut
from toolfix.proxy.upstream import Upstream, probe
from toolfix.wire_json import dump

MAX_MODEL_NAME = 100
MAX_KEPT_REPLY = 256 * 1024


@dataclass(slots=True)
class _Chat:
    dialect: Dialect
    settings: Settings
    restore: Callable[[], None] = lambda: None
    conversation: Conversation | None = None
    refused: bool = False
    kept_reply: bytearray = field(default_factory=bytearray)

    @property
    def too_large(self) -> str:
        return f"the request is larger than toolfix_body_limit ({self.settings.body_limit} bytes)"

    async def refuse(self, request: web.BaseRequest) -> web.StreamResponse:
        self.refused = True
        return web.Response(
            status=413,
            body=dump(self.dialect.error_body(413, self.too_large)),
            content_type="application/json",
        )

    def keeping_stream_hook(self, data: bytes) -> list[bytes]:
        assert self.conversation
        chunks = self.conversation.stream_hook(data)
        self.kept_reply += b"".join(chunks)[: MAX_KEPT_REPLY - len(self.kept_reply)]
        return chunks


def _unpacked(request: http.Request, limit: int) -> bytes:
    """The body, or its first `limit` + 1 bytes. Ollama takes no encoding but zstd."""
    body = request.raw_content or b""
    if request.headers.get("Content-Encoding", "").strip().lower() != "zstd":
        return body
    try:
        return zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True).read(limit + 1)
    except zstandard.ZstdError:
        return body


class Chats:
    def __init__(self, metrics: Metrics, models: Models) -> None:
        self._metrics = metrics
        self._models = models
        self._relay = Relay()
        self._open: dict[str, _Chat] = {}

    def requestheaders(self, flow: http.HTTPFlow, dialect: Dialect, settings: Settings) -> None:
        inspection.clear(flow)
        chat = self._open[flow.id] = _Chat(dialect, settings)
        headers = flow.request.headers
        for name in ("Content-Type", "User-Agent"):  # Ollama reads the first; the relay would refuse two
            headers.set_all(name, headers.get_all(name)[:1])
        length = headers.get("Content-Length", "")
        # mitmproxy streams a body once it passes the limit, and no hook can answer a streamed request.
        # So one that is or may become too large is pointed at a refusal, until it has arrived in full.
        if not length.isdigit() or int(length) > settings.body_limit:
            chat.restore = self._relay.divert(flow, chat.refuse)

    async def request(self, flow: http.HTTPFlow) -> None:
        if not (chat := self._open.get(flow.id)) or flow.request.stream:
            return
        chat.restore()
        if flow.response:
            return
        dialect, limit = chat.dialect, chat.settings.body_limit
        body = await sized(len(flow.request.raw_content or b""), partial(_unpacked, flow.request, limit))
        if len(body) > limit:
            self._answer(flow, dialect, 413, chat.too_large)
            return
        try:
            intake = await sized(len(body), partial(read_body, dialect, body))
        except BadRequest as error:
            self._answer(flow, dialect, 400, str(error))
            return
        self._metrics.requests.labels(dialect.path, "yes" if intake.request else "no").inc()
        if intake.request:
            model = printable(intake.request.model[:MAX_MODEL_NAME])
            listener = partial(self._on_event, model, dialect.path)
            exchange = Exchange(dialect, intake.request, intake.body, chat.settings, listener)
            upstream = Upstream.of(flow, dialect.path)
            chat.conversation = Conversation(exchange, upstream, self._relay.session, self._models)
            chat.restore = self._relay.divert(flow, chat.conversation.serve)
        elif message := await probe(flow):
            self._answer(flow, dialect, 502, message)
        elif intake.body is not body:
            flow.request.content = intake.body

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        chat = self._open.get(flow.id)
        if chat and chat.conversation and flow.response:
            keeps = inspection.flows_are_kept()
            hook = flow.response.stream = chat.keeping_stream_hook if keeps else chat.conversation.stream_hook
            chat.conversation.shortcut = Shortcut.of(flow, hook)

    def close(self, flow: http.HTTPFlow) -> None:
        if not (chat := self._open.pop(flow.id, None)):
            return
        chat.restore()
        if chat.refused:
            self._report_failure(flow, chat.dialect, chat.too_large)
        if chat.conversation and flow.response:
            flow.response.stream = True  # lets go of the conversation
        if chat.conversation and inspection.flows_are_kept():
            inspection.annotate(flow, chat.conversation.exchange, bytes(chat.kept_reply))

    def _answer(self, flow: http.HTTPFlow, dialect: Dialect, status: int, message: str) -> None:
        flow.response = json_response(status, dialect.error_body(status, message))
        self._report_failure(flow, dialect, message)

    def _report_failure(self, flow: http.HTTPFlow, dialect: Dialect, message: str) -> None:
        event = Event("failed", message)
        self._on_event("-", dialect.path, event)
        inspection.mark(flow, [event])

    def _on_event(self, model: str, route: str, event: Event) -> None:
        inspection.log(event, model, route)
        self._metrics.count(event, model)
