"""Whether an English sentence says that the model is acting. Where it is not plain, the model is asked."""

import re


def words(*cues: str) -> re.Pattern[str]:
    # Not inside an address or a file name: ada@example.com is no example.
    return re.compile(rf"(?<![\w@./-])(?:{'|'.join(cues)})(?![\w@]|[./-]\w)")


def folded(text: str) -> str:
    """Spelt as the cues are: in lower case, and with plain apostrophes."""
    return text.lower().replace("’", "'")


LOOKING = words(
    r"(?:let me|i'll|i will|i need to|i'm going to) (?:first |now |quickly )?"
    r"(?:check|search|look (?:up|for)|read|find|fetch|list|inspect|open|see (?:if|whether|what))"
)

# Stems. "I'll skip this:" and "Let me format it:" do nothing that needs a tool.
_ONLY_VERBS = (
    "add|apply|calculat|call|check|comput|confirm|count|creat|delet|download|examin|execut|explor|fetch|fix"
    "|gett?|grabb?|grep|inspect|install|investigat|invok|look|open|query|remov|retriev|retry|(?:re-?)?runn?"
    "|scann?|search|updat|verify|clon|debugg?|deploy|extract|implement|navigat|refactor|upload|validat"
)
# With -ing, these also name things: "Testing payload:", "Reading list:".
_ALSO_NOUNS = (
    "adjust|analy[sz]|append|ask|beginn?|book|brows|build|chang|clean|clear|commit|compil|continu|copy"
    "|correct|determin|digg?|do|edit|figur|find|gather|go|handl|have a look|kill|know|launch|list|load"
    "|locat|mak|modify|mov|patch|perform|ping|proceed|pull|push|(?:re-?)?read|rebuild|renam|replac|request"
    "|restart|review|rewrit|sav|schedul|see|send|sett?|start|stopp?|submit|tak|test|track|try|turn|us|view"
    "|work|writ"
)
_ADVERB = r"(?:(?:now|first|next|then|just|also|\w+ly) |double-)*"
_WILL = r"let me|let's|(?:i|we)(?:'ll| will| should| must|(?:'ll)? (?:need|have|want) to)|i'd like to"
_DETERMINER = r"(?:the|an?|this|that|these|those|your|its|their|my|some|every\w*|all|both|it|them)\b"
_PARTICLE = r"(?:now|again|up|out|on|in|into|at|for|to|from|with|by|through|ahead|if|whether|code)\b"
_OPENING = rf"^\W*(?:\w+(?: \w+)?, )?{_ADVERB}"
_PROMISE = words(
    rf"(?:{_WILL}|(?:i'm|i am) {_ADVERB}(?:going|about) to) {_ADVERB}(?:{_ONLY_VERBS}|{_ALSO_NOUNS})e?",
    rf"(?:i'm|i am) {_ADVERB}(?:{_ONLY_VERBS}|{_ALSO_NOUNS})ing",
    rf"(?:{_WILL}) (?:help|answer)[\w ]{{0,40}} by (?:{_ONLY_VERBS}|{_ALSO_NOUNS})ing",
)
_UNDER_WAY = words(
    rf"{_OPENING}(?:{_ONLY_VERBS})ing",
    rf"{_OPENING}(?:{_ALSO_NOUNS})ing(?=\W*$| {_DETERMINER}| {_PARTICLE}| \S*[./_]\w|.* (?:now|first)\b)",
)
# A second verb makes the first its subject: "Running this deletes everything:".
_PREDICATE = words(
    r"is|are|was|were|will|has|means|requires|needs|takes|(?:this|that|it) \w{2,}s",
    rf"\w+(?:ed|[^s']s) (?:{_DETERMINER}|up)",
)
_SUBCLAUSE = words("(?<!ing )that|what|which|who|if|whether|why|how|where|to|so|because|since|and")
_NEW_STATEMENT = re.compile(rf"\s*(?:{_DETERMINER}|there\b)")
# The JSON itself is what the reader gets.
_FOR_THE_READER = words(r"for you to|you (?:the|an?|this|what)|(?:the|as|in|into|to) json(?! file)")
_PRESENTING = words(
    r"gives|gave|returns|returned|shows|showed|yields|produce[sd]|prints|printed|reveal(?:s|ed)",
    r"contain(?:s|ed)|says|said|reads|holds|sent|wrote|getting (?:this|the following)",
    r"i (?:(?!need|proceed)\w+ed|found|got|saw|see)",
    r"here(?:'s| is| are)|this is|(?:is|are|was|were|has|had)(?: as follows| this)?(?=:)",
    r"(?:quot|past|reproduc|includ|summari[sz]|describ|provid|shar|giv)(?:e|ing)",
    r"(?:repeat|display|explain|show|tell|clarify|mention|point out|write it out)(?:ing)?|let me know",
    r"(?:print|copy|read|write)(?:ing)? (?:it|that|this) (?:out|back|here)",
)
_CLAUSE_END = re.compile(r"[,;—–]| - | and | but ")


def is_presenting(sentence: str) -> bool:
    return bool(_PRESENTING.search(_CLAUSE_END.split(sentence)[-1])) and not is_acting(sentence)


def is_acting(sentence: str) -> bool:
    """The last clause decides: it may say what is looked for, but may not present anything."""
    *earlier, last = _CLAUSE_END.split(sentence)
    if _PRESENTING.search(LOOKING.split(last)[0]) or _FOR_THE_READER.search(last):
        return False
    if earlier and _NEW_STATEMENT.match(last) and not sentence.endswith(f" and {last}"):
        return bool(_PROMISE.search(last))
    if _PROMISE.search(sentence):
        return True
    return bool(_UNDER_WAY.search(sentence)) and not _PREDICATE.search(_SUBCLAUSE.split(sentence)[0])
