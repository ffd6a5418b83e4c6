"""Runs an exchange without sockets."""

import json

from tests.support.client import read_reply
from tests.support.wire import Reply, render
from toolfix.constrain.model import Model
from toolfix.core.settings import Settings
from toolfix.dialects import DIALECTS
from toolfix.exchange.exchange import Exchange
from toolfix.exchange.intake import read_body

DIALECT = {dialect.path: dialect for dialect in DIALECTS}


def start(route, body, model=None, **settings):
    intake = read_body(DIALECT[route], json.dumps(body).encode())
    exchange = Exchange(DIALECT[route], intake.request, intake.body, Settings(**settings), lambda event: None)
    exchange.model = model or Model()
    return exchange


def run(route, body, *replies, split=lambda data: [data], allow_bugs=False, **options):
    """Returns what the client got, with the bodies sent to Ollama as `sent` and the report as `report`."""
    exchange, output, sent = start(route, body, **options), [], []
    for reply in replies:
        assert not exchange.finished, "a scripted reply was not asked for"
        reply = Reply(reply) if isinstance(reply, str) else reply
        turn = exchange.next_turn()
        sent.append(json.loads(turn.body))
        status, _, records = render(turn.dialect.path, reply, sent[-1])
        exchange.begin(status)
        exchange.head_sent |= status == 200 and body["stream"] and not exchange.is_second_try
        output += map(exchange.feed, split(b"".join(records)))
        output.append(exchange.end("the connection broke" if reply.ends == "die" else None))
    assert exchange.finished, "another generation was asked for"
    for event in exchange.report.events:
        if event.bug and not allow_bugs:
            raise event.bug
    got = read_reply(route, body["stream"], exchange.status, b"".join(output))
    got.sent, got.report = sent, exchange.report
    return got
