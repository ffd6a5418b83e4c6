"""Recognises a call that a model makes only because it was asked whether it needs one.

A colon also ends an answer that was never finished, and a very small model then calls whatever it was
talking about: asked what `rm -r build` does, it runs it.
"""

import re
from collections.abc import Sequence

from toolfix.core.call import Call
from toolfix.core.message import Message
from toolfix.recover.acting import words
from toolfix.unstick.announcements import Opening, answer_in, last_questions, opening_of

# The verb that starts a tool's name, after that of its MCP server.
_ONLY_LOOKS = re.compile(
    r"(?:.*(?:__|\.))?(?:web_?)?(?:get|list|ls|read|view|search|find|lookup|glob|grep|fetch)"
    r"(?!.*(?:replace|_and_|_or_))",
    re.IGNORECASE,
)
_POLITE_ORDER = words(r"(?:can|could|would|will) you(?! (?:please )?(?:explain|tell|say|describe))|please")


def has_unasked(calls: Sequence[Call], reply: str, history: Sequence[Message]) -> bool:
    """A tool that only looks changes nothing, so it may follow any announcement."""
    if not (acting := [call for call in calls if not _ONLY_LOOKS.match(call.name)]):
        return False
    opening = opening_of(answer_in(reply))
    return opening is Opening.PRESENTS or (opening is Opening.COLON and _was_asked_about(acting, history))


def _was_asked_about(calls: list[Call], history: Sequence[Message]) -> bool:
    if not history or history[-1].role != "user":
        return False
    questions = [text for text in last_questions(history[-1].text) if not _POLITE_ORDER.search(text)]
    values = [
        value.strip().lower() for call in calls for value in call.arguments.values() if isinstance(value, str)
    ]
    return any(_mentions(question, value) for question in questions for value in values if value)


def _mentions(question: str, value: str) -> bool:
    # Only ASCII letters continue a word here, because Chinese puts no space around a command.
    return value in question and bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", question, re.ASCII))
