"""What is mended on each route: a place in the request, and the function that mends it. The order counts."""

from functools import partial

from toolfix.dialects.chat import chat_mends
from toolfix.dialects.completions import completions_mends
from toolfix.dialects.mending import parts, past_calls, shapes, thinking_settings, tool_schemas
from toolfix.dialects.mending.editing import Mender
from toolfix.dialects.messages import messages_mends, skipped_blocks
from toolfix.dialects.responses import responses_mends

type Steps = list[tuple[str, Mender]]

_CHAT_AND_COMPLETIONS: Steps = [
    ("tools", shapes.listed),
    ("tools.*.function.description", tool_schemas.description),
    ("tools.*.function.parameters", tool_schemas.parameters),
    ("messages.*.tool_call_id", shapes.text),
    ("messages.*.tool_calls", shapes.listed),
    ("messages.*.tool_calls.*.id", shapes.text),
]

STEPS: dict[str, Steps] = {
    "/api/chat": [
        *_CHAT_AND_COMPLETIONS,
        ("messages.*", partial(parts.move_thinking, to="thinking")),
        ("messages.*", chat_mends.message),
        ("messages.*.thinking", shapes.text),
        ("messages.*.tool_calls.*.function.index", shapes.unread(int)),
        ("messages.*.tool_calls.*.function.arguments", past_calls.arguments_as_object),
        ("think", thinking_settings.think),
    ],
    "/v1/chat/completions": [
        *_CHAT_AND_COMPLETIONS,
        ("messages", shapes.without_nulls),
        ("messages.*", partial(parts.move_thinking, to="reasoning")),
        ("messages.*", completions_mends.message),
        ("messages.*.reasoning", shapes.text),
        ("messages.*.tool_calls", shapes.without_nulls),
        ("messages.*.tool_calls.*.index", shapes.unread(int)),
        ("messages.*.tool_calls.*", past_calls.completions_call),
        ("reasoning", thinking_settings.reasoning),
        ("", thinking_settings.reasoning_effort),
    ],
    "/v1/messages": [
        ("tools", shapes.listed),
        ("tools.*.description", tool_schemas.description),
        ("tools.*.input_schema", tool_schemas.parameters),
        ("messages", shapes.without_nulls),
        ("messages.*", messages_mends.message),
        ("messages", past_calls.with_tool_use_ids),
        ("thinking", thinking_settings.switch),
        ("thinking.budget_tokens", shapes.unread(int)),
    ],
    "/v1/responses": [
        ("tools", shapes.listed),
        ("tools.*.description", tool_schemas.description),
        ("tools.*.strict", shapes.unread(bool)),
        ("tools.*.parameters", tool_schemas.parameters),
        ("input", responses_mends.items),
        ("reasoning", thinking_settings.reasoning),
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
