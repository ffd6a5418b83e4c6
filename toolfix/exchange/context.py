"""Notices a prompt that Ollama cut to fit the model's context, which it does without a word."""

from toolfix.core.schemas import properties
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.neutral import Request

_CHARACTERS_PER_TOKEN = 4
_SMALLEST_CONTEXT = 2048
# A cut prompt counts as the whole context or, in newer Ollama, as two or three tokens over half of it.
_CUT_COUNTS = {2**power + extra for power in range(11, 19) for extra in (0, 2, 3)}

ADVICE = (
    "raise OLLAMA_CONTEXT_LENGTH where Ollama starts, or num_ctx in the Modelfile or the request's options"
)


def estimated_tokens(dialect: Dialect, request: Request) -> int:
    """Counts only what every template shows, so it errs low."""
    characters = sum(
        len(message.text) + sum(len(call.as_text()) for call in message.calls)
        for message in dialect.read_history(request)
    )
    for tool in request.callable_tools:
        characters += len(tool.name) + len(tool.description) + 16 * len(properties(tool.schema))
    return characters // _CHARACTERS_PER_TOKEN


def overflow_warning(dialect: Dialect, request: Request, body_size: int, prompt_tokens: int) -> str | None:
    context = request.context_length
    filled = prompt_tokens in _CUT_COUNTS or prompt_tokens == context
    # The share of the estimate below which tokens must have gone missing.
    share = 1.25 if filled else 0.6
    if not 0 < prompt_tokens < share * body_size / _CHARACTERS_PER_TOKEN:
        return None
    estimate = estimated_tokens(dialect, request)
    if prompt_tokens >= share * estimate or not (filled or estimate > (context or _SMALLEST_CONTEXT)):
        return None
    return (
        f"the prompt very likely did not fit the model's context "
        f"(about {estimate} tokens sent, {prompt_tokens} read): {ADVICE}"
    )
