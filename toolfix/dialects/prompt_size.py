"""Estimates a prompt's tokens without the model's tokenizer."""

import string
from collections.abc import Sequence
from itertools import takewhile

from toolfix.core.message import Message
from toolfix.core.schemas import as_properties
from toolfix.core.wire_json import readable
from toolfix.dialects.neutral import Request

CHARACTERS_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_CALL = 6
_TOKENS_PER_IMAGE = 800
# These take more tokens than letters do: the extra for each, beyond a quarter of a token.
_PER_DIGIT, _PER_PUNCTUATION = 0.6, 0.2
_DIGITS = string.digits.encode()
_NEITHER = bytes(set(range(256)) - set(_DIGITS + string.punctuation.encode()))


def likely_tokens(history: Sequence[Message], tools: object) -> int:
    tokens = sum(_TOKENS_PER_MESSAGE + _TOKENS_PER_IMAGE * len(message.images) for message in history)
    calls = [(call.name, call.arguments) for message in history for call in message.calls]
    texts = [readable(tools), readable(calls), *(message.text for message in history)]
    # Templates show the thinking only of the turns since the user's last message.
    texts += (message.thinking for message in takewhile(lambda m: m.role != "user", reversed(history)))
    return tokens + _TOKENS_PER_CALL * len(calls) + round(_text_tokens("".join(texts)))


def _text_tokens(text: str) -> float:
    # Counting bytes gives other scripts the greater weight that tokenizers give them.
    data = text.encode(errors="replace")
    dense = data.translate(None, _NEITHER)
    punctuation = len(dense.translate(None, _DIGITS))
    extra = (len(dense) - punctuation) * _PER_DIGIT + punctuation * _PER_PUNCTUATION
    return len(data) / CHARACTERS_PER_TOKEN + extra


def least_tokens(request: Request) -> int:
    """Counts only what every template shows, so it errs low."""
    characters = sum(len(message.text) for message in request.messages)
    characters += sum(len(call.as_text()) for message in request.messages for call in message.calls)
    for tool in request.callable_tools:
        keys = as_properties(tool.schema.get("properties")) or ()
        characters += len(tool.name) + len(tool.description) + 16 * len(keys)
    return characters // CHARACTERS_PER_TOKEN + 1
