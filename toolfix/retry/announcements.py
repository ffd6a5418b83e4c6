"""Whether a reply ends by saying that a call is coming. Punctuation counts in any language."""

import re
from collections.abc import Sequence

from toolfix.core.message import Call
from toolfix.recover.intent.acting import folded, is_acting, words
from toolfix.recover.intent.lead_in import ASKED_ABOUT, COLON, REFUSED, SENTENCE_END, judge
from toolfix.recover.intent.standing import Intent
from toolfix.recover.syntax.markers import REASONING, REASONING_END

_REACH = 600  # characters at the end of the reply
_LONGEST_LEAD_IN = 300  # characters of prose before a call

_FENCE = re.compile(r"^[ \t]*(?:```|~~~)", re.MULTILINE)
_CODE = re.compile(r"^[ \t]*```(?s:.*?)^[ \t]*```|`[^`\n]*`", re.MULTILINE)
_QUESTION_MARK = re.compile(r"\?(?![\w=&.])|[？؟¿\u037e]")
_NOT_PROSE = re.compile(r"""^(?:\s*(?:[>|"“„«]|//)| {4}|\t)|:\w+:\Z""")
_LIST_ITEM = re.compile(r"\s*(?:\d{1,3}[.)]|[-*•+]) ")
_FIRST_PERSON = words(r"let me|let's|i(?:'ll| will| need to| have to| must|'m| am)")
_LET_ME = re.compile(r"\W*(?:(?:now|first|next)\W+)?let(?: me|'s) ")
_TO_THE_USER = words(r"know|you(?:r|rs|'\w+)?")
_DEPENDS_ON_THE_USER = words(r"know|(?<!for )you(?:'\w+)?")
_NOT_NOW = words(
    r"later|tomorrow|soon|next time|from now on|(?:in|for) (?:the )?future|going forward|always|my best",
    r"if|when(?:ever)?|once(?! again| more)|unless|until|as soon as",
    r"nothing|no (?:further|more|other)|stop (?:here|there|now)|call it a day",
)
_PURPOSE = re.compile(r"\b(?:check|see|find out|verify|confirm|determine|test)\w* (?:if|when)\b.*")
_TURNS_TO_THE_USER = words(
    r"please(?! wait| hold)|let me know|tell me|say the word|say so|go-ahead|approv\w+|consent",
    r"permission(?! bits| denied| error)|authori[sz]ation(?! header| error)|blessing|sign-off",
    r"(?<!let me )(?<!'ll )(?<!to )confirm(?!ed|s\b|ing)\w*|wait(?:ing)? for you\w*|up to you|your call",
    r"(?:if|once|when|after|unless|until|before|as soon as|do|would|need) you|y(?:es)?/no?",
    r"your (?:ok\w*|choice|answer|reply|decision|word|say-so)|(?:reply|answer|type|say) \W?(?:yes|y|ok)",
    r"(?:shall|should|may) i|want me to",
    r"^(?:choose|pick|select|enter|provide|send|paste|specify)",
    # The most common words with which other languages ask for something.
    r"(?:soll|darf) ich|(?:dois|puis)-je|autori[sz]+a(?:tion|ción|ção|zione)",
    r"(?<!moment )bitte|bestätig\w+|erlaubnis",
    r"por favor|permiso|veuillez|s'il \w+ plaît|per favore|conferm\w+",
    r"alsjeblieft|proszę|lütfen|пожалуйста|подтверд\w+",
)
_ASKS_WITHOUT_SPACES = re.compile(
    "[请請](?![求稍])|[您你]是否|是否(?:要|需要|继续|同意|允许)|[吗嗎]|ください|よろしい|[でま]すか(?!ら)|주세요"
)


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


def announces_call(answer: str) -> bool:
    """There are two signs: a final colon, and a last sentence that starts with "Let me" or "Let's"."""
    if len(_FENCE.findall(answer)) % 2 or _leaves_it_to_the_user(answer):
        return False
    ending = _ending(answer)
    line = ending.rpartition("\n")[2]
    if _NOT_PROSE.search(line):
        return False
    if COLON.search(line):
        return judge(ending, starts_line=True) not in (REFUSED, ASKED_ABOUT)
    sentence = SENTENCE_END.split(line)[-1]
    if _LIST_ITEM.match(line) or _TO_THE_USER.search(sentence):
        return False
    return bool(_LET_ME.match(sentence)) and promises_to_act(answer)


def promises_to_act(answer: str) -> bool:
    """Whether the last sentence says in English that the model will act now."""
    sentence = SENTENCE_END.split(_ending(answer).rpartition("\n")[2])[-1]
    if _DEPENDS_ON_THE_USER.search(sentence) or _NOT_NOW.search(_PURPOSE.sub("", sentence)):
        return False
    is_promise = _FIRST_PERSON.search(sentence) and is_acting(sentence)
    return bool(is_promise) and judge(sentence, starts_line=True).intent is Intent.MEANT


def _ending(text: str) -> str:
    return folded(text[-_REACH:].rstrip())


def _leaves_it_to_the_user(answer: str) -> bool:
    """A question or a request anywhere in it: what is announced may depend on the user's reply."""
    prose = folded(_CODE.sub("code", answer))
    asks = _QUESTION_MARK.search(prose) or _ASKS_WITHOUT_SPACES.search(prose)
    return bool(asks) or any(map(_TURNS_TO_THE_USER.search, SENTENCE_END.split(prose)))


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
