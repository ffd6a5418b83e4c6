"""What to do with a finished attempt."""

import re
from dataclasses import dataclass

from toolfix.core.fault import Fault
from toolfix.dialects.plan import Plan
from toolfix.exchange.faults import FAULTS
from toolfix.exchange.refusals import REFUSALS, Resend
from toolfix.exchange.result import Result

# An object or a list, bare or fenced, after any reasoning.
_STRAY_JSON = re.compile(
    r'\s*(?:<think>.*?</think>\s*)?(?:```\w*\s*)?(?:\{|\[\s*[{\["\]]|\[[\d\s.,-]*\]\s*$)', re.DOTALL
)


@dataclass(frozen=True, slots=True)
class Deliver:
    fault: Fault | None = None  # for which there is no second try


@dataclass(frozen=True, slots=True)
class SecondTry:
    fault: Fault


@dataclass(frozen=True, slots=True)
class Fail:
    """The client gets the error. After a second try, it gets the first reply instead."""

    fault: Fault | None = None


type Verdict = Deliver | Resend | SecondTry | Fail


def verdict(result: Result, plan: Plan) -> Verdict:
    if resend := next(filter(None, (row(result, plan) for row in REFUSALS)), None):
        return resend
    fault = _fault(result, plan)
    if fault and plan.settings.format != "off" and len(plan.faults) < plan.settings.retries:
        return SecondTry(fault)
    if result.error or (plan.fault and (fault or not _replaces_first(result, plan))):
        return Fail(fault)
    return Deliver(fault)


def _fault(result: Result, plan: Plan) -> Fault | None:
    # A reply with a valid call is left alone, and one that was not read in full cannot be judged.
    if result.valid_calls or not (result.fully_scanned and plan.request.callable_tools):
        return None
    return next(filter(None, (row(result, plan) for row in FAULTS)), None)


def _replaces_first(result: Result, plan: Plan) -> bool:
    """Only a valid call or a real answer is better than a failed call."""
    if result.valid_calls:
        return True
    is_whole = result.reason == "stop" or not result.held.strip()
    is_answer = result.prose.strip() and (plan.request.has_format or not _STRAY_JSON.match(result.prose))
    return bool(result.fully_scanned and is_whole and is_answer) and plan.request.choice.mode != "required"
