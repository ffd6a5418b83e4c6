"""What the prose before a model's own markup says about it.

Markup is a call unless the prose objects. Good turns are full of "can't", "example" and "might", so a cue
counts only where it is about the call.
"""

import re

from toolfix.recover.intent import lead_in
from toolfix.recover.intent.acting import LOOKING, folded, is_acting, is_presenting, words
from toolfix.recover.intent.standing import MEANT, Intent, Standing

_REFUSED = Standing(Intent.UNSURE, "the prose before it may refuse it")
_ASKED_ABOUT = Standing(Intent.UNSURE, "the prose before it may ask about it")
AN_EXAMPLE = Standing(Intent.UNSURE, "the prose before it may call it an example")

_REACH = 3  # sentences

_COLON = re.compile(r"[:：﹕][\s*_.]*\Z")
_QUOTED_LINE = re.compile(r"^> .*", re.MULTILINE)
_LET_ME = words(r"let(?: me|'s)(?! not| know| wait| say| imagine| suppose| assume| pretend)")
_CLAUSE_START = re.compile(r"[,;—–]| - |\b(?:so|but)\b")
_DETAIL = words("that|which|what|why|how|where|to|by|and")
# These sound like objections, but only report, thank or guess.
_HARMLESS = words(
    r"(?:can't|cannot|don't|do not|unable to|not able to|(?:am|i'm) not) (?:\w+ly |yet |seem to )?"
    r"(?:find|see|know|tell|locate|recall|remember|think|sure|certain|be sure|have(?! \w* ?permission))\w*",
    r"thank\w* (?:you )?for [^,;]*|let me know if you (?:need|have)[^,;]*",
    r"(?:might|could) be (?=\w)\w+|^it looks like (?!this\W*$|so\b)\w+",
)
_SPEAKER = re.compile(
    r"(?:^\W*(?:please |but )?|\b(?:i|we|you)(?:'\w+)? (?:(?:am|are|will|would|must|\w+ly) )*)\Z"
)
_OF_THE_CALL = re.compile(r"(?: \w+){0,3} (?:run|call|execut)")
_SELF_CONTAINED = re.compile(r"i'|refus|declin|not (?:allowed|permitted|authori|safe)")
_AN_EXAMPLE = words(
    r"(?:an|for|this|one) (?:\w+ )?example|examples? (?:\w+ )?calls?|^\W*examples?|for instance|e\.g",
    r"hypothetical\w*|imagine|suppose|pretend|let's say|(?:here(?:'s| is)|this is) (?:how|what \w+ would)",
    r"looks? (?:\w+ )?like (?:this|so|the following)|(?:i|you|one)(?: would|'d) (?:run|call|use|send|write)",
    r"(?:for|an) (?:illustration|demonstration|reference)|would look",
)
_EXAMPLE_PROMISED = words(
    r"example (?:\w+ )?call|(?:as an|for) example|an example(?=\W*$| of (?:an? |the )?(?:\w+ )?call)",
    r"(?:me|let's|i'll|will) (?:illustrate|demonstrate)|would look",
)


def judge(prose: str) -> Standing:
    """Reads back from the call, as far as a sentence in which the model says that it is acting."""
    prose = _QUOTED_LINE.sub("", folded(prose)).rstrip()
    endings = [*lead_in.SENTENCE_END.findall(prose), ""]
    sentences = lead_in.SENTENCE_END.split(prose)
    for written, ending in reversed(list(zip(sentences, endings, strict=True))[-_REACH:]):
        sentence = " ".join(written.split())
        if lead_in.QUESTION_MARK.search(sentence + ending):
            return _ASKED_ABOUT
        if objection := _objection(sentence):
            return objection
        if _acts(sentence):
            break
    return MEANT


def says_it_is_acting(prose: str) -> bool:
    return _acts(" ".join(lead_in.SENTENCE_END.split(folded(prose).rstrip())[-1].split()))


def _acts(sentence: str) -> bool:
    """Before markup, "Let me" needs no known verb, as long as it presents nothing."""
    if is_acting(sentence):
        return True
    *before, promised = _LET_ME.split(sentence)
    return bool(before) and not any(
        is_presenting(_DETAIL.split(clause)[0]) for clause in _CLAUSE_START.split(promised)
    )


def _objection(written: str) -> Standing | None:
    sentence = _HARMLESS.sub("_", written)
    if lead_in.QUESTION.search(sentence):
        return _ASKED_ABOUT
    if _hesitates(sentence) or lead_in.PERMISSION.search(sentence) or _refuses(sentence):
        return _REFUSED
    return AN_EXAMPLE if _calls_it_an_example(sentence, acts=_acts(written)) else None


def _hesitates(sentence: str) -> bool:
    found = lead_in.HESITATION.search(sentence)
    return found is not None and not _moves_on(sentence[found.end() :])


def _moves_on(rest: str) -> bool:
    return any(map(_acts, _CLAUSE_START.split(rest)[1:]))


def _refuses(sentence: str) -> bool:
    """Not where the model goes on to something else, or only says that the tests don't pass."""
    main = lead_in.PURPOSE.sub("", LOOKING.split(sentence)[0])
    for refusal in lead_in.REFUSAL.finditer(main):
        before, after = main[: refusal.start()], main[refusal.end() :]
        is_about_call = (
            _SPEAKER.search(before)
            or _OF_THE_CALL.match(after)
            or _SELF_CONTAINED.match(refusal[0])
            or refusal[0].startswith(("not run", "not call", "not exec"))
            or _COLON.search(after)
        )
        moves_on = LOOKING.search(sentence) or _moves_on(after)
        is_detail = _acts(before) and not _SPEAKER.search(before)  # "Let me fix it so it won't fail:"
        if is_about_call and not (moves_on or is_detail):
            return True
    return False


def _calls_it_an_example(sentence: str, *, acts: bool) -> bool:
    if acts:
        return bool(_EXAMPLE_PROMISED.search(LOOKING.split(sentence)[0]) or _opens_as_example(sentence))
    if _COLON.search(sentence):
        return bool(lead_in.EXAMPLE.search(sentence) or lead_in.EXAMPLE_OR_TOPIC.search(sentence))
    return bool(_AN_EXAMPLE.search(sentence))


def _opens_as_example(sentence: str) -> bool:
    first, *rest = _CLAUSE_START.split(sentence)
    return bool(rest and _AN_EXAMPLE.search(first) and not _acts(first))
