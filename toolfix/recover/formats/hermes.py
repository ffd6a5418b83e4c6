"""Hermes, Qwen and many others: `<tool_call>` around JSON."""

from toolfix.recover.formats.format import Format

_TAG = r"(?i:tool_calls?|function_call|toolcall)>"
_REASONING_TAGS = ("think", "thinking", "thought", "reasoning")

FORMAT = Format(
    "hermes",
    wrappers=(f"<{_TAG}",),
    closers=(f"</{_TAG}",),
    turn_ends=(r"<\|(?:im_end|endoftext)\|>",),
    reasoning=tuple((f"<(?i:{tag})>", f"</(?i:{tag})>") for tag in _REASONING_TAGS),
)
