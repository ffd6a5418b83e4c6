"""Notices a model that something else makes Ollama load again between this proxy's requests."""

import time
from dataclasses import dataclass

from cachetools import TTLCache

from toolfix.core.context_facts import KnownContext, Loaded
from toolfix.core.notice import Notice

TOO_OFTEN = 3
FORGET_SECONDS = 900
IDLE_SECONDS = 120  # after a longer pause, Ollama may just have unloaded an idle model
MAX_MODELS = 256
_AGAIN = "Ollama reloads this model again and again, which is slow"
_OTHER_SIZE = (
    f"{_AGAIN}. Something else asks for it with another context size, most likely a second toolfix or a "
    "client that goes straight to Ollama: send them all through one toolfix, as `toolfix run --upstream` can"
)
_UNLOADED = (
    f"{_AGAIN}. It is gone between requests, most likely because another model takes its memory or "
    "keep_alive is short: use one model at a time, or raise OLLAMA_KEEP_ALIVE"
)


@dataclass(slots=True)
class _History:
    asked_at: float
    reloads: int = 0
    reloaded_at: float = 0.0


class Reloads:
    def __init__(self) -> None:
        self._histories: TTLCache[object, _History] = TTLCache(MAX_MODELS, FORGET_SECONDS)

    def check(self, model: object, known: KnownContext, running: Loaded) -> list[Notice]:
        """Called before a request, with what is loaded now. `model` is any key that stands for it."""
        now = time.monotonic()
        history = self._histories[model] = self._histories.get(model) or _History(now)
        was_idle, history.asked_at = now - history.asked_at > IDLE_SECONDS, now
        left_at = known.raised_to or known.own.loaded.context
        # While a raise of toolfix's own is loading, /api/ps can show anything.
        if known.tried or running.context == left_at or (was_idle and not running.context):
            return []
        history.reloads = history.reloads + 1 if now - history.reloaded_at < FORGET_SECONDS else 1
        history.reloaded_at = now
        if history.reloads < TOO_OFTEN:
            return []
        detail = _OTHER_SIZE if running.context else _UNLOADED
        return [Notice("warning", detail, is_repeat=history.reloads > TOO_OFTEN)]
