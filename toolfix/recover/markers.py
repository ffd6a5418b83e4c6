"""The formats' patterns, compiled into the few questions that the scanner asks."""

from enum import Enum, auto

import regex

from toolfix.recover.cursor import GAP, NAME, Choice, Pattern, any_of
from toolfix.recover.formats import FORMATS
from toolfix.recover.formats.format import Form, Place


class Landmark(Enum):
    CALL = auto()
    CODE = auto()
    DATA = auto()
    HTML_CODE = auto()
    REASONING = auto()
    REASONING_END = auto()
    VALUE_END = auto()


def _forms(*places: Place) -> list[tuple[str, tuple[str, Form]]]:
    return [(form.start, (f.name, form)) for f in FORMATS for form in f.forms if form.place in places]


_WRAPPERS = [(wrapper, f.name) for f in FORMATS for wrapper in f.wrappers]
_REASONING = [pair for f in FORMATS for pair in f.reasoning]


def _landmarks(*places: Place) -> Choice[Landmark]:
    groups = {
        Landmark.CALL: [pattern for pattern, _ in (*_WRAPPERS, *_forms(*places))],
        Landmark.CODE: ["`", "~~~"],
        Landmark.DATA: [rf'\[{GAP}"'],
        Landmark.HTML_CODE: ["</?(?:code|pre|CODE|PRE)[ >]"],
        Landmark.REASONING: [opener for opener, _ in _REASONING],
        Landmark.REASONING_END: [closer for _, closer in _REASONING],
        Landmark.VALUE_END: [closer for f in FORMATS for closer in f.value_closers],
    }
    return Choice((any_of(patterns).pattern, landmark) for landmark, patterns in groups.items())


LANDMARKS = _landmarks(Place.ANYWHERE)
LEADING_LANDMARKS = _landmarks(Place.ANYWHERE, Place.LEADING)
WRAPPERS = Choice(_WRAPPERS)
FORMS = Choice(_forms(*Place))
UNWRAPPED = any_of(NAME + markup for f in FORMATS for markup in f.after_name)
OPENER = any_of(
    [WRAPPERS.pattern.pattern, *(start for start, (_, form) in _forms(Place.ANYWHERE) if form.tagged)]
)
CALL_CLOSER = any_of(closer for f in FORMATS for closer in f.closers)
TURN_END = any_of(end for f in FORMATS for end in f.turn_ends)
CLOSER = any_of([CALL_CLOSER.pattern, TURN_END.pattern])
REASONING: Choice[Pattern] = Choice((opener, regex.compile(closer)) for opener, closer in _REASONING)
REASONING_END = any_of(closer for _, closer in _REASONING)
FENCE_WRAPPERS = {language: f.name for f in FORMATS for language in f.fences}
