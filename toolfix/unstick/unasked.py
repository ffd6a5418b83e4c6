"""Recognises a call that a model may have made only because it was asked whether it needs one.

A colon also ends an answer that was never finished, and a very small model then calls whatever it was
talking about: asked what `rm -r build` does, it runs it.
"""

import re
from collections.abc import Sequence

from toolfix.core.call import Call
from toolfix.unstick.announcements import answer_in, promises_to_act

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_NAMESPACE = re.compile(r".*(?:__|\.)")
_LOOKS = re.compile(r"(?:web ?)?(?:get|list|ls|read|view|search|find|lookup|look up|glob|grep|fetch)(?: |$)")
# A name can start with a word for looking and still change something: `search_replace`, `list_add_item`.
_CHANGES = re.compile(
    r"and|or|then|add|append|apply|clear|create|delete|destroy|drop|edit|exec|execute|insert|install|kill"
    r"|mark|merge|modify|move|patch|pop|purge|push|put|remove|rename|replace|reset|rm|run|save|send|set"
    r"|subscribe|sync|toggle|unsubscribe|update|upsert|write"
)


def has_unasked(calls: Sequence[Call], reply: str) -> bool:
    """A tool that only looks changes nothing, so it may follow any announcement."""
    answer = answer_in(reply)
    if not answer.strip() or promises_to_act(answer):
        return False
    return not all(only_looks(call.name) for call in calls)


def only_looks(tool: str) -> bool:
    words = [word.lower() for word in _WORD.findall(_NAMESPACE.sub("", tool))]
    return bool(_LOOKS.match(" ".join(words))) and not any(map(_CHANGES.fullmatch, words))
