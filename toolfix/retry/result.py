from dataclasses import dataclass

from toolfix.core.context_facts import Sizing
from toolfix.core.doubt import Doubt
from toolfix.core.message import Call
from toolfix.literals.failures import NotACall


@dataclass(frozen=True, slots=True)
class Result:
    """The facts about a finished attempt that its verdict rests on."""

    status: int | None = 200  # None if Ollama never answered
    error: str | None = None
    error_body: bytes = b""
    has_begun: bool = False  # the model gave a token
    closed_early: bool = False  # the stream ended cleanly but unfinished, on a route that hides errors
    reason: str | None = "stop"
    output_tokens: int | None = None
    sizing: Sizing | None = None
    written: str = ""  # the start of the model's text
    prose: str = ""  # the text that the client would get
    prose_beside_doubt: str = ""
    has_thinking: bool = False
    resembles_call: bool = False  # some of the text did, and stayed text
    held: str = ""  # the part of the model's text that looked like a call, and what follows it
    valid_calls: tuple[Call, ...] = ()
    invalid_calls: tuple[Call, ...] = ()
    looping_calls: tuple[Call, ...] = ()  # valid, but they keep giving the same result
    broken: NotACall | None = None
    doubt: Doubt | None = None
    was_constrained: bool = False
    fully_scanned: bool = True

    @property
    def ended_by_itself(self) -> bool:
        return not self.error and self.reason in ("stop", None)
