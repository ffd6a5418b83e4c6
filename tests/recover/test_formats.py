import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.recover.renderers import RENDERERS, WHOLE_REPLY
from tests.support.cases import OSLO
from tests.support.scanning import ALL_TOOLS, SIZES, scan, split
from toolfix import recover_calls
from toolfix.recover.formats import FORMATS

AWKWARD = [
    '"',
    "'",
    "\\",
    "\n",
    "}",
    "]",
    ")",
    "```",
    "<tool_call>",
    "</think>",
    "[TOOL_CALLS]",
    "null",
    "3",
    "&",
]
# Before a letter, JSON's escapes for a backspace and a form feed are taken to be literal text.
TEXT = st.lists(
    st.text(st.characters(codec="utf-8", exclude_characters="\b\f"), max_size=6) | st.sampled_from(AWKWARD),
    max_size=4,
).map("".join)
PATH = TEXT.map(lambda text: "".join(filter(str.isprintable, text)))  # see test_windows_paths.py
EDIT = st.fixed_dictionaries({"old_text": TEXT, "new_text": TEXT}, optional={"replace_all": st.booleans()})
SEARCH = {
    "limit": st.integers(-(10**30), 10**30),
    "exact": st.booleans(),
    "min_score": st.floats(allow_nan=False, allow_infinity=False),
    "tags": st.lists(TEXT, max_size=3),
}
CALL = st.one_of(
    st.tuples(st.just("search"), st.fixed_dictionaries({"query": TEXT}, optional=SEARCH)),
    st.tuples(st.just("edit"), st.fixed_dictionaries({"path": PATH, "edits": st.lists(EDIT, max_size=2)})),
    st.tuples(st.just("web-fetch"), st.fixed_dictionaries({"url": TEXT})),
    st.tuples(st.just("calendar.create_event"), st.fixed_dictionaries({"title": TEXT, "start": TEXT})),
    st.just(("get_time", {})),
)
ALL_FORMS = RENDERERS | WHOLE_REPLY
REASONING = st.sampled_from(["", "<think>Hm.</think>", "Hm.</think>", "[THINK]Hm.[/THINK]"])


@settings(max_examples=40)
@given(calls=st.lists(CALL, min_size=1, max_size=3), sizes=SIZES, reasoning=REASONING)
def test_calls_are_read_back(calls, sizes, reasoning):
    for form, render in ALL_FORMS.items():
        text, read = scan(split(reasoning + render(calls), sizes))
        assert (text, json.dumps(read)) == (reasoning, json.dumps(calls)), form


@pytest.mark.parametrize("form", ALL_FORMS)
def test_a_cut_gives_the_whole_call_or_the_text(form):
    call = ("search", {"query": "tides", "limit": 25})
    written = ALL_FORMS[form]([call])
    for length in range(len(written)):
        text, calls = scan([written[:length]], reason="length")
        assert calls == [call] or (text, calls) == (written[:length], [])


@pytest.mark.parametrize("form", RENDERERS)
def test_a_call_is_labelled_with_its_family(form):
    assert recover_calls(RENDERERS[form]([OSLO]), ALL_TOOLS).calls[0].format == form.split()[0]


@pytest.mark.parametrize("form", ALL_FORMS)
def test_an_unknown_name_stays_text(form):
    written = ALL_FORMS[form]([("launch", {"city": "Oslo"})])
    assert scan([written]) == (written, [])


def test_every_family_has_a_renderer():
    assert {form.split()[0] for form in RENDERERS} == {family.name for family in FORMATS}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('a</param><param name="y">b</param></function>', None),
        ("<item><![CDATA[a]]></param></item>", None),
        ("a]]]]><![CDATA[>b", "a]]>b"),
    ],
)
def test_tags_in_minicpms_cdata_are_text(written, meant):
    text = f"<function name='bash'><param name='command'><![CDATA[{written}]]></param></function>"
    call = ("bash", {"command": meant or written})
    assert scan(f"{text}<tool_sep>{text}") == ("", [call, call])


def test_apertus_calls_from_within_its_deliberation():
    thought, call = (
        "<|inner_prefix|>Hm.",
        '<|tools_prefix|>[{"get_weather": {"city": "Oslo"}}]<|tools_suffix|>',
    )
    assert scan(thought + call) == scan([thought + call]) == (thought, [OSLO])
    assert scan(f"{thought}\n{call}\nNo.<|inner_suffix|>Where?")[1] == []
    assert scan(f"{thought}\n{RENDERERS['hermes']([OSLO])}")[1] == []
