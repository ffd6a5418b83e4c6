"""Whether the sentence before untagged JSON shows it rather than means it. The cues are English."""

import re

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?。！？][\"')*_]*\s+|(?<=[^:\s])[ \t\r]*\n[ \t\r]*\n")
_QUESTION = re.compile(r"[?？؟]\W*$|\b(?:shall|should|may|can) (?:i|we)\b|\b(?:do you want|want me to)\b")
# An assignment, an item, a key that is no quoted word of a sentence, a block quote or a comment.
_INSIDE_DATA = re.compile(
    r"""(?:=|[}\]]\s?,|(?<!\w )(?:"[^"]*"|(?<!\w)'[^']*')\s?[:,]|(?<![^\n ])(?:>|//|#))\Z"""
)
_FORM = "(?:format|syntax|structure|shape|schema|template|form|pattern)"


def _words(*cues: str) -> re.Pattern[str]:
    # Not inside an address or a file name: ada@example.com is no example.
    return re.compile(rf"(?<![\w@./-])(?:{'|'.join(cues)})(?![\w@]|[./-]\w)")


_EXAMPLE = _words(
    r"(?:an|for|this|one) (?:\w+ )?example|example(?=:|$)|e\.g|for instance|such as",
    r"illustrat\w+|demonstrat\w+|hypothetical\w*|imagine|suppose|^(?:let's )?say",
    r"looks? (?:\w+ )?like|like (?:this|so|that|the following)|something like|for reference",
    r"here(?:'s| is) how|this is how|show(?:s|ing)? (?:you )?(?:how|what)|would(?! like to)",
    rf"(?:this|following|expected|correct|general) {_FORM}|expected (?:output|response|result)",
    r"(?:i|you|it) (?:already |just )?(?:sent|called|ran|used)(?=[^,;]*$)|was(?=:)",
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
_EXAMPLE_ANNOUNCED = _words(r"here(?:'s| is) (?:an?|one) (?:\w+ )?example")
_REFUSAL = _words(
    r"won't|will not|wouldn't|cannot|can not|can't|(?:don't|do not)(?! worry)",
    r"shouldn't|(?:should|must|shall) not|mustn't|(?:didn't|haven't) (?:run|call|execut|sen[dt])\w*",
    r"never|avoid|refus\w+|declin\w+|unable|rather not",
    r"not (?:going|allowed|able|permitted|authori[sz]ed|safe)",
    r"(?:am|i'm) not|i'll not|not (?:run|call|execut|send)\w*|instead of (?:run|call)\w*",
)
_PERMISSION = _words(r"your (?:approval|permission|confirmation|consent|go-ahead)|please (?:confirm|approve)")
# "I don't know, so let me check:" refuses nothing.
_INTENT = _words(r"let me|let's|i'll(?! not)|i will(?! not)|i need to|i(?:'m| am) \w+ing")


def objection(prose: str) -> str | None:
    """Why JSON that follows `prose` is not meant as a call, if it is not."""
    prose = prose.rstrip().lower().replace("’", "'")
    *_, earlier, sentence = (" ".join(part.split()) for part in ("", *_SENTENCE_END.split(prose)))
    if _INSIDE_DATA.search(prose) or sum(map(sentence.count, "[{(")) > sum(map(sentence.count, "]})")):
        return "it is part of other data or code"
    if _QUESTION.search(sentence):
        return "a question leads into it"
    if (
        _EXAMPLE.search(sentence)
        or _EXAMPLE_OR_TOPIC.search(_LOOKING.split(sentence)[0])
        or (_EXAMPLE_ANNOUNCED.search(earlier) and not _INTENT.search(sentence))
    ):
        return "it is presented as an example"
    refusals = list(_REFUSAL.finditer(sentence))
    if _PERMISSION.search(sentence) or (refusals and not _INTENT.search(sentence, refusals[-1].end())):
        return "the sentence before it refuses it"
    return None
