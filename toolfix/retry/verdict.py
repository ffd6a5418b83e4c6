"""What to do with a finished attempt."""

from dataclasses import dataclass

from toolfix.core.fault import Fault, Question
from toolfix.request.plan import Plan
from toolfix.retry.faults import FAULTS
from toolfix.retry.refusals import REFUSALS, Refuse, Resend
from toolfix.retry.replacing import replaces_first
from toolfix.retry.result import Result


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


type Verdict = Deliver | Resend | Refuse | SecondTry | Fail


def verdict(result: Result, plan: Plan) -> Verdict:
    if refusal := next(filter(None, (row(result, plan) for row in REFUSALS)), None):
        return refusal
    fault = _fault(result, plan)
    if fault and _may_try_again(fault, plan):
        return SecondTry(fault)
    if result.error or (plan.fault and (fault or not replaces_first(result, plan.fault, plan))):
        return Fail(fault)
    return Deliver(fault)


def _fault(result: Result, plan: Plan) -> Fault | None:
    # A reply with a valid call is left alone, and one that was not read in full cannot be judged.
    if result.valid_calls or not (result.fully_scanned and plan.request.callable_tools):
        return None
    return next(filter(None, (row(result, plan) for row in FAULTS)), None)


def _may_try_again(fault: Fault, plan: Plan) -> bool:
    # Only a failed call is asked for twice. Pressing on would lead the model to what it never meant.
    is_pressing = plan.fault and not {plan.fault.question, fault.question} <= {
        Question.AGAIN,
        Question.REPEAT,
    }
    return len(plan.faults) < plan.settings.second_tries and not is_pressing
