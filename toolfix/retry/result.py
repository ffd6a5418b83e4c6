"""The facts about a finished attempt that its verdict rests on."""

import re
from dataclasses import dataclass

from toolfix.dialects.neutral import Ending
from toolfix.reply.stage import Findings
from toolfix.request.plan import Draft

_UNSEEN_TOKENS = 50  # that a reply may have for its tags and its end
# What Ollama's built-in parsers say of a bad call. Some pass on Go's JSON or XML error as it is.
_PARSER_ERRORS = re.compile(
    r"error parsing tool call|tool call parsing failed|failed to parse (?:JSON|XML|\w+ JSON|tool call)"
    r"|empty (?:\w+ )?(?:function|tool call) name|XML syntax error|mismatched arg_key"
    r"|incomplete \w+ tool call|parse \w+ call to|undeclared \w+ function|Glimmer recipient"
    r"|(?:missing|malformed|unterminated) ATEM|invalid tool call arguments for|expected peg-\w+ format"
    r"|llama-server chat error: .{0,200}(?:pars|tool call)"
    r"|^(?:invalid character |(?:unexpected )?EOF$|unexpected end of JSON input|expected element type <"
    r"|json: cannot unmarshal|tool '.{0,200}' not found|Failed to parse input at pos)",
    re.IGNORECASE,
)


def is_parser_error(message: str) -> bool:
    return bool(_PARSER_ERRORS.search(message))


@dataclass(frozen=True, slots=True)
class Failure:
    message: str
    status: int | None = 200  # None if the server never answered
    body: bytes = b""
    closed_early: bool = False  # the stream ended cleanly but unfinished, on a route that hides errors


@dataclass(slots=True)
class Result:
    draft: Draft
    findings: Findings
    ending: Ending
    failure: Failure | None = None
    has_begun: bool = False  # the model gave a token

    @property
    def written(self) -> str:
        """The model's text, as a second try shows it again."""
        return str(self.findings.written)

    @property
    def prose(self) -> str:
        return str(self.findings.prose)

    @property
    def error(self) -> str:
        return self.failure.message if self.failure else ""

    @property
    def status(self) -> int | None:
        return self.failure.status if self.failure else 200

    @property
    def ended_by_itself(self) -> bool:
        return not self.failure and self.ending.reason in ("stop", None)

    @property
    def lost_tokens(self) -> bool:
        """Whether the server counted more tokens than can have arrived. A token is at least one byte."""
        return self.ending.usage.get("output", 0) > self.findings.arrived_bytes + _UNSEEN_TOKENS
