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
    "a name": _repeated("a", "[TOOL_CALLS]"),
}
