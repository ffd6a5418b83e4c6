"""The stages about a model's thinking: where it belongs, and the calls that end it."""

from collections.abc import Callable
from dataclasses import replace

from toolfix.dialects.neutral import Part
from toolfix.literals.cursor import Cursor, Parse
from toolfix.recover.scanner import Scanner
from toolfix.recover.syntax.markers import ANSWER_HEADER, REASONING
from toolfix.reply.stage import Findings, HowItEnded, Stage

_LONGEST_GAP = 64  # whitespace before the first tag
_ENDS_OF_MARKUP = tuple(">]})`")


class LeakedReasoning(Stage):
    """Moves reasoning that opens the text into the thinking field, without its tags."""

    def __init__(self) -> None:
        self._cursor = Cursor()
        self._thinking: list[str] = []
        self._steps: Parse[None] | None = self._read()

    def feed(self, part: Part) -> Part:
        if not self._steps or not (part.text or part.calls):
            return part
        self._cursor.extend(part.text)
        self._cursor.ended = bool(part.calls)
        moved = self._advance(self._steps)
        return Part(moved.text, part.thinking + moved.thinking, part.calls)

    def finish(self, end: HowItEnded) -> Part:
        self._cursor.ended = True
        return self._advance(self._steps) if self._steps else Part()

    def _advance(self, steps: Parse[None]) -> Part:
        text = ""
        try:
            next(steps)
        except StopIteration:
            self._steps, text = None, self._cursor.release_all()
        if thinking := "".join(self._thinking):
            self._cursor.release()
        self._thinking.clear()
        return Part(text, thinking)

    def _read(self) -> Parse[None]:
        """It returns where the answer starts. Like Ollama's own parser, it drops the space after a tag."""
        cursor, has_reasoned = self._cursor, False
        while cursor.offset < _LONGEST_GAP and (yield from cursor.peek()).isspace():
            cursor.advance()
        while opener := (yield from cursor.take(REASONING.pattern)):
            yield from self._drop_spaces()
            if closer := (yield from cursor.skip_to(REASONING[opener], self._thinking)):
                cursor.advance(len(closer[0]))
            yield from self._drop_spaces()
            has_reasoned = True
        if has_reasoned and (yield from cursor.take(ANSWER_HEADER)):
            cursor.release()

    def _drop_spaces(self) -> Parse[None]:
        yield from self._cursor.spaces()
        self._cursor.release()


class CallsInThinking(Stage):
    """A model may forget to close its reasoning, write its call there, and stop."""

    def __init__(self, findings: Findings, new_scanner: Callable[[], Scanner], limit: int) -> None:
        self._findings = findings
        self._new_scanner = new_scanner
        self._room = limit
        self._thinking: list[str] = []
        self._has_text = self._has_calls = False

    def feed(self, part: Part) -> Part:
        if part.thinking:
            self._room -= len(part.thinking)
            if self._room >= 0:
                self._thinking.append(part.thinking)
        self._has_text = self._has_text or bool(part.text.strip())
        self._has_calls = self._has_calls or bool(part.calls)
        return part

    def finish(self, end: HowItEnded) -> Part:
        is_whole = not (end.broke_off or end.hit_token_limit) and self._room >= 0
        thinking = "".join(self._thinking).rstrip()
        if self._has_calls or not (is_whole and thinking.endswith(_ENDS_OF_MARKUP)):
            return Part()
        scanner = self._new_scanner()
        scanner.feed(thinking)
        scanner.finish(end.reason)
        calls = tuple(replace(call, repairs=(*call.repairs, "in thinking")) for call in scanner.final_markup)
        if not self._has_text:
            return Part(calls=calls)
        self._findings.calls_in_thinking = calls
        return Part()
