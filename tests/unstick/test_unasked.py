import pytest

from tests.support.client import after_a_result, request_for
from tests.support.offline import run
from tests.support.wire import CHAT, Reply
from toolfix.core.call import Call
from toolfix.unstick.unasked import has_unasked

TOOLS = ["bash", "read_file"]


def bash(command):
    return "bash", {"command": command}


@pytest.mark.parametrize(
    ("prompt", "text", "call"),
    [
        ("What does rm -r build do?", "It deletes the folder. In detail:", bash("rm -r build")),
        ("I saw `git push -f` in a script. Is that safe?", "The risks:", bash("git push -f")),
        ("Can you explain make clean?", "In short:", bash("make clean")),
        ("Was macht der Befehl Reboot?", "Er startet neu. Im Einzelnen:", bash("reboot")),
        ("¿Qué hace make clean?", "En detalle:", bash("make clean")),
        ("reboot 是什么？", "说明：", bash("reboot")),
        ("reboot是什么？", "说明：", bash("reboot")),
        ("Write a haiku.", "Here is a haiku:", bash("echo rain")),
        ("Explain how to delete a file.", "Use rm, like this:", bash("rm a.txt")),
    ],
)
def test_an_unfinished_answer_does_not_become_an_action(route, stream, prompt, text, call):
    got = run(route, request_for(route, TOOLS, stream=stream, prompt=prompt), text, Reply(calls=[call]))
    assert (got.text, got.calls) == (text, [])


@pytest.mark.parametrize(
    ("prompt", "text", "call"),
    [
        ("Does pytest pass?", "Let me run it:", bash("pytest")),
        ("Does pytest pass?", "<think>I must run it.</think>", bash("pytest")),
        ("Can you run pytest?", "First the tests:", bash("pytest")),
        ("Führe pytest aus.", "Ich starte die Tests:", bash("pytest")),
        ("Was ist sonst alles als Datei im Ordner?", "Ich sehe nach:", bash("ls")),
        ("Was steht in a.txt?", "Ich öffne die Datei:", ("read_file", {"path": "a.txt"})),
        ("Show a.txt.", "Here is the file:", ("read_file", {"path": "a.txt"})),
        ("Run the tests.", "Here is what I'll do:", bash("pytest")),
    ],
)
def test_a_call_that_was_promised_or_ordered_or_only_looks_is_delivered(prompt, text, call):
    assert run(CHAT, request_for(CHAT, TOOLS, prompt=prompt), text, Reply(calls=[call])).calls == [call]


@pytest.mark.parametrize(
    ("name", "only_looks"),
    [("Read", True), ("mcp__db__list_rows", True), ("delete_list", False), ("search_replace", False)],
)
def test_a_tools_name_says_whether_it_only_looks(name, only_looks):
    assert has_unasked([Call(name, {})], "Here it is:", []) != only_looks


def test_a_question_in_a_result_is_not_the_users(route):
    body = request_for(route, TOOLS, **after_a_result(route, "Did you run make?"))
    assert run(route, body, "Weiter:", Reply(calls=[bash("make")])).calls == [bash("make")]
