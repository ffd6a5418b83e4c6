"""For an upstream that is a running toolfix. The run's own proxy then only guards the keys."""

import secrets

from mitmproxy import ctx, http
from mitmproxy.net.http import url
from yarl import URL

from toolfix.cli import UserError
from toolfix.proxy.own_routes import is_from_here
from toolfix.proxy.setup.mitmproxy_options import BETTER_DEFAULTS
from toolfix.proxy.watching.stats import RUN_HEADER

_DECIDED_THERE = ("toolfix_", "save_stream_")


def refuse_what_cannot_apply(upstream: URL, settings: list[str], log: str | None) -> None:
    names = [setting.partition("=")[0] for setting in settings]
    flags = [f"--set {name}" for name in names if name.startswith(_DECIDED_THERE)] + ["--log"] * bool(log)
    if flags:
        raise UserError(
            f"{', '.join(flags)} cannot apply, because the toolfix that runs at {upstream} does the work. "
            "Set options and read the log there, or give Ollama's own address with --upstream."
        )


class PassOn:
    """An addon. It names the run in each request, so that the running toolfix can count them apart."""

    def __init__(self) -> None:
        self._run = secrets.token_hex(8)

    def load(self, loader: object) -> None:
        ctx.options.update(**BETTER_DEFAULTS)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        request = flow.request
        # A foreign name stays, for the guards of toolfix and Ollama to see.
        if is_from_here(flow):
            request.host_header = url.hostport(request.scheme, request.host, request.port)
        request.headers[RUN_HEADER] = self._run
        request.stream = True

    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if flow.response:
            flow.response.stream = True
