"""Reads one block: any wrappers, one form, any closers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import regex

from toolfix.core import envelope
from toolfix.core.call import Call
from toolfix.recover.call import NotACall, UnknownTool
from toolfix.recover.cursor import GAP, NAME, Cursor, Parse
from toolfix.recover.formats.format import Form, Place, Reading
from toolfix.recover.literals import UNCLOSED
from toolfix.recover.markers import CLOSER, FORMS, WRAPPERS
from toolfix.recover.tools import Toolset

MAX_WRAPPERS = 3

_NEXT_CLOSER = regex.compile(f"{GAP}(?:{CLOSER.pattern})")
_SURPLUS_BRACE = regex.compile(GAP + r"\}")
_SEPARATOR = regex.compile(rf"[,;](?={GAP}(?:\{{|{NAME}\())")
_MORE_MEMBERS = regex.compile(rf"(?:,{GAP})?[\"']")
_MORE_TEXT = regex.compile(rf"{GAP}(?:[^\s`]|```\w)")
_NEXT_WRAPPER = regex.compile(f"{GAP}(?:{WRAPPERS.pattern.pattern})")
_CALL_LIKE = regex.compile(rf"\{{|\[{GAP}[{{\]]|<(?:function|invoke|arg_key)|({NAME})[^\w.:/-]")
_IN_SENTENCE = regex.compile(r"[\w,] |.[(\"']")
_ENVELOPE = regex.compile(rf'\{{{GAP}"{envelope.ACTION}"{GAP}:{GAP}"{envelope.CALL}"')


@dataclass(slots=True)
class Block:
    """A stretch of held text that is, or was meant as, a call."""

    start: int
    end: int = 0
    calls: list[Call] = field(default_factory=list)
    failure: NotACall | None = None
    wrapper: str | None = None  # the family whose wrapper is still open after it
    form: Form | None = None
    tagged: bool = False  # a model's own markup says that a call was meant
    must_end_reply: bool = False
    unclosed: bool = False
    cut: bool = False
    exact: bool = False
    open_brackets: int = 0


class BlockReader:
    def __init__(self, cursor: Cursor, tools: Toolset, *, expects_envelope: bool) -> None:
        self._cursor = cursor
        self._tools = tools
        self._expects_envelope = expects_envelope

    def read(self, wrapper: str | None, check_untagged: Callable[[str], None], leading: bool) -> Parse[Block]:
        """`wrapper` names a family whose wrapper is already open."""
        cursor = self._cursor
        block = Block(cursor.offset, wrapper=wrapper)
        in_sentence = _IN_SENTENCE.fullmatch(cursor.behind(2))
        for _ in range(MAX_WRAPPERS):
            if not (opened := (yield from cursor.take(WRAPPERS.pattern))):
                break
            block.wrapper = WRAPPERS[opened]
            yield from cursor.spaces()
        if start := (yield from cursor.sees(FORMS.pattern)):
            family, block.form = FORMS[start]
            block.tagged = block.form.tagged or block.wrapper is not None
            if leading and self._expects_envelope and (yield from cursor.sees(_ENVELOPE)):
                block.tagged = True
            label = family if block.form.tagged else block.wrapper or family
            yield from self._read_form(block, block.form, label, check_untagged)
        else:
            block.tagged = yield from self._was_meant_as_call(leading)
            block.failure = NotACall("no call follows its opening tag")
        if block.failure and in_sentence and (block.form is None or block.form.place is not Place.ANYWHERE):
            block.tagged = False  # "wrap it in <tool_call> and </tool_call>"
        block.cut = cursor.ran_out and not (block.calls or isinstance(block.failure, UnknownTool))
        block.end = cursor.offset
        return block

    def _was_meant_as_call(self, leading: bool) -> Parse[bool]:
        """Tells a broken call from prose that mentions a tag."""
        stands_apart = self._cursor.behind(1) != " "
        if not (following := (yield from self._cursor.sees(_CALL_LIKE))):
            return False
        return not following[1] or (stands_apart and (leading or bool(self._tools.find(following[1]))))

    def _read_form(
        self, block: Block, form: Form, label: str, check_untagged: Callable[[str], None]
    ) -> Parse[None]:
        reading = Reading(self._cursor, self._tools, (lambda _: None) if block.tagged else check_untagged)
        try:
            calls = yield from form.read(reading)
            for call in calls:
                self._tools.require(call.name)
            yield from self._check_end(reading)
        except NotACall as failure:
            block.failure = failure.with_traceback(None)
            block.open_brackets = reading.json.depth if reading.json else 0
            return
        block.unclosed = UNCLOSED in reading.repairs
        block.exact = reading.exact and not reading.repairs and not block.tagged
        repairs = tuple(sorted(reading.repairs))
        block.calls = [
            replace(call, format=call.format if call.format == envelope.FORMAT else label, repairs=repairs)
            for call in calls
        ]
        yield from self.read_closers(block)

    def _check_end(self, reading: Reading) -> Parse[None]:
        """After a stray quote or brace, a call seems to end while its arguments go on."""
        cursor = self._cursor
        if "surplus brace" not in reading.repairs and (yield from cursor.take(_SURPLUS_BRACE)):
            reading.repairs.add("surplus brace")
        if (yield from cursor.sees(_MORE_MEMBERS)) or (
            UNCLOSED in reading.repairs
            and (yield from cursor.sees(_MORE_TEXT))
            and not ((yield from cursor.sees(_NEXT_CLOSER)) or (yield from cursor.sees(_NEXT_WRAPPER)))
        ):
            raise NotACall("its arguments seem to go on after its end")

    def read_closers(self, block: Block) -> Parse[None]:
        while closer := (yield from self._cursor.take(_NEXT_CLOSER)):
            if "call" in closer[0].lower():
                block.tagged = True  # it makes up for a missing opener
                block.wrapper = None
        yield from self._cursor.take(_SEPARATOR)
