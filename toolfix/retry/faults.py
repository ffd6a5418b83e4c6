"""The reasons for a second try, and what the model is told about each. A new reason is a row of FAULTS."""

import re
from collections.abc import Callable
from dataclasses import replace

import regex

from toolfix.arguments.toolset import Toolset
from toolfix.core import envelope
from toolfix.core.doubt import DoubtKind
from toolfix.core.fault import ANNOUNCED_CALL, MAX_QUOTED, Fault, Question
from toolfix.literals.failures import UnknownTool
from toolfix.request.plan import Plan
from toolfix.retry.announcements import announces_call, answer_in
from toolfix.retry.result import Result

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
_ARGUMENTS = re.compile(r"""["'<\[](?:arg|param|input|action_input)""", re.IGNORECASE)
_NAME_REACH = 200
_ENDS_SENTENCE = regex.compile(r"""(?r)(?:[\p{Sentence_Terminal}:：…]["'”’)*_]*|\n|```|</think>)\s*\Z""")


def is_parser_error(message: str) -> bool:
    return bool(_PARSER_ERRORS.search(message))


def _loop(result: Result, plan: Plan) -> Fault | None:
    if not (result.ended_by_itself and result.looping_calls):
        return None
    names = " and ".join(dict.fromkeys(call.name for call in result.looping_calls))
    complaint = f"You have already called {names} three times, and the result was the same each time."
    return Fault("loop", complaint, question=Question.INSTEAD)


def _parser_error(result: Result, plan: Plan) -> Fault | None:
    if result.looping_calls:
        return None
    fault = Fault(
        "parser error", "Your last tool call was malformed and could not be parsed.", result.written
    )
    if result.status in (200, 500) and is_parser_error(result.error or ""):
        return fault
    # On /v1, a crash looks like a parser's error. But a call does not start in mid-sentence.
    has_text = bool(result.prose.strip())
    if result.closed_early and (not has_text or _ENDS_SENTENCE.search(result.prose)):
        return replace(fault, takes_only_calls=has_text)
    return None


def _invalid_call(result: Result, plan: Plan) -> Fault | None:
    if not (result.ended_by_itself and result.invalid_calls):
        return None
    offered = {tool.name for tool in plan.request.callable_tools}
    if calls := [call for call in result.invalid_calls if call.name in offered]:
        complaint = f"Your call to {calls[0].name} was invalid: {calls[0].error}."
        return Fault(
            "invalid call",
            complaint,
            envelope.of_calls(calls)[:MAX_QUOTED],
            tuple(call.name for call in calls),
        )
    return _unknown_tool(UnknownTool(result.invalid_calls[0].name), result)


def _unreadable_call(result: Result, plan: Plan) -> Fault | None:
    if not (result.ended_by_itself and result.broken):
        return None
    if isinstance(result.broken, UnknownTool):
        # A second try offers only functions: it would trade a call to another kind of tool for a wrong one.
        is_other_tool = result.broken.name in plan.request.other_tools
        return None if is_other_tool else _unknown_tool(result.broken, result)
    # Only what precedes the arguments can name the tool: a value may hold any word.
    opening = _ARGUMENTS.split(result.held[:_NAME_REACH], maxsplit=1)[0]
    named = Toolset(plan.request.callable_tools).named_in(opening)
    complaint = f"Your last tool call could not be read: {result.broken}."
    return Fault("unreadable call", complaint, result.written, (named.name,) if named else ())


def _unknown_tool(unknown: UnknownTool, result: Result) -> Fault:
    attempted = " ".join([result.written, *(call.as_text() for call in result.invalid_calls)])
    return Fault(
        "unknown tool",
        f"Your last tool call failed: {unknown}.",
        result.written,
        unshown=attempted.replace(unknown.name, "", 1),
    )


def _unclear_value(result: Result, plan: Plan) -> Fault | None:
    doubt = result.doubt
    if not (result.ended_by_itself and doubt and doubt.kind is DoubtKind.HOW):
        return None
    complaint = f"Your last tool call could not be read: {doubt.rule}."
    return Fault("unclear value", complaint, result.written, (doubt.tool,), Question.HOW, doubt.readings)


def _missing_call(result: Result, plan: Plan) -> Fault | None:
    if result.ended_by_itself and plan.request.choice.mode == "required":
        return Fault("no call", "Your last reply had no tool call, but one is required.", result.written)
    return None


def _may_ask_whether(result: Result, plan: Plan) -> bool:
    # The question may not be constrained, so it is only for a model that has its own way to call.
    return result.ended_by_itself and not (plan.model.lacks_tools or result.was_constrained)


def _doubtful_call(result: Result, plan: Plan) -> Fault | None:
    if not (result.doubt and _may_ask_whether(result, plan)):
        return None
    fault = Fault("doubtful call", "", result.written, result.doubt.named, Question.WHETHER)
    # Shown its own markup, a small model writes it again whatever it meant. So it must find the call itself.
    return (
        replace(fault, written=result.prose_beside_doubt, unshown=result.held)
        if result.doubt.is_markup
        else fault
    )


def _announced_call(result: Result, plan: Plan) -> Fault | None:
    request = plan.request
    if not (plan.settings.unstick and _may_ask_whether(result, plan)) or request.has_format:
        return None
    if (answer := answer_in(result.prose)).strip():
        # A stop sequence may have ended the reply, and a nudge could make a call of one that was shown.
        is_whole = not request.has_stop and len(result.prose) < MAX_QUOTED
        is_due = is_whole and not result.resembles_call and announces_call(answer)
    else:
        is_due = result.has_thinking or bool(result.prose.strip())
    return Fault(ANNOUNCED_CALL, "", result.written, question=Question.WHETHER) if is_due else None


def _empty_reply(result: Result, plan: Plan) -> Fault | None:
    # One token is the end of the turn itself. A /v1 stream may not count its tokens at all.
    wrote_something = result.output_tokens is None or result.output_tokens > 1
    if result.ended_by_itself and wrote_something and not result.prose.strip():
        return Fault("empty reply", "", question=Question.REPEAT)
    return None


# The first row that finds a fault decides.
FAULTS: tuple[Callable[[Result, Plan], Fault | None], ...] = (
    _loop,
    _parser_error,
    _invalid_call,
    _unreadable_call,
    _unclear_value,
    _missing_call,
    _doubtful_call,
    _announced_call,
    _empty_reply,
)
