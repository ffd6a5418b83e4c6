"""Whether a reply ends by saying that a call is coming. Punctuation counts in any language."""

import re
from collections.abc import Sequence

from toolfix.core.message import Call
from toolfix.recover.intent import cues
from toolfix.recover.intent.lead_in import ASKED_ABOUT, COLON, REFUSED, SENTENCE_END, is_acting, judge
from toolfix.recover.intent.standing import Intent
from toolfix.recover.syntax.markers import REASONING, REASONING_END

_REACH = 600  # characters at the end of the reply
_LONGEST_LEAD_IN = 300  # characters of prose before a call

_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_CODE = re.compile(r"^[ \t]*```(?s:.*?)^[ \t]*```|`[^`\n]*`", re.MULTILINE)
_QUESTION_MARK = re.compile(r"\?(?![\w=&.])|[？؟¿\u037e]")
_NOT_PROSE = re.compile(r"""^(?:\s*(?:[>|"“„«]|//)| {4}|\t)|:\w+:\Z""")
_LIST_ITEM = re.compile(r"\s*(?:\d{1,3}[.)]|[-*•+]) ")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_NAMESPACE = re.compile(r".*(?:__|\.)")


def answer_in(reply: str) -> str:
    """What follows the reasoning."""
    start = 0
    for closer in REASONING_END.finditer(reply):
        start = closer.end()
    answer = reply[start:].lstrip("\r\n")
    return "" if REASONING.pattern.match(answer.lstrip()) else answer


def is_an_answer(second_reply: str, first_reply: str) -> bool:
    """Whether a reply that is still being written is too long to lead into a call."""
    # Some templates open the reasoning themselves, so that only its closing tag shows where it ends.
    opens_unseen = REASONING_END.search(first_reply) and not REASONING.pattern.match(first_reply.lstrip())
    if opens_unseen and not REASONING_END.search(second_reply):
        return False
    return len(answer_in(second_reply).strip()) > _LONGEST_LEAD_IN


def rules_a_call_out(answer: str) -> bool:
    """No call follows a question to the user, or starts inside a block of code."""
    return bool(len(_FENCE.findall(answer)) % 2) or _leaves_it_to_the_user(answer)


def refuses(answer: str) -> bool:
    return judge(_ending(answer), starts_line=True) is REFUSED


def announces_call(answer: str) -> bool:
    """There are two signs: a final colon, and a last sentence that starts with "Let me" or "Let's"."""
    if rules_a_call_out(answer):
        return False
    ending = _ending(answer)
    line = ending.rpartition("\n")[2]
    if _NOT_PROSE.search(line):
        return False
    if COLON.search(line):
        return judge(ending, starts_line=True) not in (REFUSED, ASKED_ABOUT)
    sentence = _last_sentence(ending)
    if _LIST_ITEM.match(line) or cues.TO_THE_USER.search(sentence):
        return False
    return bool(cues.OPENS_WITH_LET_ME.match(sentence)) and _promises_to_act(sentence)


def _promises_to_act(sentence: str) -> bool:
    """Whether it says in English that the model will act now."""
    unchecked = cues.CHECKED_CONDITION.sub("", sentence)
    if cues.DEPENDS_ON_THE_USER.search(sentence) or cues.NOT_NOW.search(unchecked):
        return False
    is_promise = cues.FIRST_PERSON.search(sentence) and is_acting(sentence)
    return bool(is_promise) and judge(sentence, starts_line=True).intent is Intent.MEANT


def plans_to_call(thinking: str, tool: str) -> bool:
    """Whether the thinking names the tool, or says in English that the model will act."""
    return tool in thinking or bool(cues.PROMISE.search(cues.folded(thinking)))


def _ending(text: str) -> str:
    return cues.folded(text[-_REACH:].rstrip())


def _last_sentence(ending: str) -> str:
    return SENTENCE_END.split(ending.rpartition("\n")[2])[-1]


def _may_be_mere_talk(sentence: str) -> bool:
    return bool(
        cues.MERE_TALK.search(sentence) or (cues.PROPOSAL.search(sentence) and not COLON.search(sentence))
    )


def _leaves_it_to_the_user(answer: str) -> bool:
    """A question or a request anywhere in it: what is announced may depend on the user's reply."""
    prose = cues.folded(_CODE.sub("code", answer))
    asks = _QUESTION_MARK.search(prose) or cues.ASKS_WITHOUT_SPACES.search(prose)
    return bool(asks) or any(map(cues.TURNS_TO_THE_USER.search, SENTENCE_END.split(prose)))


def changes_something_unannounced(calls: Sequence[Call], reply: str) -> bool:
    """A tool that only looks changes nothing, so it may follow any announcement."""
    answer = answer_in(reply)
    sentence = _last_sentence(_ending(answer))
    if not answer.strip() or (_promises_to_act(sentence) and not _may_be_mere_talk(sentence)):
        return False
    return bool(changing(calls))


def changing(calls: Sequence[Call]) -> list[Call]:
    """The calls that may change something."""
    return [call for call in calls if not only_looks(call.name)]


def only_looks(tool: str) -> bool:
    words = [word.lower() for word in _WORD.findall(_NAMESPACE.sub("", tool))]
    may_change = any(map(cues.CHANGING_WORD.fullmatch, words))
    return bool(cues.LOOKING_TOOL.match(" ".join(words))) and not may_change
