"""Command R7B and Command A: `<|START_ACTION|>` around a JSON list with `tool_name` and `parameters`."""

from toolfix.recover.formats.format import Format

FORMAT = Format(
    "cohere",
    wrappers=(r"<\|START_ACTION\|>",),
    closers=(r"<\|END_ACTION\|>",),
    turn_ends=(r"<\|END_OF_TURN_TOKEN\|>",),
    turn_starts=(r"<\|START_OF_TURN_TOKEN\|>",),
    reasoning=((r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),),
    results=((r"<\|START_TOOL_RESULT\|>", r"<\|END_TOOL_RESULT\|>"),),
)
