"""DeepSeek V3 and R1 (fenced JSON), V3.1 (bare JSON), and DSML from V3.2 on. Step 3 uses its tokens."""

import regex

from toolfix.core.message import Call
from toolfix.literals.cursor import GAP, NAME, Parse
from toolfix.recover.formats.format import Form, Format, Reading
from toolfix.recover.formats.invoke_xml import invoke_form, parameter_tags


def _token(words: str) -> str:
    """Tokenizers and templates turn the full-width bar and the low block into their look-alikes."""
    return "<[｜|]" + words.replace(" ", r"(?:[▁_ ]|\\_)") + "[｜|]>"


_SEPARATOR = _token("tool sep")
_HEAD = regex.compile(
    rf"{_token('tool call begin')}{GAP}(?:function{_SEPARATOR}{GAP}({NAME})\s"
    rf"|({NAME}){GAP}{_SEPARATOR}(?={GAP}[{{`]))"
)
_STEP_HEADER = f"{_token('tool call begin')}{GAP}function{_SEPARATOR}(?={GAP}<)"
_FENCE = regex.compile(rf"{GAP}```(?:json)?(?=[\s{{])")
_FENCE_END = regex.compile(GAP + "```")
_DSML = r"[｜|]{1,2} ?DSML ?[｜|]{1,2} ?"
_DSML_CALLS = _DSML + "(?:function_|tool_)?calls>"


def read(reading: Reading) -> Parse[list[Call]]:
    head = yield from reading.expect(_HEAD)
    name = reading.name(head[1] or head[2])
    fenced = yield from reading.cursor.take(_FENCE)
    arguments = yield from reading.json_arguments()
    if fenced:
        yield from reading.cursor.take(_FENCE_END)
    return [Call(name, arguments)]


FORMAT = Format(
    "deepseek",
    wrappers=(_token("tool calls(?: begin)?"), f"<{_DSML_CALLS}", _STEP_HEADER),
    forms=(Form(_HEAD.pattern, read), invoke_form(_DSML)),
    closers=(_token("tool calls? end"), f"</{_DSML_CALLS}", f"</{_DSML}invoke>"),
    headers=(_token("Assistant"),),
    turn_ends=(_token("end of sentence"),),
    turn_starts=(_token("(?:User|Assistant)"),),
    results=((_token("tool outputs? begin"), _token("tool outputs? end")),),
    value_tags=(parameter_tags(_DSML),),
)
