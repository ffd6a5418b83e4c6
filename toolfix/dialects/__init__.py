"""One API each: its requests, and its bytes to and from the neutral forms. None knows a model's markup."""

from toolfix.dialects.anthropic import MESSAGES
from toolfix.dialects.chat import CHAT
from toolfix.dialects.openai import COMPLETIONS
from toolfix.dialects.responses import RESPONSES

DIALECTS = (CHAT, COMPLETIONS, MESSAGES, RESPONSES)
