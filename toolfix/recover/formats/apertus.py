"""Apertus: `<|tools_prefix|>` around a JSON list of objects, each with a tool's name as its only key."""

from toolfix.recover.formats.format import Format

FORMAT = Format(
    "apertus",
    wrappers=(r"<\|tools_prefix\|>",),
    closers=(r"<\|tools_suffix\|>",),
    turn_ends=(r"<\|assistant_end\|>",),
    turn_starts=(r"<\|user_start\|>",),
    reasoning=((r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),),
    ends_reasoning=(r"<\|tools_prefix\|>",),
)
