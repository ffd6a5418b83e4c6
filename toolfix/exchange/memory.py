"""What one model's exchanges learn, and pass on to its later ones."""

import time
from dataclasses import replace

from cachetools import TTLCache

from toolfix.core.context_facts import KnownContext, Loaded
from toolfix.core.notice import Notice
from toolfix.core.shaping import Lesson
from toolfix.dialects.neutral import Usage
from toolfix.request.context import learning
from toolfix.request.plan import Draft, Plan
from toolfix.request.reshape.climbing import informed
from toolfix.retry.refusals import Resend
from toolfix.retry.result import Result

RELOAD_SECONDS = 600  # after a size did not load, memory may have been freed by then
LESSON_SECONDS = 3600  # the model may get another template under the same name
MAX_LESSONS = 32


class ModelMemory:
    def __init__(self) -> None:
        self.context = KnownContext()
        self.hides_tokens = False
        self._found_no_lost_call = False
        self.lessons: TTLCache[Lesson, None] = TTLCache(MAX_LESSONS, LESSON_SECONDS)
        self._failed_at = 0.0
        self._said: set[tuple[str, str]] = set()

    def inform(self, plan: Plan) -> Plan:
        """The plan for a new request, with what is known about its model."""
        if self.context.load_failed and time.monotonic() > self._failed_at + RELOAD_SECONDS:
            self.context = replace(self.context, load_failed=False)
        shaping = informed(plan, tuple(self.lessons))
        return replace(plan, context=self.context, hides_tokens=self.hides_tokens, shaping=shaping)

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
        self.context = learning.starting_over(self.context)

    def note_running(self, running: Loaded | None) -> None:
        if running:
            self.context = learning.before_request(self.context, running)

    def note_asked(self, draft: Draft) -> list[Notice]:
        if draft.sizing:
            self.context = learning.after_asking(self.context, draft.sizing)
        return [self.once(notice) if notice.kind == "hint" else notice for notice in draft.notices]

    def note_head(self, draft: Draft, loaded: Loaded | None) -> None:
        if draft.sizing:
            self.context = learning.after_head(self.context, draft.sizing, loaded)

    def note_first_token(self, draft: Draft, loaded: Loaded | None) -> list[Notice]:
        self.lessons.update({lesson: None for lesson in draft.shaping.learned if lesson.shapes})
        if not draft.sizing:
            return []
        self.context, notices = learning.after_first_token(self.context, draft.sizing, loaded)
        return notices

    def note_first_attempt(self, draft: Draft, usage: Usage) -> None:
        if draft.sizing:
            counts = usage.get("input", 0), usage.get("output", 0)
            self.context = learning.after_reply(self.context, draft.sizing, *counts)

    def note_search_for_lost_call(self, second_try: Result) -> None:
        """If none is found twice in a row, or the answer is counted too high as well, the count is off."""
        reply = second_try.reply
        found_none = reply.has_text and not (reply.valid_calls or reply.waiting_calls)
        self.hides_tokens |= found_none and (second_try.lost_tokens or self._found_no_lost_call)
        self._found_no_lost_call = found_none
