"""The steps that turn a client's request into one for Ollama."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from toolfix.core.notice import Notice
from toolfix.core.wire_json import dump_request
from toolfix.request.constrain.first_attempt import constrain
from toolfix.request.constrain.second_try import correct
from toolfix.request.context.sizing import size_context
from toolfix.request.mend_steps import drop_thinking, mend_shapes, show_every_tool, show_skipped_content
from toolfix.request.plan import Draft, Plan


def _note_history(draft: Draft, plan: Plan) -> Draft:
    with suppress(ValueError):
        return replace(
            draft, history=tuple(draft.dialect.read_history(draft.body) if plan.request.tools else ())
        )
    return draft


# Each step returns the draft that it was given unless it has a reason to change it.
STEPS: tuple[Callable[[Draft, Plan], Draft], ...] = (
    show_every_tool,
    mend_shapes,
    show_skipped_content,
    _note_history,
    constrain,
    correct,
    size_context,
    drop_thinking,
)


@dataclass(frozen=True, slots=True)
class Turn:
    """One request to Ollama, ready to be sent."""

    draft: Draft
    body: bytes


def prepare(plan: Plan) -> Turn:
    """It is pure, so that a large request can be prepared in a thread."""
    draft = as_it_came = Draft(plan.dialect, plan.request.body)
    try:
        for step in STEPS:
            draft = step(draft, plan)
        return Turn(draft, plan.raw if draft.body is as_it_came.body else dump_request(draft.body))
    except ValueError:
        return Turn(as_it_came, plan.raw)  # its history cannot be read, and Ollama's own error will say why
    except Exception as bug:
        notice = Notice("bug", "the request could not be rewritten, so it is sent as it came", bug=bug)
        return Turn(Draft(plan.dialect, plan.request.body, notices=(notice,)), plan.raw)
