"""Reads one block: any wrappers, one form, any closers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import regex

from toolfix.arguments.toolset import Toolset
from toolfix.core import envelope
from toolfix.core.message import Call
from toolfix.literals.cursor import GAP, NAME, Cursor, Parse
from toolfix.literals.failures import NotACall, Unusable
from toolfix.literals.readers import STRAY_KEY, TWO_READINGS, UNCLOSED
from toolfix.recover.formats import improvised, plain_json
from toolfix.recover.formats.format import Form, Place, Reading
from toolfix.recover.intent.standing import MEANT, Intent, Standing
from toolfix.recover.syntax.markers import CALL_CLOSER, FORMS, SHARED_WRAPPER, TURN_END, WRAPPERS, Enclosure

MAX_WRAPPERS = 3

_NEXT_CLOSER = regex.compile(f"{GAP}(?:(?P<call>{CALL_CLOSER.pattern})|{TURN_END.pattern})")
_NAMES_A_CALL = regex.compile("(?i)call|request")
_SURPLUS_BRACE = regex.compile(GAP + r"\}")
_SEPARATOR = regex.compile(rf"[,;](?={GAP}(?:\{{|{NAME}\())")
_MORE_MEMBERS = regex.compile(rf"(?:,{GAP})?[\"']|{NAME}[\"']:")
_AFTER_BRACKET = regex.compile(r"(?r)[}\]]\s*\Z")
_MORE_TEXT = regex.compile(rf"{GAP}(?:[^\s`]|```(?:\w|{GAP}[^\s`]))")
_NEXT_WRAPPER = regex.compile(f"{GAP}(?:{WRAPPERS.pattern.pattern})")
_CALL_LIKE = regex.compile(rf"\{{|\[{GAP}[{{\]]|<(?:function|invoke|arg_key)|({NAME})[^\w.:/-]")
_IN_SENTENCE = regex.compile(r"[\w,] |.[(\"']")
_ENVELOPE = regex.compile(rf'\{{{GAP}"{envelope.ACTION}"{GAP}:{GAP}"{envelope.CALL}"')


@dataclass(frozen=True, slots=True)
class Before:
    """What precedes a block. The text itself has been released by the time of the verdict."""

    prose: str = ""  # the last of it, without code and data
    prose_on_line: bool = False
    fence_line: bool = False
    ends_sentence: bool = True  # nothing, or the end of a sentence
    enclosures: frozenset[Enclosure] = frozenset()  # those that may still be open


@dataclass(slots=True)
class Block:
    """A stretch of held text that is, or may have been meant as, a call. Offsets count in the held text."""

    start: int  # with its fence, if it has one
    markup_start: int
    end: int = 0
    bare_span: tuple[int, int] = (0, 0)  # the call without the wrappers that it does not need
    wrapper: str | None = None  # the family whose wrapper is still open after it
    form: Form | None = None
    tagged: bool = False  # a model's own markup says that a call was meant
    fenced: bool = False
    ends_turn: bool = False  # a token that ends a turn follows it
    before: Before = field(default_factory=Before)
    standing: Standing = MEANT

    names: list[str] = field(default_factory=list)  # as far as it was read
    calls: list[Call] = field(default_factory=list)
    items: list[tuple[int, int]] = field(default_factory=list)  # where each call of a list is
    repairs: set[str] = field(default_factory=set)
    is_strict_json: bool = False  # it is just `{name, arguments}`, in valid JSON

    failure: NotACall | None = None
    cut: bool = False  # the text ended before it did
    left_arguments_open: bool = False
    open_brackets: int = 0

    @property
    def must_end_reply(self) -> bool:
        return self.fenced or not self.tagged

    @property
    def is_broken(self) -> bool:
        """Whether nobody knows where it ends."""
        return self.failure is not None and not isinstance(self.failure, Unusable)

    @property
    def is_unclosed(self) -> bool:
        return UNCLOSED in self.repairs

    @property
    def why_unclear(self) -> str | None:
        """Why it has a second reading, although it was read to its end."""
        return next((why for why in (TWO_READINGS, STRAY_KEY) if why in self.repairs), None)


class BlockReader:
    def __init__(self, cursor: Cursor, tools: Toolset, *, expects_envelope: bool) -> None:
        self._cursor = cursor
        self._tools = tools
        self._expects_envelope = expects_envelope

    def read(
        self,
        *,
        leading: bool,
        wrapper: str | None = None,
        form: Form | None = None,
        check_untagged: Callable[[str], None] = lambda _: None,
    ) -> Parse[Block]:
        """`wrapper` names a family whose wrapper is already open. `form` is an improvised one, if found."""
        cursor = self._cursor
        block = Block(cursor.offset, cursor.offset, wrapper=wrapper, form=form)
        in_sentence = _IN_SENTENCE.fullmatch(cursor.behind(2))
        in_markup = form is None and (yield from self._read_wrappers(block))
        label = improvised.LABEL if form else (yield from self._find_form(block))
        if block.form:
            is_envelope = leading and self._expects_envelope and (yield from cursor.sees(_ENVELOPE))
            block.tagged = bool(in_markup or block.form.tagged or is_envelope)
            on_name = (lambda _: None) if block.tagged or block.wrapper else check_untagged
            reading = Reading(cursor, self._tools, block.tagged, leading and not block.wrapper, on_name)
            yield from self._read_form(block, block.form, reading, label)
            if block.form.shared and not any(map(self._tools.find, block.names)):
                block.tagged = False
        else:
            is_call = in_markup and (yield from self._was_meant_as_call(leading))
            block.tagged = block.left_arguments_open = is_call
            block.failure = NotACall("no call follows its opening tag")
            block.bare_span = (block.start, cursor.offset)
        if block.failure and in_sentence and (block.form is None or block.form.place is not Place.ANYWHERE):
            block.tagged = block.left_arguments_open = False  # "wrap it in <tool_call> and </tool_call>"
        block.cut = cursor.ran_out and block.failure is not None and (block.is_broken or block.is_unclosed)
        block.end = cursor.offset
        return block

    def _read_wrappers(self, block: Block) -> Parse[bool]:
        """True if the block is in a wrapper that is only used for calls."""
        in_markup = block.wrapper is not None
        for _ in range(MAX_WRAPPERS):
            if not (opened := (yield from self._cursor.take(WRAPPERS.pattern))):
                break
            block.wrapper = WRAPPERS[opened]
            in_markup = in_markup or not SHARED_WRAPPER.fullmatch(opened[0])
            yield from self._cursor.spaces()
        return in_markup

    def _find_form(self, block: Block) -> Parse[str]:
        """Returns the label for its calls."""
        if start := (yield from self._cursor.sees(FORMS.pattern)):
            family, block.form = FORMS[start]
            return family if block.form.tagged else block.wrapper or family
        block.form = yield from improvised.find(self._cursor, self._tools, may_be_bare=True)
        return improvised.LABEL

    def _was_meant_as_call(self, leading: bool) -> Parse[bool]:
        """Tells a broken call from prose that mentions a tag."""
        stands_apart = self._cursor.behind(1) != " "
        if not (following := (yield from self._cursor.sees(_CALL_LIKE))):
            return False
        return not following[1] or (stands_apart and (leading or bool(self._tools.find(following[1]))))

    def _read_form(self, block: Block, form: Form, reading: Reading, label: str) -> Parse[None]:
        # A name alone, or a Python call, is also ordinary text: only its wrapper makes it a call.
        bare_start = block.start if form.place is Place.WRAPPED else self._cursor.offset
        block.names, block.items, block.repairs = reading.names, reading.items, reading.repairs
        try:
            calls = yield from self._read_calls(form, reading)
            if block.wrapper and not block.tagged and _may_list_tools(calls, reading, label):
                raise Unusable("it may be a list of tools")
        except NotACall as failure:
            block.failure = failure.with_traceback(None)
            block.open_brackets = reading.json.depth if reading.json else 0
            block.left_arguments_open = block.is_broken and (block.tagged or reading.reached_arguments)
        else:
            repairs = tuple(sorted(reading.repairs))
            for call in calls:
                label_of_call = call.format if call.format == envelope.FORMAT else label
                block.calls.append(replace(call, format=label_of_call, repairs=repairs))
            block.tagged |= block.wrapper is not None
            block.is_strict_json = reading.is_strict_json and not reading.repairs and not block.tagged
        block.bare_span = (bare_start, self._cursor.offset)
        if reading.unsure:
            block.standing = Standing(Intent.UNSURE, reading.unsure)
        if block.calls or (block.tagged and not block.is_broken):
            yield from self._read_closers(block)

    def _read_calls(self, form: Form, reading: Reading) -> Parse[list[Call]]:
        try:
            calls = yield from form.read(reading)
        except Unusable:
            # Untagged JSON may be given up in its middle, at the first key that no call has.
            if reading.in_markup or (reading.reached_arguments and form is not plain_json.FORM):
                yield from self._check_end(reading)
            raise
        yield from self._check_end(reading)
        for call in calls:
            self._tools.require(call.name)
        return calls

    def _check_end(self, reading: Reading) -> Parse[None]:
        """After a stray quote or brace, a call seems to end while its arguments go on."""
        cursor = self._cursor
        if "surplus brace" not in reading.repairs and (yield from cursor.take(_SURPLUS_BRACE)):
            reading.repairs.add("surplus brace")
        if (yield from cursor.sees(_MORE_MEMBERS)) or (
            UNCLOSED in reading.repairs
            and (yield from cursor.sees(_MORE_TEXT))
            and not ((yield from cursor.sees(_NEXT_CLOSER)) or (yield from self._next_call_starts()))
        ):
            raise NotACall("its arguments seem to go on after its end")

    def _next_call_starts(self) -> Parse[bool]:
        """Not straight after a quote: if an earlier one was lost, that quote opens a value."""
        cursor = self._cursor
        return bool(_AFTER_BRACKET.match(cursor.behind(64)) and (yield from cursor.sees(_NEXT_WRAPPER)))

    def _read_closers(self, block: Block) -> Parse[None]:
        while closer := (yield from self._cursor.sees(_NEXT_CLOSER)):
            if not closer["call"] and (yield from self._cursor.sees(_NEXT_WRAPPER)):
                break  # the token that ends this turn is part of the next call's wrapper
            self._cursor.advance(len(closer[0]))
            if closer["call"]:
                block.tagged |= bool(_NAMES_A_CALL.search(closer[0]))  # it makes up for a missing opener
                block.wrapper = None
            else:
                block.ends_turn = True
        yield from self._cursor.take(_SEPARATOR)


def _may_list_tools(calls: list[Call], reading: Reading, label: str) -> bool:
    """In a wrapper that also lists tools, a name alone or an improvised form proves no call."""
    return label == improvised.LABEL or not (reading.is_strict_json or any(call.arguments for call in calls))
