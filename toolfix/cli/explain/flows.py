"""Prints the records in a flow file. A flow's number is its place in the file."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

from mitmproxy import http
from mitmproxy.exceptions import FlowReadException
from mitmproxy.io import FlowReader

from toolfix.cli.errors import UserError
from toolfix.cli.explain.dry_run import dry_run
from toolfix.cli.explain.files import read_bytes
from toolfix.record import stored
from toolfix.record.render import render, render_line
from toolfix.wire_json import Json

MOST_IN_FULL = 5


@dataclass(frozen=True, slots=True)
class Chat:
    number: int
    record: Json
    is_dry_run: bool

    def in_full(self) -> str:
        origin = " (recorded without toolfix; a dry run)" if self.is_dry_run else ""
        return f"Flow {self.number}{origin}: {render(self.record)}"

    def in_brief(self) -> str:
        return f"Flow {self.number}{' (dry run)' if self.is_dry_run else ''}: {render_line(self.record)}"


def _chats(name: str) -> Iterator[Chat]:
    try:
        for number, flow in enumerate(FlowReader(io.BytesIO(read_bytes(name))).stream(), 1):
            if not isinstance(flow, http.HTTPFlow):
                continue
            if record := flow.metadata.get(stored.KEY):
                yield Chat(number, record, is_dry_run=False)
            elif record := dry_run(flow):
                yield Chat(number, record, is_dry_run=True)
    except FlowReadException:
        raise UserError(
            f"{name} is not a whole mitmproxy flow file. If it is a model's text, add --tools."
        ) from None


def print_flow(name: str, number: int) -> None:
    if not (chat := next((chat for chat in _chats(name) if chat.number == number), None)):
        raise UserError(f"{name} has no chat request as flow {number}. Without --flow, they are listed.")
    print(chat.in_full())


def print_flows(name: str, *, all_in_full: bool) -> None:
    chats: list[Chat] = []
    try:
        for chat in _chats(name):
            chats.append(chat)
    finally:  # a file that was cut short still shows the flows before the cut
        is_brief = len(chats) > MOST_IN_FULL and not all_in_full
        for chat in chats:
            print(chat.in_brief() if is_brief else chat.in_full())
        if is_brief:
            print("\n--flow N shows one flow in full, and --all shows them all.")
    if not chats:
        raise UserError(f"{name} holds no chat request with tools")
