"""Whether a second try is good enough to replace the first attempt."""

import re

from toolfix.core.fault import Fault, Question
from toolfix.dialects.neutral import Request
from toolfix.recover.formats import improvised, plain_json
from toolfix.request.plan import Plan
from toolfix.retry.announcements import answer_in, has_unasked, only_looks
from toolfix.retry.result import Result
from toolfix.retry.same_values import has_no_new_value, keeps_its_values, shares_a_value

# An object or a list, bare or fenced, after any reasoning.
_STRAY_JSON = re.compile(
    r'\s*(?:<think>.*?</think>\s*)?(?:```\w*\s*)?(?:\{|\[\s*[{\["\]]|\[[\d\s.,-]*\]\s*$)', re.DOTALL
)
_UNTAGGED = plain_json.FORMAT.name, improvised.LABEL


def replaces_first(result: Result, fault: Fault, plan: Plan) -> bool:
    calls = result.valid_calls
    if fault.kind == "unknown tool" and not all(
        only_looks(c.name) or has_no_new_value(c, fault) for c in calls
    ):
        return False  # told that its tool does not exist, a small model does something else instead
    if fault.question in (Question.AGAIN, Question.REPEAT, Question.INSTEAD):
        return bool(calls) or (not plan.faults[0].takes_only_calls and _is_real_answer(result, plan.request))
    if not calls or (fault.called and any(call.name not in fault.called for call in calls)):
        return False
    if fault.question is Question.HOW:
        return len(calls) == 1 and keeps_its_values(calls[0], fault)
    if fault.called:
        return not _shows_it_again(result) and all(shares_a_value(call, fault) for call in calls)
    # The first reply only announced a call, so it names no tool to compare with.
    return not has_unasked(calls, fault.written)


def _is_real_answer(result: Result, request: Request) -> bool:
    if (
        request.choice.mode == "required"
        or result.doubt
        or not (result.fully_scanned and result.prose.strip())
    ):
        return False
    is_whole = result.reason == "stop" or (result.reason is None and not result.held.strip())
    return is_whole and (request.has_format or not _STRAY_JSON.match(result.prose))


def _shows_it_again(result: Result) -> bool:
    """The prose beside untagged JSON may be a refusal in a language that toolfix cannot read."""
    is_untagged = any(call.format in _UNTAGGED for call in result.valid_calls)
    return is_untagged and bool(answer_in(result.prose).strip())
