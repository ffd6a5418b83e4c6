"""The step that turns a request into a second try.

It only appends, so Ollama's prompt cache holds for all that the first attempt has read.
"""

from contextlib import suppress
from dataclasses import replace

from toolfix.core.fault import ANNOUNCED_CALL, Fault, Question
from toolfix.core.message import Message
from toolfix.dialects.neutral import Request
from toolfix.request.constrain import prompt
from toolfix.request.constrain.constraint import with_any_call, with_envelope, with_pinned_call
from toolfix.request.constrain.grammar import MAX_CALLS
from toolfix.request.plan import Draft, Plan


def correct(draft: Draft, plan: Plan) -> Draft:
    if not (fault := plan.fault):
        return draft
    request = plan.request
    if fault.question is Question.REPEAT:
        return _repeated(draft, request)
    note = prompt.correction(fault, request.choice, wraps_answers=not request.has_format)
    appended = [Message("user", note)]
    history = draft.dialect.read_history(draft.body)
    # Many templates refuse two messages of one role in a row, and some an empty one.
    if history and history[-1].role != "assistant":
        appended.insert(0, Message("assistant", fault.written.strip() or prompt.NO_REPLY))
    body = draft.dialect.with_more_history(draft.body, appended)
    draft = replace(draft.changed("correction appended", body), correction=note)
    if fault.kind == ANNOUNCED_CALL and not request.stream:
        # Only a stream can be ended once it is plainly prose.
        draft = replace(draft, body=draft.body | draft.dialect.stream_fields(), streams_anyway=True)
    # Asked whether it meant a call, a small model under a constraint makes one whatever it meant.
    if fault.question is Question.WHETHER or request.has_format:
        return draft
    with suppress(ValueError):  # only /v1/messages can serve this request, and it takes no format
        return _constrained(draft, fault, request)
    return replace(draft, is_constrained=True, asks_for_envelope=True)


def _repeated(draft: Draft, request: Request) -> Draft:
    """A note, or a grammar of the offered tools alone, leads a small model to a tool that does not fit."""
    if draft.is_constrained or request.has_format:
        return draft
    with suppress(ValueError):  # only /v1/messages can serve this request, and it takes no format
        return with_any_call(draft.changed("asked again", draft.body))
    return draft


def _constrained(draft: Draft, fault: Fault, request: Request) -> Draft:
    # With every tool allowed, a small model mends its call by picking another one.
    tools = [tool for tool in request.callable_tools if tool.name in fault.called or not fault.called]
    if fault.question is Question.HOW:
        return with_pinned_call(draft, tools[0], fault.readings)
    return with_envelope(draft, tools, request.choice, len(fault.called) or MAX_CALLS)
