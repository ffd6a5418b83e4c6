"""The mitmproxy addon: hooks that pick out Ollama's traffic and hand it on."""

from contextlib import suppress
from functools import cached_property

from mitmproxy import contentviews, ctx, http
from mitmproxy.addonmanager import Loader
from mitmproxy.net.http import url

from toolfix.constrain.model import advertise_tools
from toolfix.core.settings import Settings
from toolfix.dialects import dialect_of
from toolfix.dialects.chat import CHAT
from toolfix.dialects.openai import COMPLETIONS
from toolfix.proxy import options, own_routes, upstream
from toolfix.proxy.chats import Chats
from toolfix.proxy.inspection import ToolfixView
from toolfix.proxy.metrics import Metrics
from toolfix.proxy.models import Models
from toolfix.wire_json import dump, load_object

_LISTINGS = ("/api/show", "/api/tags")
_MODEL_CHANGES = ("/api/pull", "/api/create", "/api/copy", "/api/delete")


def _path(flow: http.HTTPFlow) -> str:
    return flow.request.path.partition("?")[0]


class Toolfix:
    def __init__(self) -> None:
        self._settings = Settings()
        self._hosts: set[options.Host] = set()
        self._adjusted: set[str] = set()
        self._metrics = Metrics()
        self._models = Models()
        contentviews.add(ToolfixView())

    @cached_property
    def _chats(self) -> Chats:
        return Chats(self._metrics, self._models)  # late, because it needs the running event loop

    def load(self, loader: Loader) -> None:
        options.declare(loader)

    def configure(self, updated: set[str]) -> None:
        self._settings, self._hosts = options.read_settings(), options.read_hosts()
        # toolfix streams every other body, so this setting has only chat requests left to act on.
        if ctx.options.stream_large_bodies != (limit := str(self._settings.body_limit)):
            ctx.options.stream_large_bodies = limit
        if "mode" in updated:  # the user's options are all in, and nothing listens yet
            self._adjusted |= options.adjust_mitmproxy()

    def running(self) -> None:
        options.refuse_unknown()

    async def requestheaders(self, flow: http.HTTPFlow) -> None:
        request, path = flow.request, _path(flow)
        if flow.response or flow.error:
            return
        if upstream.is_ollama(flow, self._hosts):
            if path.startswith(own_routes.PREFIX):
                flow.response, request.stream = own_routes.answer(flow, path, self._metrics), False
                return
            if (
                "keep_host_header" in self._adjusted
                and upstream.is_reverse(flow)
                and await upstream.is_remote(request.host)
            ):
                # Only an Ollama on loopback checks the name; a remote one may sit behind a virtual host.
                request.host_header = url.hostport(request.scheme, request.host, request.port)
            dialect = dialect_of(path)
            if dialect and request.method == "POST":
                self._chats.requestheaders(flow, dialect, self._settings)
                return
            if message := await upstream.probe(flow):
                body = (dialect or (COMPLETIONS if "/v1/" in path else CHAT)).error_body(502, message)
                flow.response, request.stream = own_routes.json_response(502, body), False
                return
        request.stream = not flow.is_replay

    async def request(self, flow: http.HTTPFlow) -> None:
        await self._chats.request(flow)

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if upstream.is_ollama(flow, self._hosts):
            own_routes.show_error_to_local_page(flow)
        if flow.response and flow.response.raw_content is None and not self._lists_models(flow):
            flow.response.stream = True
            self._chats.responseheaders(flow)

    def response(self, flow: http.HTTPFlow) -> None:
        if self._lists_models(flow) and flow.response:
            with suppress(ValueError, TypeError, AttributeError):  # not the listing that we know
                if advertise_tools(listing := load_object(flow.response.content or b"")):
                    flow.response.content = dump(listing)
        self.error(flow)

    def error(self, flow: http.HTTPFlow) -> None:
        self._chats.close(flow)
        if _path(flow).endswith(_MODEL_CHANGES):
            self._models.forget()

    def _lists_models(self, flow: http.HTTPFlow) -> bool:
        is_listing = _path(flow).endswith(_LISTINGS) and upstream.is_ollama(flow, self._hosts)
        return is_listing and self._settings.format != "off"


# One for the process: mitmproxy reloads only the script, so replies in flight keep their state.
ADDON = Toolfix()
