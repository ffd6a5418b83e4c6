"""Whether the sentence before untagged JSON shows it rather than means it. The cues are English."""

import re

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?。！？][\"')*_]*\s+|(?<=[^:\s])[ \t\r]*\n[ \t\r]*\n")
_QUESTION = re.compile(r"[?？؟]\W*$|\b(?:shall|should|may|can) (?:i|we)\b|\b(?:do you want|want me to)\b")
_INSIDE_DATA = re.compile(r"(?:=|[\"']\s?:|[}\]\"]\s?,)$")
_FORM = "(?:format|syntax|structure|shape|schema|template|form|pattern)"


def _words(*cues: str) -> re.Pattern[str]:
    # Not inside an address or a file name: ada@example.com is no example.
    return re.compile(rf"(?<![\w@./-])(?:{'|'.join(cues)})(?![\w@]|[./-]\w)")


_EXAMPLE = _words(
    r"examples?|e\.g|for instance|such as|samples?|illustrat\w+|demonstrat\w+",
    r"hypothetical\w*|imagine|suppose",
    r"looks? (?:\w+ )?like|like (?:this|so|that|the following)|something like|for reference|typical(?:ly)?",
    r"would(?! like to)|could|might|(?:you|one) (?:can|may|should|must|need to|will need)|you'd|if you",
    r"here(?:'s| is) how|this is how|how to|show(?:s|ing)? (?:you )?(?:how|what)|usage",
    rf"(?:this|following|expected|correct|general) {_FORM}|{_FORM}(?: is| of| for|(?=:))",
    r"(?:i|you|it) (?:already |just )?(?:sent|called|ran|used)(?=[^,;]*$)|was(?=:)",
)
_REFUSAL = _words(
    r"won't|will not|wouldn't|cannot|can not|can't|don't|do not|shouldn't|(?:should|must|shall) not|mustn't",
    r"never|avoid|refus\w+|declin\w+|unable|rather not",
    r"not (?:going|allowed|able|permitted|authori[sz]ed|safe)",
    r"(?:am|i'm) not|i'll not|not (?:run|call|execut|send)\w*|instead of (?:run|call)\w*",
)
_PERMISSION = _words(r"your (?:approval|permission|confirmation|consent|go-ahead)|please (?:confirm|approve)")
# "I don't know, so let me check:" refuses nothing.
_INTENT = _words(r"let me|let's|i'll(?! not)|i will(?! not)|i need to|i'm going to")


def objection(prose: str) -> str | None:
    """Why JSON that follows `prose` is not meant as a call, if it is not."""
    prose = prose.rstrip().lower().replace("’", "'")
    sentence = " ".join(_SENTENCE_END.split(prose)[-1].split())
    if _INSIDE_DATA.search(sentence) or sum(map(sentence.count, "[{(")) > sum(map(sentence.count, "]})")):
        return "it is part of other data or code"
    if _QUESTION.search(sentence):
        return "a question leads into it"
    if _EXAMPLE.search(sentence):
        return "it is presented as an example"
    refusals = list(_REFUSAL.finditer(sentence))
    if _PERMISSION.search(sentence) or (refusals and not _INTENT.search(sentence, refusals[-1].end())):
        return "the sentence before it refuses it"
    return None
