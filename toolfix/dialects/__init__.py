"""One API each: its requests, and its bytes to and from the neutral forms. None knows a model's markup."""

from toolfix.dialects.chat.chat_api import CHAT
from toolfix.dialects.completions.completions_api import COMPLETIONS
from toolfix.dialects.dialect import Dialect
from toolfix.dialects.messages.messages_api import MESSAGES
from toolfix.dialects.responses.responses_api import RESPONSES

DIALECTS = (CHAT, COMPLETIONS, MESSAGES, RESPONSES)


def dialect_of(path: str) -> Dialect | None:
    """The path may have a query, and a prefix if Ollama sits behind another proxy."""
    route = path.partition("?")[0]
    return next((dialect for dialect in DIALECTS if route.endswith(dialect.path)), None)
