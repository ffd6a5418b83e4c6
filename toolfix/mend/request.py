"""The steps that make Ollama accept a request."""

from dataclasses import replace

from toolfix.core.notice import Notice
from toolfix.dialects.anthropic import MESSAGES
from toolfix.dialects.draft import Draft
from toolfix.dialects.plan import Plan
from toolfix.mend import mend, without_thinking


def mend_shapes(draft: Draft, plan: Plan) -> Draft:
    # A cloud model's requests go to a server with rules of its own.
    if plan.model.is_cloud or not plan.request.tools:
        return draft
    if (mended := mend(draft.dialect.path, draft.body)).body is draft.body:
        return draft
    notice = Notice("warning" if mended.lost else "mended", f"mended the request: {'; '.join(mended.notes)}")
    return _noted(draft.changed("mended", mended.body), notice)


def drop_thinking(draft: Draft, plan: Plan) -> Draft:
    # /v1/messages forgives asking such a model to think, so its requests need this only once translated.
    if not plan.model.lacks_thinking or draft.dialect is MESSAGES:
        return draft
    if (body := without_thinking(draft.dialect.path, draft.body)) is draft.body:
        return draft
    draft = draft.changed("thinking dropped", body)
    if plan.dialect is MESSAGES:
        return draft
    return _noted(draft, Notice("mended", "mended the request: this model cannot think"))


def _noted(draft: Draft, notice: Notice) -> Draft:
    return replace(draft, notices=(*draft.notices, notice))
