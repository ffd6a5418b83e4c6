"""What servers say when a prompt or a context is too large, and what the client is told."""

import re
from dataclasses import dataclass

# Ollama, its cloud, llama-server, vLLM and LM Studio, in this order.
_TOO_LONG = re.compile(
    r"exceeds the context|longer than the context|exceeded (?:max )?context length"
    r"|exceeds the available context|maximum context length is|greater than the context length",
    re.IGNORECASE,
)
_SIZE = re.compile(r'(?:"n_ctx": ?|context size \(|maximum context length is )(\d{1,9})')
_PROMPT = re.compile(r'(?:"n_prompt_tokens": ?|request \()(\d{1,9})')
_CRASH = re.compile(
    r"memory|alloc|\boom\b|resource|runner|llama-server (?:process|exited)|running the model|\bEOF\b"
    r"|\b(?:un)?load|\bcuda\b|\brocm\b|\bsignal\b|connection (?:\S+ ){0,4}(?:broke|reset|refused)"
    r"|stopped before the end|forcibly closed",
    re.IGNORECASE,
)
_NO_ROOM = re.compile(r"requires more .{0,20}memory|(?:unable|failed) to load|error loading", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Overflow:
    size: int | None
    prompt_tokens: int | None = None

    @classmethod
    def stated_in(cls, error: str) -> "Overflow":
        size, prompt = (pattern.search(error) for pattern in (_SIZE, _PROMPT))
        return cls(int(size[1]) if size else None, int(prompt[1]) if prompt else None)

    @property
    def context(self) -> str:
        return f"context window of {self.size} tokens" if self.size else "context window"

    def message(self, why: str) -> str:
        """Agents look for its first words, and Claude Code reads from the counts how much has to go."""
        counts = f"{self.prompt_tokens} tokens > {self.size} maximum, so " if self.prompt_tokens else ""
        return (
            f"prompt is too long: {counts if self.size else ''}it exceeds the {self.context}. "
            f"Compact or shorten the conversation. The context cannot grow: {why}."
        )


def says_too_long(error: str) -> bool:
    return bool(_TOO_LONG.search(error))


def says_crashed(error: str) -> bool:
    return bool(_CRASH.search(error)) and "cannot reach Ollama" not in error


def says_no_room(error: str) -> bool:
    """Unlike a crash, this would happen again."""
    return bool(_NO_ROOM.search(error))
