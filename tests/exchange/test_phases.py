import re

from tests.support.cases import LEAK, TAGGED
from tests.support.client import read_reply, request_for
from tests.support.faults import BROKEN
from tests.support.offline import OfflineDriver, records
from tests.support.paths import ROOT
from tests.support.wire import CHAT, Reply
from toolfix.exchange.events import NEXT, Data, End, Head, Phase, Stop, Tick


def test_the_docs_show_every_transition():
    rows = re.findall(
        r"^\| `([A-Z]+)` \|.*\| ([`A-Z, ]+) \|$", (ROOT / "docs/architecture.md").read_text(), re.M
    )
    assert {Phase[name]: {Phase[n] for n in re.findall(r"[A-Z]+", later)} for name, later in rows} == NEXT


def test_nothing_follows_the_end():
    driver = OfflineDriver(CHAT, request_for(CHAT))
    driver.next_turn()
    driver.tell(Head(200), *map(Data, records(CHAT, Reply(LEAK))))
    assert [driver.exchange.handle(event) for event in (Data(b"{}\n"), End("broke"), Tick(), Stop())] == [
        []
    ] * 4


def test_a_stop_during_a_second_try_releases_the_first_reply(route):
    driver = OfflineDriver(route, request_for(route))
    driver.next_turn()
    driver.tell(Head(200), *map(Data, records(route, Reply(f"So {BROKEN}"))), End())
    second = driver.next_turn().draft.dialect.path
    driver.tell(Head(200), *map(Data, records(second, Reply(TAGGED, ends="hang"))), Stop())
    got = read_reply(route, True, driver.status, b"".join(driver.output))
    assert (got.text, got.calls, got.error) == (f"So {BROKEN}", [], "toolfix is stopping")
