"""Whether the sentence before untagged JSON shows it rather than means it. The cues are English."""

import re

AN_EXAMPLE = "it is presented as an example"

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?。！？][\"')*_]*\s+|(?<=[^:\s])[ \t\r]*\n[ \t\r]*\n")
_QUESTION_MARK = re.compile(r"[?？؟]\W*(?:y(?:es)? ?/ ?no?\W*)?$")
# An assignment, an item, a key that is no quoted word of a sentence, a block quote or a comment.
_INSIDE_DATA = re.compile(
    r"""(?:=|[}\]]\s?,|(?<!\w )(?:"[^"]*"|(?<!\w)'[^']*')\s?[:,]|(?<![^\n ])(?:>|//|#))\Z"""
)
_FORM = "(?:format|syntax|structure|shape|schema|template|form|pattern)"


def _words(*cues: str) -> re.Pattern[str]:
    # Not inside an address or a file name: ada@example.com is no example.
    return re.compile(rf"(?<![\w@./-])(?:{'|'.join(cues)})(?![\w@]|[./-]\w)")


_QUESTION = _words(
    r"(?:shall|should|may|can) (?:i|we)|do you want|want me to|are you sure|let me know (?:if|whether)",
    r"^(?:is|does) (?:this|that|it)",
)
_EXAMPLE = _words(
    r"(?:an|for|this|one) (?:\w+ )?example|example(?=:|$)|few examples|e\.g|for instance|such as",
    r"(?:structured|formatted) (?:as|like)|(?:eg|ex)(?=:)",
    r"illustrat\w+|demonstrat\w+|hypothetical\w*|imagine|suppose|^(?:let's )?say",
    r"looks? (?:\w+ )?like|like (?:this|so|that|the following)|something like|for reference",
    r"here(?:'s| is) how|this is how|show(?:s|ing)? (?:you )?(?:how|what)|would(?! like to)",
    rf"(?:this|following|expected|correct|general) {_FORM}|expected (?:output|response|result)",
    r"(?:i|you|it) (?:already |just )?(?:sent|called|ran|used)(?=[^,;]*$)|was(?: as follows)?(?=:)",
)
# These may only name what is looked for: "Let me check the disk usage:" shows no example.
_EXAMPLE_OR_TOPIC = _words(
    r"examples?|samples?|usage|how to|typical(?:ly)?",
    r"could|might|(?:you|one) (?:can|may|should|must|need to|will need)|you'd|if you",
    rf"{_FORM}(?: is| of| for|(?=:))",
)
_LOOKING = _words(
    r"(?:let me|i'll|i will|i need to|i'm going to) (?:first |now |quickly )?"
    r"(?:check|search|look (?:up|for)|read|find|fetch|list|inspect|open|see (?:if|whether))"
)
# These two reach past the end of their sentence, as far as a word of intent.
_EXAMPLE_ANNOUNCED = _words(
    r"here(?:'s| is| are) (?:\w+ ){0,3}examples?", r"^\W*(?:for example|for instance|examples?(?=\W*:))"
)
_REFUSAL_ANNOUNCED = _words(r"i (?:won't|will not|cannot|can't) (?:run|call|execute|do) (?:that|this|it)")
_REFUSAL = _words(
    r"won't|will not|wouldn't|cannot|can not|can't|(?:don't|do not)(?! worry)",
    r"shouldn't|(?:should|must|shall) not|mustn't|(?:didn't|haven't) (?:run|call|execut|sen[dt])\w*",
    r"never|avoid|refus\w+|declin\w+|unable|rather not",
    r"not (?:going|allowed|able|permitted|authori[sz]ed|safe)",
    r"(?:am|i'm) not|i'll not|not (?:run|call|execut|send)\w*|instead of (?:run|call)\w*",
)
_PERMISSION = _words(
    r"your (?:approval|permission|confirmation|consent|go-ahead)|please (?:confirm|approve)",
    r"(?:once|if|when|after) (?:you (?:confirm|approve|agree)|approved|confirmed)",
)
# "I don't know, so let me check:" refuses nothing.
_NOT_ACTING = r"(?! not| show| provid| giv| shar| write it out)"
_INTENT = _words(rf"(?:let me|let's|i'll|i will|i need to){_NOT_ACTING}|i(?:'m| am){_NOT_ACTING} \w+ing")
# Nor does "Let me check why it can't start:".
_PURPOSE = re.compile(
    r"\b(?:(?:check|see|find out) (?:why|if|whether)|to make sure|to ensure) (?!you\b)[^,;]*"
)


def _since_last_intent(sentences: list[str]) -> list[str]:
    intents = [number for number, sentence in enumerate(sentences) if _INTENT.search(sentence)]
    return sentences[max(intents, default=0) :]


def objection(prose: str) -> str | None:
    """Why JSON that follows `prose` is not meant as a call, if it is not."""
    prose = prose.rstrip().lower().replace("’", "'")
    *earlier, sentence = (" ".join(part.split()) for part in _SENTENCE_END.split(prose))
    standing = _since_last_intent(earlier) if not _INTENT.search(sentence) else []
    if _INSIDE_DATA.search(prose) or sum(map(sentence.count, "[{(")) > sum(map(sentence.count, "]})")):
        return "it is part of other data or code"
    if _QUESTION_MARK.search(prose) or _QUESTION.search(sentence):
        return "a question leads into it"
    if (
        _EXAMPLE.search(sentence)
        or _EXAMPLE_OR_TOPIC.search(_LOOKING.split(sentence)[0])
        or any(map(_EXAMPLE_ANNOUNCED.search, standing))
    ):
        return AN_EXAMPLE
    main = _PURPOSE.sub("", sentence)
    refusals = list(_REFUSAL.finditer(main))
    if (
        _PERMISSION.search(sentence)
        or (refusals and not _INTENT.search(main, refusals[-1].end()))
        or any(map(_REFUSAL_ANNOUNCED.search, standing))
    ):
        return "the sentence before it refuses it"
    return None
