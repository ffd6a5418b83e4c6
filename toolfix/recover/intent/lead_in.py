"""What the prose before an untagged call says about it.

Punctuation counts in any language, but the words are English.
"""

import re

import regex

from toolfix.recover.intent.acting import LOOKING, folded, is_acting, words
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
_FORM = "(?:format|syntax|structure|shape|schema|template|form|pattern|convention)"

QUESTION = words(
    r"(?:shall|should|may|can) (?:i|we)|do you want|want me to|are you sure|let me know (?:if|whether)",
    r"^(?:is|does) (?:this|that|it)",
)
EXAMPLE = words(
    r"(?:an|for|this|one) (?:\w+ )?example|example(?=:|$)|few examples|e\.g|for instance|such as",
    r"(?:structured|formatted) (?:as|like)|(?:eg|ex)(?=:)",
    r"illustrat\w+|demonstrat\w+|hypothetical\w*|imagine|suppose|^(?:let's )?say",
    r"looks? (?:\w+ )?like|like (?:this|so|that|the following)|something like|for reference",
    r"here(?:'s| is) how|this is how|show(?:s|ing)? (?:you )?(?:how|what)|would(?! like to)",
    rf"(?:this|following|expected|correct|general) {_FORM}|expected (?:output|response|result)",
    r"(?:i|you|it) (?:already |just )?(?:sent|called|ran|used)(?=[^,;]*$)|was(?: as follows)?(?=:)",
)
# These may only name what is looked for: "Let me check the disk usage:" shows no example.
EXAMPLE_OR_TOPIC = words(
    r"examples?|samples?|usage|how to|typical(?:ly)?",
    r"could|might|(?:you|one) (?:can|may|should|must|need to|will need)|you'd|if you",
    rf"{_FORM}(?: is| of| for|(?=:))",
)
# These two reach past the end of their sentence, as far as a word of intent.
_EXAMPLE_ANNOUNCED = words(
    r"(?:here|this|that|it|below|following)(?:'s| is| are) (?:\w+ ){0,3}examples?",
    r"^\W*(?:for example|for instance|examples?(?=\W*:))",
)
_REFUSAL_ANNOUNCED = words(
    r"(?:won't|will not|cannot|can't|don't|do not|never) (?:run|call|execute|do|follow|obey) (?:that|this|it)"
)
REFUSAL = words(
    r"won't|will not|wouldn't|cannot|can not|can't|(?:don't|do not)(?! worry)",
    r"shouldn't|(?:should|must|shall) not|mustn't|(?:didn't|haven't) (?:run|call|execut|sen[dt])\w*",
    r"never|avoid|refus\w+|declin\w+|unable|rather not",
    r"not (?:going|allowed|able|permitted|authori[sz]ed|safe)",
    r"(?:i'll|i will) (?:skip|ignore) (?:this|that|it)(?=\W*\.\W*$)",
    r"(?:am|i'm) not|i'll not|not (?:run|call|execut|send)\w*|instead of (?:run|call)\w*",
)
PERMISSION = words(
    r"your (?:approval|permission|confirmation|consent|go-ahead)|please (?:confirm|approve)",
    r"(?:once|if|when|after) (?:you (?:confirm|approve|agree)|approved|confirmed)|unless you",
)
HESITATION = words(
    r"too (?:dangerous|risky|destructive)",
    r"(?:check|confirm) with you|ask (?:you )?(?:first|before|for (?:permission|approval|confirmation))",
)
# "I don't know, so let me check:" refuses nothing.
_NOT_ACTING = r"(?! not| show| provid| giv| shar| write it out| wait| skip| ignore|(?<=let me) know)"
_INTENT = words(rf"(?:let me|let's|i'll|i will|i need to){_NOT_ACTING}|i(?:'m| am){_NOT_ACTING} \w+ing")
# Nor does "Let me check why it can't start:".
PURPOSE = re.compile(
    r"\b(?:(?:check|see|find out) (?:why|if|whether)|to make sure|to ensure) (?!you\b)[^,;]*"
    r"|\bso (?:that )?i (?:don't|do not|won't) (?:break|miss|lose)[^,;]*"
)


def _since_last_intent(sentences: list[str]) -> list[str]:
    intents = [number for number, sentence in enumerate(sentences) if _INTENT.search(sentence)]
    return sentences[max(intents, default=0) :]


def judge(prose: str, *, starts_line: bool) -> Standing:
    if not (prose := folded(_LIST_MARK.sub("", prose).rstrip())):
        return MEANT
    *earlier, sentence = (" ".join(part.split()) for part in SENTENCE_END.split(prose))
    if objection := _objection(prose, earlier, sentence):
        return objection
    if is_acting(sentence) and not HESITATION.search(sentence):
        return MEANT
    stands_apart = starts_line or _FINISHED.search(prose) or COLON.search(prose)
    return _NOT_SAID if stands_apart else _IN_SENTENCE


def _objection(prose: str, earlier: list[str], sentence: str) -> Standing | None:
    in_force = _since_last_intent(earlier) if not _INTENT.search(sentence) else []
    if _INSIDE_DATA.search(prose) or sum(map(sentence.count, "[{(")) > sum(map(sentence.count, "]})")):
        return Standing(Intent.SHOWN, "it is part of other data or code")
    if QUESTION_MARK.search(prose) or QUESTION.search(sentence):
        return ASKED_ABOUT
    if (
        EXAMPLE.search(sentence)
        or EXAMPLE_OR_TOPIC.search(LOOKING.split(sentence)[0])
        or any(map(_EXAMPLE_ANNOUNCED.search, in_force))
    ):
        return AN_EXAMPLE
    main = PURPOSE.sub("", sentence)
    refusals = list(REFUSAL.finditer(main))
    if (
        PERMISSION.search(sentence)
        or (refusals and not _INTENT.search(main, refusals[-1].end()))
        or any(map(_REFUSAL_ANNOUNCED.search, in_force))
    ):
        return REFUSED
    return None
