"""What the prose before a model's own markup says about it.

Markup is a call unless the prose objects. Good turns are full of "can't", "example" and "might", so a cue
counts only where it is about the call.
"""

import re

from toolfix.recover.intent import cues, lead_in
from toolfix.recover.intent.lead_in import is_acting, is_presenting
from toolfix.recover.intent.standing import MEANT, Intent, Standing

_REFUSED = Standing(Intent.UNSURE, "the prose before it may refuse it")
_ASKED_ABOUT = Standing(Intent.UNSURE, "the prose before it may ask about it")
AN_EXAMPLE = Standing(Intent.UNSURE, "the prose before it may call it an example")

_REACH = 3  # sentences

_COLON = re.compile(r"[:：﹕][\s*_.]*\Z")
_QUOTED_LINE = re.compile(r"^> .*", re.MULTILINE)


def judge(prose: str) -> Standing:
    """Reads back from the call, as far as a sentence in which the model says that it is acting."""
    prose = _QUOTED_LINE.sub("", cues.folded(prose)).rstrip()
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
    return _acts(" ".join(lead_in.SENTENCE_END.split(cues.folded(prose).rstrip())[-1].split()))


def _acts(sentence: str) -> bool:
    """Before markup, "Let me" needs no known verb, as long as it presents nothing."""
    if is_acting(sentence):
        return True
    *before, promised = cues.LET_ME.split(sentence)
    return bool(before) and not any(
        is_presenting(cues.DETAIL.split(clause)[0]) for clause in cues.CLAUSE_START.split(promised)
    )


def _objection(written: str) -> Standing | None:
    sentence = cues.HARMLESS.sub("_", written)
    if cues.QUESTION.search(sentence):
        return _ASKED_ABOUT
    if _hesitates(sentence) or cues.PERMISSION.search(sentence) or _refuses(sentence):
        return _REFUSED
    return AN_EXAMPLE if _calls_it_an_example(sentence, acts=_acts(written)) else None


def _hesitates(sentence: str) -> bool:
    found = cues.HESITATION.search(sentence)
    return found is not None and not _goes_on_to_act(sentence[found.end() :])


def _goes_on_to_act(rest: str) -> bool:
    return any(map(_acts, cues.CLAUSE_START.split(rest)[1:]))


def _refuses(sentence: str) -> bool:
    """Not where the model goes on to something else, or only says that the tests don't pass."""
    main = cues.PURPOSE.sub("", cues.LOOKING.split(sentence)[0])
    for refusal in cues.REFUSAL.finditer(main):
        before, after = main[: refusal.start()], main[refusal.end() :]
        is_about_call = (
            cues.SPEAKER.search(before)
            or cues.OF_THE_CALL.match(after)
            or cues.SELF_CONTAINED_REFUSAL.match(refusal[0])
            or _COLON.search(after)
        )
        moves_on = cues.LOOKING.search(sentence) or _goes_on_to_act(after)
        is_detail = _acts(before) and not cues.SPEAKER.search(before)  # "Let me fix it so it won't fail:"
        if is_about_call and not (moves_on or is_detail):
            return True
    return False


def _calls_it_an_example(sentence: str, *, acts: bool) -> bool:
    if acts:
        before_looking = cues.LOOKING.split(sentence)[0]
        return bool(cues.EXAMPLE_PROMISED.search(before_looking) or _opens_as_example(sentence))
    if _COLON.search(sentence):
        return bool(cues.EXAMPLE.search(sentence) or cues.EXAMPLE_OR_TOPIC.search(sentence))
    return bool(cues.EXAMPLE_OF_MARKUP.search(sentence))


def _opens_as_example(sentence: str) -> bool:
    first, *rest = cues.CLAUSE_START.split(sentence)
    return bool(rest and cues.EXAMPLE_OF_MARKUP.search(first) and not _acts(first))
