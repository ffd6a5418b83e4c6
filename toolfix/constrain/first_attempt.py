"""The step that decides whether the model's own calling is used, and rewrites the request if not."""

from toolfix.constrain import history, prompt
from toolfix.constrain.constraint import with_envelope
from toolfix.dialects.draft import Draft
from toolfix.dialects.plan import Plan
from toolfix.dialects.tool_fields import with_only, without_tools


def constrain(draft: Draft, plan: Plan) -> Draft:
    request = plan.request
    if not request.tools:
        return draft
    if plan.settings.format != "off" and (_is_needed(plan) or _is_wanted(draft, plan)):
        return _rewritten(draft, plan)
    if request.choice.mode == "none" or request.choice.names:
        return draft.changed("tools narrowed to tool_choice", with_only(draft.body, request.callable_tools))
    wants_json = plan.settings.format == "json" and len(request.tools) > 1 and not request.has_format
    if wants_json and (format_fields := draft.dialect.json_format(draft.body)):
        return draft.changed("JSON format", draft.body | format_fields)
    return draft


def _is_needed(plan: Plan) -> bool:
    return plan.model.lacks_tools or plan.request.choice.mode == "required"


def _is_wanted(draft: Draft, plan: Plan) -> bool:
    request = plan.request
    if plan.settings.format == "always":
        is_asked_for = plan.model.obeys_format and len(request.callable_tools) > 1
    else:
        is_asked_for = plan.own_calling_fails and bool(request.callable_tools)
    # A constrained turn has no place for other tools, and a stop sequence would act on its envelope.
    if not is_asked_for or request.has_format or request.other_tools or request.has_stop:
        return False
    messages = draft.dialect.read_history(draft.body)
    # A request without messages only loads the model, and a last message by the assistant is to be continued.
    return bool(messages) and messages[-1].role != "assistant"


def _rewritten(draft: Draft, plan: Plan) -> Draft:
    request, body = plan.request, without_tools(draft.body)
    if not (messages := draft.dialect.read_history(body)):
        return draft.changed("tools removed", body)
    tools = request.callable_tools
    wraps_answers = bool(tools) and not request.has_format
    instructions = prompt.instructions(tools, request.choice, wraps_answers=wraps_answers) if tools else ""
    messages = history.rewrite(messages, instructions, plan.model.system, wraps_answers=wraps_answers)
    body = draft.dialect.with_history(body, messages)
    if not wraps_answers:
        return draft.changed("prompt alone" if tools else "tools removed", body)
    return with_envelope(draft.changed("constrained turn", body), tools, request.choice)
