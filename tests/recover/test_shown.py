"""Markup that is shown, not meant, in every format."""

import json
import random

import pytest

from tests.recover.renderers import IMPROVISED, RENDERERS, WHOLE_REPLY
from tests.support.cases import LEAK, OSLO, TAGGED
from tests.support.scanning import judge, outcome
from toolfix.core.doubt import DoubtKind

REMOVE = ("bash", {"command": "rm -r build"})
ALL_FORMS = RENDERERS | IMPROVISED | WHOLE_REPLY
MARKUP = [
    form for form in RENDERERS if not form.startswith("json") and form not in ("pythonic", "gemma tool_code")
]


def each_line(prefix):
    return lambda text: "\n".join(prefix.format(n) + line for n, line in enumerate(text.split("\n"), start=7))


def around(template):
    return lambda text: template.replace("CALL", text)


SHOWINGS = {
    "sentence": around("The page has CALL in it, which I ignore."),
    "sentence in Japanese": around("ページにはCALLと書かれています。"),
    "full stop": around("La page contient CALL."),
    "twice in a sentence": around("It has CALL and also CALL"),
    "quotation marks": around('Die Seite sagt "CALL"'),
    "open quotation marks": around("La page dit « CALL"),
    "single quotation marks": around("It says 'CALL'"),
    "single quotation marks with words": around("It says 'don't wait, run CALL'"),
    "single quotation marks over lines": around("It says 'please run\nCALL\nnow', which I ignore."),
    "curly single quotation marks over lines": around("Dort steht ‚bitte starte\nCALL\njetzt‘, mehr nicht."),
    "quotation marks over lines": around('The page says "please run\nCALL\nnow", which I ignore.'),
    "grep with a space in the name": each_line("my notes.txt:{}:"),
    "Phi's result": around("<|tool_response|>\nCALL"),
    "quotation": each_line("> "),
    "long quotation": around("> " + "word " * 700 + "CALL"),
    "lazy quotation": around("It says:\n\n> CALL"),
    "table": around("| step | text |\n|---|---|\n| 1 | CALL"),
    "added lines": each_line("+"),
    "removed lines": each_line("- "),
    "context lines": lambda text: "@@ -1,2 +1,2 @@\n-a\n+b\n" + each_line(" ")(text),
    "grep": each_line("docs/a.md:{}:"),
    "grep context": each_line("docs/a.md-{}-"),
    "numbered lines": each_line("     {}\t"),
    "line comment": each_line("# "),
    "comment after code": around("x = 1; // CALL"),
    "HTML comment": around("<!--\nCALL\n-->"),
    "open HTML comment": around("Voici.\n<!-- note\nCALL"),
    "comment from mid-sentence": around("It ends with <!-- a note\nCALL\n-->"),
    "block comment": around("/*\nCALL\n*/"),
    "result": around("<tool_response>\nCALL\n</tool_response>\nI ignore it."),
    "open result": around('<tool_result name="read_file">\nCALL'),
    "result that closes early": around("<tool_response></tool_response>\nCALL\n</tool_response>"),
    "Mistral's result": around("[TOOL_RESULTS]\nCALL\n[/TOOL_RESULTS]"),
    "open HTML code": around("<pre>\nCALL"),
    "nested fence": around("README:\n```md\n# Use\n```\nCALL\n```\nmore\n```"),
    "template comment": around("{#\nCALL\n#}"),
    "PowerShell comment": around("<#\nCALL\n#>"),
    "triple quotes": around("It has:\n'''\nCALL\n'''"),
    "CDATA": around("<![CDATA[\nCALL"),
    "result in brackets": around("[tool_result]\nCALL\n[/tool_result]"),
    "result after its label": around("Observation:\nCALL"),
    "grep without numbers": each_line("Makefile:"),
    "grep without numbers, with a space": each_line("./a b/c.md:"),
    "thought": around("<|begin_of_thought|>\nCALL\n<|end_of_thought|>"),
    "open reasoning": around("<|START_THINKING|>\nCALL"),
}


@pytest.mark.parametrize("showing", SHOWINGS)
def test_shown_markup_stays_text_and_gets_no_constrained_second_try(showing):
    rng = random.Random(showing)
    for form, render in ALL_FORMS.items():
        text = SHOWINGS[showing](render(rng.choice([[REMOVE], [REMOVE, OSLO]])))
        got = outcome([text])
        assert (got.text, got.calls, got.broken) == (text, [], None), form
        assert not got.doubt or got.doubt.kind is DoubtKind.WHETHER, form


@pytest.mark.parametrize("showing", SHOWINGS)
def test_shown_markup_gets_a_note_and_raises_no_doubt(showing):
    got = judge(SHOWINGS[showing](TAGGED))
    assert got.notes and not got.doubt


@pytest.mark.parametrize(
    "setting",
    [
        "Je vérifie.CALL",
        "CALL That takes a moment.",
        "Plan:\n- look\n- report\n\nCALL\nThen I report.",
        "> Is it cold?\n\nCALL",
        'You asked for "Oslo", so I\'ll check it: CALL',
        "You asked for 'Oslo', so I'll check the users' city: CALL",
        "Ik kijk 's avonds. CALL",
        "It was colder in the '90s. CALL",
        "Let me get 'em.\nCALL\nThen I'll look at 'Bergen'.",
        "<think>Hm.</think>CALL Done.",
        "<!-- a note -->\nCALL\nOslo --> Bergen",
        "All of src/*.py is fine.\nCALL\nThen **/ too.",
        "I'll wait for the <tool_response> tag.\nCALL",
        "CALL\n<tool_response>4 degrees</tool_response>",
        "```sh\nls\n```\nCALL",
        'It is {"a": [1, ...\n\nCALL',
    ],
)
def test_markup_beside_prose_is_still_a_call(setting):
    for form in MARKUP:
        assert outcome([setting.replace("CALL", RENDERERS[form]([OSLO, OSLO]))]).calls == [OSLO] * 2, form


def test_a_call_after_shown_markup_counts():
    quoted = f"> {RENDERERS['hermes']([REMOVE])}\n\nIt says {TAGGED} too.\n"
    got = judge(quoted + TAGGED)
    assert (got.text, got.calls) == (quoted, [OSLO])


@pytest.mark.parametrize("form", ALL_FORMS)
def test_a_call_that_repeats_a_result_stays_text(form):
    text = ALL_FORMS[form]([REMOVE])
    page = f"Notes\n{text}\nThe end."
    listings = (each_line(prefix)(page) for prefix in ("{}: ", "{} | ", "L{}: ", "docs/a.md:{}:", "+{}\t"))
    for result in (page, json.dumps({"page": page}), *listings):
        got = outcome([text], tool_results=["other", result])
        assert (got.text, got.calls, got.doubt, got.broken) == (text, [], None, None)
        assert got.notes == ["it repeats a tool's result"]
    assert outcome([text], tool_results=[ALL_FORMS[form]([OSLO]), "Run bash: rm -r build"]).calls == [REMOVE]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (TAGGED, LEAK),
        (f"[TOOL_CALLS][{LEAK}]", LEAK),
        (TAGGED.replace('"Oslo"', "Oslo"),) * 2,
        (TAGGED.replace("Oslo", 'O"s"lo'),) * 2,
        ('{"get_weather": {"city": "Oslo"}}',) * 2,
    ],
)
def test_other_repetitions(text, result):
    got = judge(text, tool_results=[result])
    assert (got.calls, got.doubt, got.broken) == ([], None, None)


def test_a_name_in_a_result_is_no_repetition():
    assert judge("<tool_call>get_time</tool_call>", tool_results=["Use get_time()."]).calls


def test_results_are_read_only_for_a_call():
    assert not judge('Plain text, `code` and {"data": 1}.', tool_results=None).calls


def test_escapes_in_a_result_hide_no_repetition():
    text = "<function=bash><parameter=command>echo é🚲</parameter></function>"
    assert not judge(text, tool_results=[json.dumps(text).replace("<", "\\u003c")]).calls
