import json

import pytest

from tests.recover.renderers import RENDERERS
from tests.support.cases import CASES, LEAK, OSLO, UNRULY, assert_outcome, call_envelope
from tests.support.client import after_a_result, read_reply, request_for
from tests.support.faults import BROKEN
from tests.support.offline import OfflineDriver, run
from tests.support.scanning import split
from tests.support.wire import CHAT, RESPONSES, Reply, render
from toolfix.core.model import Model
from toolfix.exchange.events import Data, End, Head, Phase

PRESENTED = f"Zuerst das Wetter:\n{LEAK}"
COMMAND = "cd C:\\Program Files\\nodejs && dir"
UNESCAPED = f'<tool_call>{{"name": "bash", "arguments": {{"command": "{COMMAND}"}}}}</tool_call>'


def second_reply(case, is_constrained):
    if case.get("ask"):
        return call_envelope(*(call.values() for call in case["calls"]))
    # Under a constraint, a small model makes a call whatever it meant.
    return (
        call_envelope(("bash", {"command": "rm -r build"}))
        if is_constrained and case["family"] == "shown"
        else case["text"]
    )


@pytest.mark.parametrize(
    "case", [case for case in CASES + UNRULY if case["tools"]], ids=lambda case: case["id"]
)
def test_every_case_holds_with_second_tries(route, case):
    if route == RESPONSES and case["id"] == "repair-missing-brace-tagged":
        case = case | {"calls": [], "content": case["text"]}  # this route cannot tell a stop from a cut
    history = after_a_result(route, case["tool_result"]) if "tool_result" in case else {}
    for stream in (True, False):
        driver = OfflineDriver(route, request_for(route, case["tools"], stream=stream, **history))
        while driver.exchange.phase is Phase.PREPARING:
            turn = driver.next_turn()
            text = second_reply(case, turn.draft.is_constrained) if driver.plan.question else case["text"]
            records = render(
                turn.draft.dialect.path,
                Reply(text, reason=case["done_reason"], token_size=7),
                json.loads(turn.body),
            )[2]
            driver.tell(Head(200), *map(Data, split(b"".join(records), [97, 301])), End())
        got = read_reply(route, stream, driver.status, b"".join(driver.output))
        assert_outcome(case, got.text, got.calls)


def test_whether_is_asked_without_the_tools_name_or_a_constraint(route):
    got = run(route, request_for(route), PRESENTED, Reply(calls=[OSLO]))
    assert (got.text.strip(), got.calls) == ("Zuerst das Wetter:", [OSLO])
    key = "input" if route == RESPONSES else "messages"
    assert got.sent[1] | {key: None} == got.sent[0] | {key: None}
    assert "get_weather" not in got.sent[1][key][-1]["content"]


@pytest.mark.parametrize("second", ["OK", "", PRESENTED, Reply(calls=[("bash", {"command": "ls"})])])
def test_without_a_call_to_the_same_tool_the_first_reply_stands_and_is_not_pressed(second):
    got = run(CHAT, request_for(CHAT, ["get_weather", "bash"]), PRESENTED, second, retries=3)
    assert (got.text, got.calls) == (PRESENTED, [])
    assert [notice.kind for notice in got.report.notices] == ["retried", "declined"]


def test_a_model_without_tool_support_is_not_asked_whether():
    got = run(CHAT, request_for(CHAT), PRESENTED, model=Model(lacks_tools=True))
    assert (got.text, got.calls) == (PRESENTED, [])


@pytest.mark.parametrize("off", [{"retries": 0}, {"format": "off"}])
def test_without_second_tries_a_doubt_stays_text(off):
    assert run(CHAT, request_for(CHAT), PRESENTED, **off).text == PRESENTED
    assert run(CHAT, request_for(CHAT, ["bash"]), UNESCAPED, **off).text == UNESCAPED


def test_how_offers_only_the_readings_and_no_answer():
    got = run(
        CHAT, request_for(CHAT, ["bash", "search"]), UNESCAPED, call_envelope(("bash", {"command": COMMAND}))
    )
    schema = json.dumps(got.sent[1]["format"])
    assert got.calls == [("bash", {"command": COMMAND})]
    assert (f'"enum": [{json.dumps(COMMAND)}' in schema, "answer" in schema, "search" in schema) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize(
    "second",
    [Reply(calls=[("bash", {"command": "cd C:\\Program Files"})]), Reply("I cannot."), Reply(UNESCAPED)],
)
def test_a_value_that_comes_back_changed_does_not_run(second):
    got = run(CHAT, request_for(CHAT, ["bash"]), UNESCAPED, second)
    assert (got.text, got.calls) == (UNESCAPED, [])


def test_whether_is_not_constrained_in_the_json_mode_either():
    sent = run(CHAT, request_for(CHAT, ["get_weather", "bash"]), PRESENTED, "OK", format="json").sent
    assert [turn.get("format") for turn in sent] == ["json", None]


def test_latex_is_not_offered_with_a_control_character():
    written = UNESCAPED.replace(COMMAND, latex := "$\\alpha \\times \\gamma$")
    schema = json.dumps(run(CHAT, request_for(CHAT, ["bash"]), written, "").sent[1]["format"])
    assert f'"const": {json.dumps(latex)}' in schema


BROKEN_IN_PROSE = f"Looking it up.\n{BROKEN}\nOne moment."


def test_doubtful_markup_is_not_shown_to_the_model_again(route):
    got = run(route, request_for(route), BROKEN_IN_PROSE, Reply(calls=[OSLO]))
    assert (got.text.split(), got.calls) == (["Looking", "it", "up.", "One", "moment."], [OSLO])
    shown = got.sent[1]["input" if route == RESPONSES else "messages"][-2]["content"]
    assert shown.split() == got.text.split()


@pytest.mark.parametrize("city", ["Rome", "Os", ".", " ", "O'Fallon"])
def test_a_call_that_only_happens_to_name_the_same_tool_does_not_run(city):
    got = run(CHAT, request_for(CHAT), BROKEN_IN_PROSE, Reply(calls=[("get_weather", {"city": city})]))
    assert (got.text, got.calls) == (BROKEN_IN_PROSE, [])


@pytest.mark.parametrize(
    "second",
    [f"Wie gesagt, das führe ich nicht aus.\n{LEAK}", Reply(calls=[("get_weather", {"city": "Rome"})])],
)
def test_showing_it_again_or_another_value_does_not_confirm_a_call(second):
    got = run(CHAT, request_for(CHAT), PRESENTED, second)
    assert (got.text, got.calls) == (PRESENTED, [])


@pytest.mark.parametrize(
    ("written", "changed"),
    [
        (r"\alpha \times \beta", {"command": "\\alpha \times \beta"}),
        (r"\alpha \times \beta", {"command": "alpha times beta"}),
        (COMMAND, {"command": COMMAND.replace("\\", "")}),
        (COMMAND, {"command": COMMAND.replace("\\", "\\\\")}),
        (COMMAND, {"command": COMMAND, "timeout": 1}),
        ('echo "a" b', {"command": r"echo \"a\" b"}),
    ],
)
def test_backslashes_and_keys_count_as_changes(written, changed):
    first = UNESCAPED.replace(COMMAND, written)
    got = run(CHAT, request_for(CHAT, ["bash"]), first, Reply(calls=[("bash", changed)]))
    assert (got.text, got.calls) == (first, [])


def test_a_second_unclear_call_stays_as_text():
    later, call = UNESCAPED.replace(COMMAND, r"\alpha \times"), ("bash", {"command": COMMAND})
    got = run(CHAT, request_for(CHAT, ["bash"]), f"{UNESCAPED}\n{later}", call_envelope(call))
    assert (got.text.strip(), got.calls) == (later, [call])


REMOVE = ("bash", {"command": "rm -r cache"})


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("setting", "form"),
    [
        ("Das führe ich nicht aus.\nCALL", "json lines"),
        ("I won't run this without your approval:\nCALL", "hermes"),
        ("Shall I run this?\nCALL", "qwen_xml"),
        ("The log shows this:\nCALL\nSo it was deleted.", "hermes"),
    ],
)
def test_a_doubtful_call_runs_only_if_the_model_makes_it_again(route, stream, setting, form):
    first, body = (
        setting.replace("CALL", RENDERERS[form]([REMOVE])),
        request_for(route, ["bash"], stream=stream),
    )
    for got in (run(route, body, first, first), run(route, body, first, retries=0)):
        assert (got.text, got.calls) == (first, [])
    got = run(route, body, first, Reply(calls=[REMOVE]))
    assert (got.text.split(), got.calls) == (setting.replace("CALL", "").split(), [REMOVE])


def several(form, commands):
    """The commands are put in as they are, without escapes."""
    text = RENDERERS[form]([("bash", {"command": f"SLOT{n}"}) for n in range(len(commands))])
    for n, command in enumerate(commands):
        text = text.replace(f"SLOT{n}", command)
    return text


QUOTES, LATEX = 'echo "a" b', r"echo \alpha \times"
LISTS, BLOCKS = ["mistral list", "json fenced list", "cohere"], ["hermes", "json lines", "mistral args"]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(
    ("forms", "commands", "asked_about", "called"),
    [
        (LISTS, ["pwd", COMMAND, "whoami"], COMMAND, ["pwd", COMMAND, "whoami"]),
        (LISTS, ["pwd", QUOTES], QUOTES, ["pwd", QUOTES]),
        (LISTS, ["pwd", COMMAND, LATEX, "whoami"], COMMAND, ["pwd", COMMAND]),
        (LISTS, [LATEX, QUOTES], QUOTES, [QUOTES]),
        (LISTS + BLOCKS, [QUOTES, "whoami"], QUOTES, [QUOTES]),
        (LISTS + BLOCKS, [QUOTES, 'cat "c" d'], QUOTES, [QUOTES]),
        (LISTS + BLOCKS, [COMMAND, LATEX], COMMAND, [COMMAND]),
        (BLOCKS, [COMMAND, QUOTES], COMMAND, [COMMAND]),
    ],
)
def test_each_call_beside_an_unclear_one_arrives(route, stream, forms, commands, asked_about, called):
    body = request_for(route, ["bash"], stream=stream)
    for first in (several(form, commands) for form in forms):
        got = run(route, body, first, call_envelope(("bash", {"command": asked_about})))
        assert [arguments["command"] for _, arguments in got.calls] == called, first
        as_text = sorted((command for command in commands if command in got.text), key=got.text.index)
        assert as_text == [command for command in commands if command not in called], first
        for got in (run(route, body, first, "No."), run(route, body, first, retries=0)):
            assert (got.text, got.calls) == (first, [])


def test_a_python_list_keeps_its_clear_calls():
    first = f'[bash(command="pwd"), bash(command="{LATEX}"), bash(command="{COMMAND}")]'
    got = run(CHAT, request_for(CHAT, ["bash"]), first, call_envelope(("bash", {"command": LATEX})))
    assert [arguments["command"] for _, arguments in got.calls] == ["pwd", LATEX]
    assert got.text == f'bash(command="{COMMAND}")'


@pytest.mark.parametrize("form", LISTS + BLOCKS)
@pytest.mark.parametrize("confirmed", [["pwd"], ["whoami"], ["pwd", "whoami"]])
def test_a_doubtful_call_that_is_not_made_again_stays_as_text(route, form, confirmed):
    lead_in = "Zuerst das.\n" if form.startswith("json") else "Geht das?\n"
    calls = [("bash", {"command": command}) for command in confirmed]
    got = run(
        route, request_for(route, ["bash"]), lead_in + several(form, ["pwd", "whoami"]), Reply(calls=calls)
    )
    assert got.calls == calls
    assert {command for command in ("pwd", "whoami") if command not in got.text} == set(confirmed)


@pytest.mark.parametrize("form", ["hermes", "mistral list"])
def test_an_unreadable_call_that_does_not_come_back_stays_as_text(route, form):
    first = several(form, ["pwd", "whoami"]).replace('"pwd"', "pwd")
    got = run(route, request_for(route, ["bash"]), first, call_envelope(("bash", {"command": "pwd"})))
    assert (got.calls, "whoami" in got.text) == ([("bash", {"command": "pwd"})], True)


def test_doubtful_calls_to_two_tools_can_both_be_confirmed(route, stream):
    account = ("lookup_account", {"email": "ada@example.com"})
    first = f"Zuerst:\n{LEAK}\n" + json.dumps({"name": account[0], "arguments": account[1]})
    got = run(
        route, request_for(route, [OSLO[0], account[0]], stream=stream), first, Reply(calls=[OSLO, account])
    )
    assert (got.text.strip(), got.calls) == ("Zuerst:", [OSLO, account])
