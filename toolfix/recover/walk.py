"""Walks through a reply, telling prose, code and reasoning from the blocks that may be calls."""

import regex

from toolfix.core import envelope
from toolfix.core.settings import RecoverMode
from toolfix.recover import answer, lead_in, skipping
from toolfix.recover.blocks import Block, BlockReader
from toolfix.recover.call import NotACall, UnknownTool
from toolfix.recover.cursor import Cursor, Match, Parse, any_of
from toolfix.recover.formats import plain_json
from toolfix.recover.markers import (
    CLOSER,
    FENCE_WRAPPERS,
    FORMS,
    LANDMARKS,
    LEADING_LANDMARKS,
    REASONING,
    REASONING_END,
    UNWRAPPED,
    Landmark,
)
from toolfix.recover.notes import Notes
from toolfix.recover.tools import Toolset
from toolfix.recover.trail import LOOK_BEHIND

CUT_OFF = "the reply ends before the call does"
_SHELLS = {"sh", "bash", "shell", "zsh", "fish", "console", "powershell", "bat", "cmd"}
_JSON_LANGUAGES = {"", "json", "jsonc", "json5", "jsonl", "text", "txt", "plaintext", "tool", "function"}
_JSON_START = regex.compile(plain_json.FORM.start)
_TICKS = regex.compile("`+")
_AFTER_BROKEN = any_of([CLOSER.pattern, REASONING_END.pattern, r"\[TOOL_CALLS\]"])  # Mistral has no closer


class Walk:
    def __init__(self, cursor: Cursor, tools: Toolset, mode: RecoverMode, *, expects_envelope: bool) -> None:
        self.blocks: list[Block] = []
        self.notes = Notes(cursor, tools)
        self.released: list[str] = []
        self.in_answer = False
        self._cursor = cursor
        self._tools = tools
        self._names = tuple(tools.by_name)
        self._mode = mode
        self._expects_envelope = expects_envelope
        self._reader = BlockReader(cursor, tools, expects_envelope=expects_envelope)
        self._undecided = True
        self._leading = True  # nothing so far but reasoning and calls
        self._reasoned = False
        self._prose = ""
        self._settled = 0  # blocks before this index no longer depend on ending the reply
        self._spoiled = 0  # blocks before this index are already known to be cut short
        self._fenced = False
        self._open_tick: int | None = None  # the blocks that precede an unclosed backtick
        self._open_html: int | None = None  # and those that precede an open <code> or <pre>

    @property
    def holding(self) -> bool:
        return self._undecided or bool(self.blocks)

    def run(self) -> Parse[None]:
        cursor = self._cursor
        while True:
            yield from cursor.spaces()
            if not (first := (yield from cursor.peek())):
                return
            if (wrapper := (yield from self._continued_wrapper())) or (yield from self._lacks_wrapper()):
                yield from self._block(wrapper)
                continue
            landmarks = LEADING_LANDMARKS if self._leading else LANDMARKS
            if not (match := (yield from cursor.sees(landmarks.pattern))):
                if cursor.ran_out and first in "{[<`":
                    return  # it ends in what may be the start of another call
                landmarks = LANDMARKS
                if not (match := (yield from self._skip_prose())):
                    return
            yield from self._visit(landmarks[match], match)

    def drop_drafts(self) -> None:
        """A closing reasoning tag counts even behind a backtick, fence or string that was left open."""
        if not self.blocks:
            return
        tail = self._cursor.unreleased()[self.blocks[-1].end :]
        closer = REASONING_END.search(tail)
        if closer and not REASONING.pattern.search(tail, 0, closer.start()):
            is_in_closed_code = len(_TICKS.findall(tail, closer.end())) % 2
            if not is_in_closed_code:
                self._drop_blocks(0, "a closing reasoning tag follows it")

    def _visit(self, landmark: Landmark, match: Match) -> Parse[None]:
        cursor = self._cursor
        match landmark:
            case Landmark.CALL:
                if not (yield from self._answer()):
                    yield from self._block(None)
            case Landmark.CODE:
                yield from self._code(match[0][0])
            case Landmark.DATA:
                self._stay_text()
                cursor.advance()
                self.notes.watch()
                yield from skipping.skip_data(cursor, 1)
                self.notes.add_if_call_seen("it is part of other data")
            case Landmark.HTML_CODE:
                cursor.advance(len(match[0]))
                self._html_code(closes=match[0].startswith("</"))
            case Landmark.REASONING:
                yield from self._reasoning()
            case Landmark.REASONING_END:
                cursor.advance(len(match[0]))
                self._drop_blocks(0, "a closing reasoning tag follows it")
                self._after_reasoning(leading=True)
            case Landmark.VALUE_END:
                cursor.advance(len(match[0]))
                self._stay_text()
                for block in self.blocks[self._spoiled :]:
                    block.calls, block.failure = [], NotACall("a value holds the call's own closing tags")
                self._spoiled = len(self.blocks)

    def _skip_prose(self) -> Parse[Match | None]:
        self._stay_text()
        start = self._cursor.position
        match = yield from self._cursor.skip_to(LANDMARKS.pattern)
        gap = "\n\n" if self._prose.endswith((".", "!", "?")) else " "
        self._prose = (self._prose + gap + self._cursor.behind(self._cursor.position - start))[-LOOK_BEHIND:]
        return match

    def _reasoning(self) -> Parse[None]:
        leading = self._leading
        self._stay_text()
        opener = yield from self._cursor.take(REASONING.pattern)
        assert opener
        self.notes.watch()
        if closer := (yield from self._cursor.skip_to(REASONING[opener])):
            self._cursor.advance(len(closer[0]))
        self.notes.add_if_call_seen("it is in reasoning")
        self._after_reasoning(leading=leading)

    def _after_reasoning(self, *, leading: bool) -> None:
        self._leading, self._reasoned, self._undecided = leading, True, False
        self._prose, self._open_tick, self._open_html = "", None, None

    def _hold_from_here(self) -> None:
        if not self.holding:
            self.released.append(self._cursor.release())
        self._undecided = True

    def _stay_text(self) -> None:
        """What was undecided is ordinary text, and so is any block that had to end the reply."""
        self._undecided = self._leading = False
        if len(self.blocks) > self._settled:
            recent = self.blocks[self._settled :]
            kept = [block for block in recent if not block.must_end_reply]
            if len(kept) < len(recent):
                self.notes.add("text follows it, and it has no call markup outside code")
            self.blocks[self._settled :] = kept
            self._settled = len(self.blocks)

    def _drop_blocks(self, first: int, why: str) -> None:
        if len(self.blocks) > first:
            self.notes.add(why)
            del self.blocks[first:]
            self._settled, self._spoiled = min(self._settled, first), min(self._spoiled, first)

    def _answer(self) -> Parse[bool]:
        """Unwraps toolfix's answer envelope, if one starts here. Held whitespace or a fence goes with it."""
        cursor = self._cursor
        if not self._expects_envelope:
            return False
        is_first = self._undecided and not self.blocks
        if (yield from cursor.sees(answer.OPENING)):
            if is_first:
                cursor.release()
            self._stay_text()
            self.in_answer = True
            yield from answer.unwrap(cursor)
            self.in_answer = False
            return True
        if self._leading and not self.blocks and (yield from cursor.sees(answer.TEXT_FIRST)):
            self._hold_from_here()
            if (text := (yield from answer.read_text_first(cursor))) is not None:
                cursor.release()
                self.released.append(text)
            self._stay_text()
            return True
        return False

    def _continued_wrapper(self) -> Parse[str | None]:
        """The open wrapper, if it goes on with another call of the same form."""
        if len(self.blocks) > self._settled and (last := self.blocks[-1]).wrapper:
            start = yield from self._cursor.sees(FORMS.pattern)
            if start and FORMS[start][1] is last.form:
                return last.wrapper
        return None

    def _lacks_wrapper(self) -> Parse[bool]:
        """Only an offered name is waited for, so that a reply's first word is not held."""
        cursor = self._cursor
        return bool(
            self._leading
            and (yield from cursor.sees_one_of(self._names))
            and (yield from cursor.sees(UNWRAPPED))
            and (yield from cursor.sees(FORMS.pattern))
        )

    def _check_untagged(self, name: str) -> None:
        # Beside a call, an unknown name is read to its end: it must not pass for prose.
        if len(self.blocks) == self._settled:
            self._tools.require(name)
        if not self._leading and len(self.blocks) == self._settled:
            if self._mode != "all":
                raise NotACall(f"the mode {self._mode} takes no untagged JSON after prose")
            if objection := lead_in.objection(self._prose):
                raise NotACall(objection)

    def _block(self, wrapper: str | None) -> Parse[bool]:
        """True if the block is kept: as calls, or as a broken call that a second try may replace."""
        cursor = self._cursor
        self._hold_from_here()
        self.notes.watch()
        block = yield from self._reader.read(wrapper, self._check_untagged, self._leading)
        block.must_end_reply = not block.tagged
        if self._mode == "strict" and not self._is_strict(block):
            block.calls, block.tagged, block.cut = [], False, False
            block.failure = NotACall("the mode strict takes only a whole reply of {name, arguments}")
        follows_call = len(self.blocks) > self._settled
        if not (block.calls or block.tagged):
            if not (follows_call and (block.cut or isinstance(block.failure, UnknownTool))):
                self._stay_text()
            yield from skipping.skip_data(cursor, block.open_brackets)
            self.notes.add_if_call_seen(CUT_OFF if block.cut else str(block.failure))
            return block.cut
        self.blocks.append(block)
        self._undecided = False
        if block.failure and not block.cut:
            self.notes.add(str(block.failure))
            yield from self._skip_broken(block)
        if block.failure and not self._leading and lead_in.objection(self._prose) == lead_in.AN_EXAMPLE:
            block.failure = None  # it only shows the markup, so a second try has nothing to mend
        return True

    def _is_strict(self, block: Block) -> bool:
        if self.blocks or not self._leading:
            self._drop_blocks(0, "the mode strict takes only one call")
            return False
        if block.form is plain_json.FORM and block.wrapper is None:
            is_envelope = block.calls[0].format == envelope.FORMAT if block.calls else block.tagged
            return is_envelope or (block.exact and not (self._reasoned or block.tagged or self._fenced))
        return False

    def _skip_broken(self, block: Block) -> Parse[None]:
        """The rest of a broken call may be the inside of a file, so nothing in it is a call."""
        block.wrapper = None
        if not isinstance(block.failure, UnknownTool):
            yield from self._cursor.skip_to(_AFTER_BROKEN)
        yield from self._reader.read_closers(block)
        block.end = self._cursor.offset

    def _code(self, mark: str) -> Parse[None]:
        cursor = self._cursor
        if self._open_tick is not None:
            self._drop_blocks(self._open_tick, "it is in inline code")
            self._open_tick = None
        column = 0 if self._leading else skipping.indent(cursor)
        self._hold_from_here()
        start = cursor.offset
        run = yield from cursor.run(skipping.RUN_OF[mark])
        if len(run) >= 3 and (mark == "`" or column is not None):
            yield from cursor.run(skipping.BLANKS)
            language = (yield from cursor.run(skipping.LANGUAGE)).lower()
            yield from cursor.run(skipping.BLANKS)
            on_its_own_line = (yield from cursor.peek()) == "\n"
            if (yield from self._fenced_calls(start, run, language)):
                return
            self._stay_text()
            self.notes.watch()
            if on_its_own_line or (
                not (yield from skipping.skip_inline_code(cursor, len(run))) and column is not None
            ):
                yield from skipping.skip_fence(cursor, run, column or 0)
            self.notes.add_if_call_seen("it is in a code fence")
            return
        self._stay_text()
        self.notes.watch()
        if mark == "`" and not (yield from skipping.skip_inline_code(cursor, len(run))):
            self._open_tick = len(self.blocks)
        self.notes.add_if_call_seen("it is in inline code")

    def _html_code(self, *, closes: bool) -> None:
        """Only the closing tag proves it code: prose may just mention the opening one."""
        self._stay_text()
        if closes and self._open_html is not None:
            self._drop_blocks(self._open_html, "it is in an HTML code element")
        self._open_html = None if closes else len(self.blocks)

    def _fenced_calls(self, start: int, opener: str, language: str) -> Parse[bool]:
        """True if the fence, now read to its end, held nothing but calls."""
        cursor = self._cursor
        wrapper = FENCE_WRAPPERS.get(language) if self._leading else None
        any_form = self._leading and language not in _SHELLS
        if not (any_form or language in _JSON_LANGUAGES or language in FENCE_WRAPPERS):
            return False
        yield from cursor.spaces()
        if any_form and (yield from cursor.sees(answer.OPENING)) and (yield from self._answer()):
            return True
        first = len(self.blocks)
        self._fenced = True
        while (yield from self._starts_fenced_call(wrapper, any_form)) and (
            yield from self._block(wrapper or (yield from self._continued_wrapper()))
        ):
            yield from cursor.spaces()
        self._fenced = False
        inside = self.blocks[first:]
        closed = inside and (yield from cursor.take(regex.compile(opener[:16])))
        if not inside or not (closed or cursor.ran_out) or self._settled > first:
            self._drop_blocks(first, "it is in a code fence with other text")
            return False
        yield from cursor.run(skipping.RUN_OF[opener[0]])
        inside[0].start = start
        if closed:
            inside[-1].end = cursor.offset
        for block in inside:
            block.must_end_reply, block.wrapper = True, None
        return True

    def _starts_fenced_call(self, wrapper: str | None, any_form: bool) -> Parse[bool]:
        cursor = self._cursor
        if (yield from cursor.peek()) in ("", "`"):
            return False
        if (yield from cursor.sees(_JSON_START)):
            return True
        if wrapper:
            return bool((yield from cursor.sees(FORMS.pattern)))
        landmark = (yield from cursor.sees(LANDMARKS.pattern)) if any_form else None
        return landmark is not None and LANDMARKS[landmark] is Landmark.CALL
