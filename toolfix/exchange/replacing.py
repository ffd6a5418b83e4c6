"""Whether a second try is good enough to replace the first attempt."""

import re
from collections import Counter

from toolfix.core.call import Call
from toolfix.core.fault import Fault, Question
from toolfix.dialects.neutral import Request
from toolfix.dialects.plan import Plan
from toolfix.exchange.result import Result
from toolfix.recover.formats import improvised, plain_json
from toolfix.recover.keys import loose_key
from toolfix.unstick.announcements import answer_in
from toolfix.unstick.unasked import is_unasked
from toolfix.wire_json import readable

# An object or a list, bare or fenced, after any reasoning.
_STRAY_JSON = re.compile(
    r'\s*(?:<think>.*?</think>\s*)?(?:```\w*\s*)?(?:\{|\[\s*[{\["\]]|\[[\d\s.,-]*\]\s*$)', re.DOTALL
)
_UNTAGGED = plain_json.FORMAT.name, improvised.LABEL
_ESCAPE = re.compile(r"\\.")
_ESCAPE_OR_SPACE = re.compile(r"\\+[nrt]?|\s")


def replaces_first(result: Result, fault: Fault, plan: Plan) -> bool:
    calls = result.valid_calls
    if fault.question in (Question.AGAIN, Question.INSTEAD):
        return bool(calls) or _is_real_answer(result, plan.request)
    if not calls or (fault.called and any(call.name not in fault.called for call in calls)):
        return False
    if fault.question is Question.HOW:
        return len(calls) == 1 and _keeps_its_values(calls[0], fault)
    if fault.called:
        return all(_confirms(call, result, fault) for call in calls)
    # The first reply only announced a call, so it names no tool to compare with.
    history = plan.dialect.read_history(plan.request.body)
    return not any(is_unasked(call, fault.written, history) for call in calls)


def _is_real_answer(result: Result, request: Request) -> bool:
    if (
        request.choice.mode == "required"
        or result.doubt
        or not (result.fully_scanned and result.prose.strip())
    ):
        return False
    is_whole = result.reason == "stop" or (result.reason is None and not result.held.strip())
    return is_whole and (request.has_format or not _STRAY_JSON.match(result.prose))


def _keeps_its_values(call: Call, fault: Fault) -> bool:
    """Small models change a value when they write it again, and the constraint is not always applied."""
    for key, readings in fault.readings.items():
        if key not in call.arguments or not _is_among(call.arguments[key], readings):
            return False
    written, keys = _unescaped(fault.written), loose_key(fault.written)
    return all(
        _unescaped(value) in written if isinstance(value, str) else loose_key(key) in keys
        for key, value in call.arguments.items()
        if key not in fault.readings
    )


def _is_among(value: object, readings: tuple[object, ...]) -> bool:
    """It may mix the readings, but its number of backslashes, tabs and breaks must lie between theirs."""
    alike = [readable(reading) for reading in readings if _unescaped(reading) == _unescaped(value)]
    if not alike:
        return False
    found, *possible = (Counter(_ESCAPE.findall(text)) for text in (readable(value), *alike))
    return all(
        min(each[escape] for each in possible) <= found[escape] <= max(each[escape] for each in possible)
        for escape in set(found).union(*possible)
    )


def _confirms(call: Call, result: Result, fault: Fault) -> bool:
    """A small model may pick the same tool by chance, but not the same value too."""
    if call.format in _UNTAGGED and answer_in(result.prose).strip():
        return False  # it is shown once more, perhaps after a refusal that toolfix cannot read
    values = [_bare(value) for value in call.arguments.values() if isinstance(value, str)]
    if not fault.unshown:
        return not values or any(value in _bare(fault.written) for value in values if value)
    return not values or any(_stands_alone(value, _bare(fault.unshown)) for value in values if value)


def _bare(text: str) -> str:
    """Without escapes and whitespace, which each format writes in its own way."""
    return _ESCAPE_OR_SPACE.sub("", text)


def _stands_alone(value: str, markup: str) -> bool:
    return bool(re.search(rf"""["'>:=]{re.escape(value)}["'<,)}}]""", markup))


def _unescaped(value: object) -> str:
    """The same for all the ways in which a value's quotes and backslashes can be read."""
    text = readable(value).replace("\\", "")
    return text[1:-1] if isinstance(value, str) else text
