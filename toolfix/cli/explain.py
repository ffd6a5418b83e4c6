"""`toolfix explain`: what is recovered from a model's text or a saved flow, or why the text stays text."""

import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from mitmproxy import http
from mitmproxy.exceptions import FlowReadException
from mitmproxy.io import FlowReader

from toolfix.cli.errors import UserError
from toolfix.core.doubt import DoubtKind
from toolfix.core.model import Model
from toolfix.core.settings import RecoverMode, Settings
from toolfix.core.tool import function_tools
from toolfix.dialects import dialect_of
from toolfix.dialects.draft import Draft
from toolfix.dialects.neutral import BadRequest
from toolfix.dialects.plan import Plan
from toolfix.exchange.events import Asked, Data, End, Head, Start
from toolfix.exchange.exchange import Exchange
from toolfix.exchange.intake import read_body
from toolfix.exchange.memory import ModelMemory
from toolfix.exchange.steps import Turn
from toolfix.printable import printable
from toolfix.record import stored
from toolfix.record.render import render
from toolfix.record.report import Report
from toolfix.recover.scanner import ReplyScanner
from toolfix.recover.tools import Toolset
from toolfix.wire_json import Json, fields


def _read(name: str) -> bytes:
    try:
        return sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from None


def _read_text(name: str) -> str:
    data = _read(name)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise UserError(f"cannot read {name}: {error}. Save it as UTF-8.") from None


def _read_tools(name: str) -> Toolset:
    """A list of tools, one tool, a request that has `tools`, or an object of tools by name."""
    try:
        listed = json.loads(_read_text(name))
        if not isinstance(listed, list):
            named = fields(listed)
            is_one = "function" in named or isinstance(named.get("name"), str)
            listed = named.get("tools") or ([listed] if is_one else listed.values())
        tools = Toolset(function_tools(listed))
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UserError(f"{name} is not a JSON list of tools: {error}") from None
    if not tools.by_name:
        raise UserError(f'{name} holds no tools of the type "function"')
    return tools


def explain_text(name: str, tools_name: str, reason: str, mode: RecoverMode) -> str:
    scanner = ReplyScanner(_read_tools(tools_name), mode=mode, second_tries=True)
    early = scanner.feed(_read_text(name))
    late = scanner.finish(None if reason == "unknown" else reason)
    lines = []
    for call in early.calls + late.calls:
        lines += [f"Call, from {call.format} text: {call.as_text()}"]
        lines += [f"  mended: {repair}" for repair in call.repairs]
        lines += [f"  fails its schema: {call.error}"] if call.error else []
    if not lines and not scanner.notes:
        lines.append("No call: nothing in the text looks like one.")
    if doubt := scanner.doubt:
        question = "how it reads" if doubt.kind is DoubtKind.HOW else "whether it was meant"
        lines.append(
            f"Doubt about a call to {doubt.tool}: {doubt.rule}. The proxy would ask the model {question}."
        )
    lines += [f"Stays text: {note}." for note in scanner.notes if not (doubt and note == doubt.rule)]
    if text := (early.text + late.text).strip():
        lines += ["Text for the client:", *(f"    {line}" for line in text.split("\n"))]
    return printable("\n".join(lines), lines=True)


def _rerun(flow: http.HTTPFlow) -> Json | None:
    """The record of a flow that was recorded without toolfix."""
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


def _records(name: str) -> Iterator[str]:
    try:
        for number, flow in enumerate(FlowReader(io.BytesIO(_read(name))).stream(), 1):
            if not isinstance(flow, http.HTTPFlow):
                continue
            if record := flow.metadata.get(stored.KEY):
                yield f"Flow {number}: {render(record)}"
            elif rerun := _rerun(flow):
                yield f"Flow {number} (recorded without toolfix; a dry run): {render(rerun)}"
    except FlowReadException:
        raise UserError(
            f"{name} is not a whole mitmproxy flow file. If it is a model's text, add --tools."
        ) from None


def print_flows(name: str) -> None:
    printed = False
    for text in _records(name):
        print(text)
        printed = True
    if not printed:
        raise UserError(f"{name} holds no chat request with tools")
