"""The faults that earn a second try, and what the model is told about each."""

import re
from dataclasses import dataclass

from toolfix.core.call import Call
from toolfix.recover.call import NotACall, UnknownTool
from toolfix.recover.tools import Toolset


@dataclass(frozen=True, slots=True)
class Fault:
    kind: str  # free of message content: it goes into the log and the metrics
    complaint: str
    calls: tuple[Call, ...] = ()


EMPTY = Fault("empty reply", "Your last reply was empty, or called a tool that does not exist.")
PARSER_ERROR = Fault("parser error", "Your last tool call was malformed and could not be parsed.")
NO_CALL = Fault("no call", "Your last reply had no tool call, but one is required.")

# What Ollama's built-in parsers say of a bad call. Some pass on Go's JSON or XML error as it is.
_PARSER_ERRORS = re.compile(
    r"error parsing tool call|tool call parsing failed|failed to parse (?:JSON|XML|\w+ JSON|tool call)"
    r"|empty function name|XML syntax error|mismatched arg_key|incomplete \w+ tool call|parse \w+ call to"
    r"|invalid tool call arguments for|llama-server chat error: .{0,200}(?:pars|tool call)"
    r"|^(?:invalid character |(?:unexpected )?EOF$|unexpected end of JSON input|expected element type <"
    r"|json: cannot unmarshal|tool '.{0,200}' not found)",
    re.IGNORECASE,
)


def is_parser_error(message: str) -> bool:
    return bool(_PARSER_ERRORS.search(message))


def unreadable(failure: NotACall) -> Fault:
    if isinstance(failure, UnknownTool):
        return Fault("unknown tool", f"Your last tool call failed: {failure}.")
    return Fault("unreadable call", f"Your last tool call could not be read: {failure}.")


def invalid(calls: list[Call], tools: Toolset) -> Fault:
    real = tuple(call for call in calls if call.name in tools.by_name)
    if not real:
        return unreadable(UnknownTool(calls[0].name))
    return Fault("invalid call", f"Your call to {real[0].name} was invalid: {real[0].error}.", real)
