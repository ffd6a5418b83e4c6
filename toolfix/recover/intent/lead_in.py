"""What the prose before an untagged call says about it. Punctuation counts in any language."""

import re

import regex

from toolfix.recover.intent import cues
from toolfix.recover.intent.standing import MEANT, Intent, Standing

AN_EXAMPLE = Standing(Intent.SHOWN, "it is presented as an example")
REFUSED = Standing(Intent.SHOWN, "the sentence before it refuses it")
_NOT_SAID = Standing(Intent.UNSURE, "it follows prose, and the model does not say that it is acting")
ASKED_ABOUT = Standing(Intent.SHOWN, "a question leads into it")
_IN_SENTENCE = Standing(Intent.SHOWN, "it is part of a sentence")

_LIST_MARK = re.compile(r"(?:^|\n)\s*(?:\d{1,3}[.)]|[*•])\s*\Z")
COLON = re.compile(r"[:：﹕][\s*_]*\Z")
# The full stop after a single letter belongs to an abbreviation, such as the German "z. B.".
_FINISHED = regex.compile(r"(?:(?<!\b\p{Cased})\.|[^\P{Sentence_Terminal}.]|…)[^\w:：]*_*\Z")

SENTENCE_END = re.compile(
    r"(?<!e\.g)(?<!i\.e)[.!?؟。！？][\"')*_]*\s+|[。！？](?=\w)|(?<=[^:\s])[ \t\r]*\n[ \t\r]*\n"
)
QUESTION_MARK = re.compile(r"[?？؟]\W*(?:y(?:es)? ?/ ?no?\W*)?$")
# An assignment, an item, or a key that is no quoted word of a sentence.
_INSIDE_DATA = re.compile(r"""(?:=|[}\]]\s?,|(?<!\w )(?:"[^"]*"|(?<!\w)'[^']*')\s?[:,])\Z""")


def is_presenting(sentence: str) -> bool:
    return bool(cues.PRESENTING.search(cues.CLAUSE_END.split(sentence)[-1])) and not is_acting(sentence)


def is_acting(sentence: str) -> bool:
    """The last clause decides: it may say what is looked for, but may not present anything."""
    *earlier, last = cues.CLAUSE_END.split(sentence)
    if cues.PRESENTING.search(cues.LOOKING.split(last)[0]) or cues.FOR_THE_READER.search(last):
        return False
    if earlier and cues.NEW_STATEMENT.match(last) and not sentence.endswith(f" and {last}"):
        return bool(cues.PROMISE.search(last))
    if cues.PROMISE.search(sentence):
        return True
    main = cues.SUBCLAUSE.split(sentence)[0]
    return bool(cues.UNDER_WAY.search(sentence)) and not cues.PREDICATE.search(main)


def _since_last_intent(sentences: list[str]) -> list[str]:
    intents = [number for number, sentence in enumerate(sentences) if cues.INTENT.search(sentence)]
    return sentences[max(intents, default=0) :]


def judge(prose: str, *, starts_line: bool) -> Standing:
    if not (prose := cues.folded(_LIST_MARK.sub("", prose).rstrip())):
        return MEANT
    *earlier, sentence = (" ".join(part.split()) for part in SENTENCE_END.split(prose))
    if objection := _objection(prose, earlier, sentence):
        return objection
    if is_acting(sentence) and not cues.HESITATION.search(sentence):
        return MEANT
    stands_apart = starts_line or _FINISHED.search(prose) or COLON.search(prose)
    return _NOT_SAID if stands_apart else _IN_SENTENCE


def _objection(prose: str, earlier: list[str], sentence: str) -> Standing | None:
    in_force = _since_last_intent(earlier) if not cues.INTENT.search(sentence) else []
    if _INSIDE_DATA.search(prose) or sum(map(sentence.count, "[{(")) > sum(map(sentence.count, "]})")):
        return Standing(Intent.SHOWN, "it is part of other data or code")
    if QUESTION_MARK.search(prose) or cues.QUESTION.search(sentence):
        return ASKED_ABOUT
    if (
        cues.EXAMPLE.search(sentence)
        or cues.EXAMPLE_OR_TOPIC.search(cues.LOOKING.split(sentence)[0])
        or any(map(cues.EXAMPLE_ANNOUNCED.search, in_force))
    ):
        return AN_EXAMPLE
    main = cues.PURPOSE.sub("", sentence)
    refusals = list(cues.REFUSAL.finditer(main))
    if (
        cues.PERMISSION.search(sentence)
        or (refusals and not cues.INTENT.search(main, refusals[-1].end()))
        or any(map(cues.REFUSAL_ANNOUNCED.search, in_force))
    ):
        return REFUSED
    return None
