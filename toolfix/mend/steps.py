"""What is mended on each route: a place in the request, and the function that mends it. The order counts."""

from functools import partial

from toolfix.mend import (
    calls,
    chat_content,
    completions_content,
    messages_content,
    parts,
    responses_items,
    schemas,
    shapes,
    skipped_blocks,
    thinking,
)
from toolfix.mend.editing import Mender

type Steps = list[tuple[str, Mender]]

_CHAT_AND_COMPLETIONS: Steps = [
    ("tools", shapes.listed),
    ("tools.*.function.description", schemas.description),
    ("tools.*.function.parameters", schemas.parameters),
    ("messages.*.tool_call_id", shapes.text),
    ("messages.*.tool_calls", shapes.listed),
    ("messages.*.tool_calls.*.id", shapes.text),
]

STEPS: dict[str, Steps] = {
    "/api/chat": [
        *_CHAT_AND_COMPLETIONS,
        ("messages.*", partial(parts.move_thinking, to="thinking")),
        ("messages.*", chat_content.message),
        ("messages.*.thinking", shapes.text),
        ("messages.*.tool_calls.*.function.index", shapes.unread(int)),
        ("messages.*.tool_calls.*.function.arguments", calls.arguments_as_object),
        ("think", thinking.think),
    ],
    "/v1/chat/completions": [
        *_CHAT_AND_COMPLETIONS,
        ("messages", shapes.without_nulls),
        ("messages.*", partial(parts.move_thinking, to="reasoning")),
        ("messages.*", completions_content.message),
        ("messages.*.reasoning", shapes.text),
        ("messages.*.tool_calls", shapes.without_nulls),
        ("messages.*.tool_calls.*.index", shapes.unread(int)),
        ("messages.*.tool_calls.*", calls.completions_call),
        ("reasoning", thinking.reasoning),
        ("", thinking.reasoning_effort),
    ],
    "/v1/messages": [
        ("tools", shapes.listed),
        ("tools.*.description", schemas.description),
        ("tools.*.input_schema", schemas.parameters),
        ("messages", shapes.without_nulls),
        ("messages.*", messages_content.message),
        ("messages", calls.with_tool_use_ids),
        ("thinking", thinking.switch),
        ("thinking.budget_tokens", shapes.unread(int)),
    ],
    "/v1/responses": [
        ("tools", shapes.listed),
        ("tools.*.description", schemas.description),
        ("tools.*.strict", shapes.unread(bool)),
        ("tools.*.parameters", schemas.parameters),
        ("input", responses_items.items),
        ("reasoning", thinking.reasoning),
    ],
}

# What Ollama accepts and then keeps from the model.
SKIPPED: dict[str, Steps] = {
    "/v1/messages": [
        ("system", skipped_blocks.system),
        ("messages.*.content.*", skipped_blocks.message_block),
    ],
    "/v1/responses": [
        ("input.*.content.*", skipped_blocks.stored_image),
        ("input.*.output.*", skipped_blocks.stored_image),
    ],
}
