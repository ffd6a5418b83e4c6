"""Shows what toolfix did: a line in the log, and in mitmweb a mark, a comment and a view."""

import logging

from mitmproxy import contentviews, ctx, http

from toolfix import account
from toolfix.exchange.exchange import Exchange
from toolfix.exchange.report import Event
from toolfix.printable import printable

MAX_LINE = 400
_COMMENT = "toolfix "
_LEVELS = {
    "limit": logging.WARNING,
    "context": logging.WARNING,
    "failed": logging.WARNING,
    "bug": logging.ERROR,
}
# The first outcome that applies: its events, its word in the comment, its marker.
_OUTCOMES = (
    ({"failed", "bug"}, "failed", ":x:"),
    ({"retried"}, "retried", ":repeat:"),
    ({"recovered", "repaired"}, "repaired", ":wrench:"),
    ({"limit", "context"}, "warned", ":warning:"),
)

logger = logging.getLogger("toolfix")


def log(event: Event, model: str, route: str) -> None:
    line = f"toolfix: {model} {route}: {printable(event.detail[:MAX_LINE])}"
    logger.log(_LEVELS.get(event.kind, logging.INFO), "%s", line, exc_info=event.bug)


def flows_are_kept() -> bool:
    return bool(ctx.master.addons.get("view") or ctx.options.save_stream_file)


def clear(flow: http.HTTPFlow) -> None:
    """A replayed flow starts afresh."""
    flow.metadata.pop(account.KEY, None)
    if flow.comment.startswith(_COMMENT):
        flow.comment = flow.marked = ""


def mark(flow: http.HTTPFlow, events: list[Event]) -> None:
    for kinds, word, marker in _OUTCOMES:
        if any(event.kind in kinds for event in events):
            details = "; ".join(event.detail for event in events)
            flow.marked, flow.comment = marker, f"{_COMMENT}{word}: {printable(details[:MAX_LINE])}"
            return


def annotate(flow: http.HTTPFlow, exchange: Exchange, reply: bytes) -> None:
    flow.metadata[account.KEY] = account.write(exchange)
    mark(flow, exchange.report.events)
    if flow.response and flow.response.raw_content is None:
        flow.response.raw_content = reply  # for display only: it has been sent


class ToolfixView(contentviews.Contentview):
    @property
    def name(self) -> str:
        return "Toolfix"

    def prettify(self, data: bytes, metadata: contentviews.Metadata) -> str:
        if metadata.flow and account.KEY in metadata.flow.metadata:
            return account.render(metadata.flow.metadata[account.KEY])
        return "toolfix left this flow alone: it is no chat request with tools, or it has not ended yet."

    def render_priority(self, data: bytes, metadata: contentviews.Metadata) -> float:
        has_account = metadata.flow and account.KEY in metadata.flow.metadata
        return 2 if has_account and isinstance(metadata.http_message, http.Response) else -1
