"""Notices a prompt that Ollama cut to fit the model's context, which it does without a word.

That still happens where toolfix may not size the context, and on an Ollama too old for `truncate`.
"""

from toolfix.core.notice import Notice
from toolfix.dialects.prompt_size import CHARACTERS_PER_TOKEN, least_tokens
from toolfix.request.plan import Plan

_SMALLEST_CONTEXT = 2048
# A cut prompt counts as the whole context or, in newer Ollama, as two or three tokens over half of it.
_CUT_COUNTS = {2**power + extra for power in range(11, 19) for extra in (0, 2, 3)}

ADVICE = (
    "raise OLLAMA_CONTEXT_LENGTH where Ollama starts, or num_ctx in the Modelfile or the request's options"
)


def cut_prompt_warning(plan: Plan, prompt_tokens: int) -> list[Notice]:
    if not plan.dialect.server_is_ollama:
        return []
    context = plan.request.context_length
    filled = prompt_tokens in _CUT_COUNTS or prompt_tokens == context
    # The share of the estimate below which tokens must have gone missing.
    share = 1.25 if filled else 0.6
    could_be_cut = 0 < prompt_tokens < share * len(plan.request.raw) / CHARACTERS_PER_TOKEN
    if not could_be_cut or plan.fitting.may_cut:  # the second has had its warning
        return []
    estimate = least_tokens(plan.request)
    if prompt_tokens >= share * estimate or not (filled or estimate > (context or _SMALLEST_CONTEXT)):
        return []
    sizes = f"about {estimate} tokens sent, {prompt_tokens} read"
    return [Notice("context", f"the prompt very likely did not fit the model's context ({sizes}): {ADVICE}")]
