"""Hermes, Qwen and many others: `<tool_call>` around JSON."""

from toolfix.recover.formats.format import Format

_TAG = r"(?i:tool_calls?|function_call|toolcall)>"
_RESULT = r"(?i:(?:tool|function)[_-]?(?:response|result|output)s?|observation)"
_REASONING_TAGS = ("think", "thinking", "thought", "reasoning")

FORMAT = Format(
    "hermes",
    wrappers=(f"<{_TAG}", r"\[(?i:tool_call)\]"),
    shared_wrappers=("<tools>",),
    closers=(f"</{_TAG}", r"\[/(?i:tool_call)\]", "</tools>"),
    turn_ends=(r"<\|(?:im_end|endoftext)\|>",),
    reasoning=tuple((f"<(?i:{tag})>", f"</(?i:{tag})>") for tag in _REASONING_TAGS),
    results=((f"<{_RESULT}[ >]", f"</{_RESULT}>"),),
)
