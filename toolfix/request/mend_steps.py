"""The steps that make Ollama accept a request."""

from collections.abc import Callable

from toolfix.core.notice import Notice
from toolfix.core.wire_json import Json
from toolfix.dialects.mending.mend_all import Mended, mend, spell_out
from toolfix.dialects.mending.thinking_settings import without_thinking
from toolfix.dialects.messages.messages_api import MESSAGES
from toolfix.request.plan import Draft, Plan


def show_every_tool(draft: Draft, plan: Plan) -> Draft:
    body = draft.dialect.with_plain_tools(draft.body) if plan.request.uses_tools else draft.body
    return draft if body is draft.body else draft.changed("tools shown as plain functions", body)


def mend_shapes(draft: Draft, plan: Plan) -> Draft:
    # A cloud model's server has rules of its own, unless its tools and calls have been changed already.
    if plan.model.is_cloud and not draft.changes:
        return draft
    return _mended_by(mend, draft, plan)


def show_skipped_content(draft: Draft, plan: Plan) -> Draft:
    return _mended_by(spell_out, draft, plan)


def _mended_by(mender: Callable[[str, Json], Mended], draft: Draft, plan: Plan) -> Draft:
    if not (plan.request.uses_tools or plan.request.needs_mending):
        return draft
    if not (plan.dialect.server_is_ollama or plan.was_refused):
        return draft
    if (mended := mender(draft.dialect.path, draft.body)).body is draft.body:
        return draft
    notice = Notice("warning" if mended.lost else "mended", f"mended the request: {'; '.join(mended.notes)}")
    return draft.changed("mended", mended.body).noted(notice)


def drop_thinking(draft: Draft, plan: Plan) -> Draft:
    # /v1/messages forgives asking such a model to think, so its requests need this only once translated.
    if not plan.model.lacks_thinking or draft.dialect is MESSAGES:
        return draft
    if not (plan.request.tools or plan.dialect is MESSAGES):
        return draft
    if (body := without_thinking(draft.dialect.path, draft.body)) is draft.body:
        return draft
    draft = draft.changed("thinking dropped", body)
    if plan.dialect is MESSAGES:
        return draft
    return draft.noted(Notice("mended", "mended the request: this model cannot think"))
