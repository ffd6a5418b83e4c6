"""Hermes, Qwen and many others: `<tool_call>` around JSON."""

from toolfix.recover.formats.format import Format

_TAG = r"(?:tool_calls?|function_call|TOOLCALL)>"

FORMAT = Format(
    "hermes",
    wrappers=(f"<{_TAG}",),
    closers=(f"</{_TAG}", r"<\|(?:im_end|endoftext)\|>"),
    reasoning=tuple((f"<{tag}>", f"</{tag}>") for tag in ("think", "thinking", "thought", "reasoning")),
)
