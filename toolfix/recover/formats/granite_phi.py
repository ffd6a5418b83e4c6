"""Granite 3 and Phi-4: `<|tool_call|>` or `functools` before JSON. Granite 4 writes Hermes."""

from toolfix.literals.cursor import GAP
from toolfix.recover.formats.format import Format

FORMAT = Format(
    "granite_phi",
    wrappers=(r"<\|tool_calls?\|>", rf"\bfunctools(?=\[{GAP}\{{)"),
    closers=(r"<\|/tool_calls?\|>",),
    turn_starts=(r"<\|(?:start_of_role|tool)\|>",),
)
