"""Shows what toolfix would have made of a flow that was recorded without it."""

from mitmproxy import http

from toolfix.core.model import Model
from toolfix.core.settings import Settings
from toolfix.dialects import dialect_of
from toolfix.dialects.draft import Draft
from toolfix.dialects.neutral import BadRequest
from toolfix.dialects.plan import Plan
from toolfix.exchange.events import Asked, Data, End, Head, Start
from toolfix.exchange.exchange import Exchange
from toolfix.exchange.intake import read_body
from toolfix.exchange.memory import ModelMemory
from toolfix.exchange.steps import Turn
from toolfix.record import stored
from toolfix.record.report import Report
from toolfix.wire_json import Json


def dry_run(flow: http.HTTPFlow) -> Json | None:
    """The record that it would have. None unless it is a chat request with tools."""
    if not ((dialect := dialect_of(flow.request.path)) and flow.response and flow.response.raw_content):
        return None
    try:
        intake = read_body(dialect, flow.request.get_content(strict=False) or b"")
    except BadRequest:
        return None
    if not (intake.request and intake.request.tools):
        return None
    report = Report()
    exchange = Exchange(
        Plan(dialect, intake.request, intake.body, Settings(format="off")), ModelMemory(), report
    )
    for event in (
        Start(Model()),
        Asked(Turn(Draft(dialect, intake.request.body), intake.body)),
        Head(flow.response.status_code),
        Data(flow.response.get_content(strict=False) or b""),
        End(),
    ):
        exchange.handle(event)
    return stored.write(report, dialect, intake.request)
