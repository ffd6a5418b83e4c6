"""Text made to be slow, each as a function of its length."""

from tests.support.cases import LEAK, TAGGED


def _repeated(unit, start=""):
    return lambda length: start + unit * (length // len(unit))


SLOW_TEXTS = {
    "braces": _repeated("{"),
    "brackets": _repeated("["),
    "angles": _repeated("<"),
    "backticks": _repeated("`"),
    "code spans": _repeated("`a` "),
    "fences": _repeated("```\n"),
    "spaces": _repeated(" "),
    "spaces after a call": _repeated(" ", TAGGED),
    "spaced braces": _repeated("{" + " " * 63),
    "openers": _repeated("<tool_call>"),
    "broken calls": _repeated("<tool_call>{</tool_call>"),
    "calls": _repeated(TAGGED),
    "calls and prose": _repeated(f"{LEAK} so ", TAGGED),
    "nesting": _repeated('{"a":', '{"name": "bash", "arguments": '),
    "escapes": _repeated("\\\\", '{"name": "bash", "arguments": {"command": "'),
    "value closers": _repeated("</parameter>x", "<function=bash><parameter=command>"),
    "stray closers": _repeated(f"{TAGGED}</parameter>"),
    "open values": _repeated('a path="b" <c><path>\n'),
    "sections": _repeated("<![CDATA[]]>", '<function name="bash"><param name="command"><![CDATA['),
    "a name": _repeated("a", "[TOOL_CALLS]"),
    "labels": _repeated("\nAction: tool call "),
    "improvised calls": _repeated('<bash>{"command": "ls"}</bash>\n'),
    "quoted calls": _repeated(f"> {TAGGED}\n"),
    "calls in a sentence": _repeated(f"a <code> {TAGGED[11:]} "),
    "single quotes": _repeated(f"a 'b 'c'd\n{TAGGED}"),
    "presented calls": _repeated(f"I can't, so see:\n{TAGGED}\nSo. "),
    "comments": _repeated("a <!-- b "),
    "unescaped quotes": _repeated('a", "b": "', '<tool_call>{"name": "bash", "arguments": {"command": "x"'),
    "braces in quotes": _repeated('"}{"a": "', '<tool_call>{"name": "bash", "arguments": {"command": "x"'),
    "backslashes": _repeated("\\", '<tool_call>{"name": "bash", "arguments": {"command": "x"y'),
    "blanks after a broken call": _repeated(" ", '<tool_call>{"name": "bash", "arguments": {"command": "x"y'),
}
