"""What one model's exchanges learn, and pass on to its later ones."""

import time
from dataclasses import replace

from toolfix.constrain.own_calling import RECENT_TURNS, TOO_MANY_FAILURES, OwnCalling
from toolfix.context import learning
from toolfix.core.context import KnownContext, Loaded
from toolfix.core.fault import Fault, Question
from toolfix.core.notice import Notice
from toolfix.dialects.draft import Draft
from toolfix.dialects.neutral import Usage
from toolfix.dialects.plan import Plan
from toolfix.exchange.refusals import Resend

RELOAD_SECONDS = 600  # after a size did not load, memory may have been freed by then
_SWITCH = Notice(
    "switched",
    f"its own calling needed a second try in {TOO_MANY_FAILURES} of its last {RECENT_TURNS} turns, "
    "so its turns are now constrained from the first attempt",
)


class ModelMemory:
    def __init__(self) -> None:
        self.context = KnownContext()
        self._failed_at = 0.0
        self._own_calling = OwnCalling()
        self._said: set[tuple[str, str]] = set()

    def inform(self, plan: Plan) -> Plan:
        """The plan for a new request, with what is known about its model."""
        if self._own_calling.deserves_new_chance and _starts_conversation(plan):
            self._own_calling.forgive()
        if self.context.load_failed and time.monotonic() > self._failed_at + RELOAD_SECONDS:
            self.context = replace(self.context, load_failed=False)
        fails = plan.settings.format == "auto" and self._own_calling.keeps_failing
        return replace(plan, context=self.context, own_calling_fails=fails)

    def once(self, notice: Notice) -> Notice:
        """A warning that holds for all of a model's turns is logged only once. Each flow shows it."""
        is_repeat = (notice.kind, notice.label) in self._said
        self._said.add((notice.kind, notice.label))
        return replace(notice, is_repeat=is_repeat)

    def note_resend(self, resend: Resend) -> list[Notice]:
        if resend.plan.context.load_failed and not self.context.load_failed:
            self._failed_at = time.monotonic()
        self.context = resend.plan.context
        return list(map(self.once, resend.warnings))

    def note_unreachable(self) -> None:
        self.context = KnownContext()  # Ollama may come back with a larger default

    def note_asked(self, draft: Draft) -> list[Notice]:
        if draft.sizing:
            self.context = learning.after_asking(self.context, draft.sizing)
        return [self.once(notice) if notice.kind == "hint" else notice for notice in draft.notices]

    def note_head(self, draft: Draft, status: int, loaded: Loaded | None) -> list[Notice]:
        if not draft.sizing:
            return []
        self.context, notices = learning.after_answer(self.context, draft.sizing, status, loaded)
        return notices

    def note_first_attempt(self, plan: Plan, draft: Draft, usage: Usage, fault: Fault | None) -> list[Notice]:
        if draft.sizing:
            tokens = usage.get("input", 0) + usage.get("output", 0)
            self.context = learning.after_reply(self.context, draft.sizing, tokens)
        if plan.settings.format != "auto" or plan.model.lacks_tools or not plan.request.callable_tools:
            return []
        if plan.request.choice.mode == "required" and not plan.dialect.is_ollamas:
            return []  # a server that ignores tool_choice is no fault of the model's
        if draft.is_constrained:
            self._own_calling.note_constrained_turn()
            return []
        has_failed = fault is not None and fault.question in (Question.AGAIN, Question.HOW)
        return [_SWITCH] if self._own_calling.note_own_turn(failed=has_failed) else []


def _starts_conversation(plan: Plan) -> bool:
    try:
        history = plan.dialect.read_history(plan.request.body)
    except ValueError:
        return False
    return bool(plan.request.tools) and all(message.role != "assistant" for message in history)
