"""Hermes, Qwen and many others: `<tool_call>` around JSON."""

from toolfix.recover.formats.format import Format

_TAG = r"(?i:tool_calls?|function_call|toolcall)>"
_TOOL_RESULT = r"(?i:(?:tool|function|search)[_-]?(?:response|result|output)s?)"
_REASONING_TAGS = ("think", "thinking", "thought", "reasoning")

FORMAT = Format(
    "hermes",
    wrappers=(f"<{_TAG}", r"\[(?i:tool_call)\]"),
    shared_wrappers=("<tools>",),
    closers=(f"</{_TAG}", r"\[/(?i:tool_call)\]", "</tools>"),
    turn_ends=(r"<\|(?:im_end|endoftext)\|>",),
    turn_starts=(r"<\|im_start\|>",),
    reasoning=(
        *((f"<(?i:{tag})>", f"</(?i:{tag})>") for tag in _REASONING_TAGS),
        (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    ),
    results=(
        (f"<{_TOOL_RESULT}[ >]", f"</{_TOOL_RESULT}>"),
        (rf"\[{_TOOL_RESULT}\]", rf"\[/{_TOOL_RESULT}\]"),
        *((f"<{tag}>", f"</{tag}>") for tag in ("observation", "result", "output")),
        (rf"<\|{_TOOL_RESULT}\|>", rf"<\|(?:/{_TOOL_RESULT}|end)\|>"),
        (r"<\|im_start\|>tool", r"<\|im_end\|>"),
    ),
)
