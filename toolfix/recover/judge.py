"""Judges the held blocks once the reply has ended: call, text or doubt."""

from dataclasses import dataclass, field, replace

import regex

from toolfix.arguments.toolset import Toolset
from toolfix.core.doubt import Doubt, DoubtKind
from toolfix.core.message import Call
from toolfix.core.settings import RecoverMode
from toolfix.literals.failures import NotACall, UnknownTool
from toolfix.recover import doubts
from toolfix.recover.formats import plain_json
from toolfix.recover.held import TEXT_FOLLOWS
from toolfix.recover.intent import nesting, shown
from toolfix.recover.intent.echoes import Echoes
from toolfix.recover.intent.standing import MEANT, Intent, Standing
from toolfix.recover.notes import CUT_OFF, DRAFT, Notes
from toolfix.recover.replacement import Replacement
from toolfix.recover.syntax import extent
from toolfix.recover.syntax.blocks import Block
from toolfix.recover.syntax.extent import Span
from toolfix.recover.syntax.markers import REASONING, REASONING_END

_ECHO = Standing(Intent.SHOWN, "it repeats a tool's result")
_ENCLOSED = Standing(Intent.SHOWN, "the end of a call's value follows it")

_TICKS = regex.compile("`+")
_ONLY_A_FENCE = regex.compile(r"\s*[`~]{3,}\s*\Z")


@dataclass(frozen=True, slots=True)
class Judgement:
    calls: tuple[Call, ...] = ()
    call_spans: list[Span] = field(default_factory=list)
    replacement: Replacement = field(default_factory=Replacement)
    doubt: Doubt | None = None
    broken: NotACall | None = None  # why the markup that ends the reply is no call


@dataclass
class Judge:
    _held: str
    _reason: str | None
    _tools: Toolset
    _mode: RecoverMode
    _echoes: Echoes
    _notes: Notes
    _broken_spans: list[Span] = field(default_factory=list)  # of the broken block, which can only be the last

    def verdict(self, blocks: list[Block], made_up: str = "") -> Judgement:
        """`made_up` follows the held text. It counts only where it shows that a call was quoted."""
        blocks = self._merged_if_value_goes_on(blocks)
        if blocks and blocks[-1].is_broken:
            self._find_end(blocks)
        shown.mark_by_what_follows(blocks, self._held + made_up)
        self._mark_enclosed(blocks)
        self._mark_drafts(blocks)
        blocks = [block for block in blocks if self._may_be_meant(block)]
        if good := [(block.start, block.end) for block in blocks if self._runs(block)]:
            calls = (call for block in blocks if self._runs(block) for call in block.calls)
            verdict = Judgement(tuple(self._tools.mend(call) for call in calls), good, Replacement(good))
        else:
            verdict = self._without_calls(blocks)
        for block in blocks:
            if not self._runs(block):
                self._notes.add(verdict.doubt.rule if verdict.doubt else self._why_not(block))
        return verdict

    def _merged_if_value_goes_on(self, blocks: list[Block]) -> list[Block]:
        """A value that ends after the calls shows that the first of them is broken, and holds the others."""
        ends = [*(block.start for block in blocks[1:]), len(self._held)]
        gaps = (self._held[b.end : end] for b, end in zip(blocks, ends, strict=False) if not b.is_broken)
        if not any(map(nesting.closes_unopened_value, gaps)):
            return blocks
        return [replace(blocks[0], calls=[], names=blocks[0].names[:1], failure=doubts.ENDED_TOO_EARLY)]

    def _mark_enclosed(self, blocks: list[Block]) -> None:
        """What is left of an improvised call shows that the blocks before it are in one of its values."""
        end, is_enclosed = len(self._held), False
        for block in reversed(blocks):
            after = self._held[block.start if block.is_broken else block.end : end]
            is_enclosed = is_enclosed or nesting.closes_element(after, self._tools)
            if is_enclosed and block.failure is not doubts.ENDED_TOO_EARLY:
                block.standing = _ENCLOSED
            end = block.start

    def _find_end(self, blocks: list[Block]) -> None:
        *earlier, block = blocks
        held, start = self._held, block.markup_start
        spans = [(start + a, start + b) for a, b in extent.failed_calls(held[start:])]
        spans[0] = (block.start, spans[0][1])
        if block.fenced and _ONLY_A_FENCE.match(held, spans[-1][1]):
            spans[-1] = (spans[-1][0], len(held))
        self._broken_spans = spans
        block.end = len(held) if self._is_cut(block) else spans[0][1]
        block.bare_span = (block.bare_span[0], max(block.bare_span[1], block.end))
        if not block.cut and self._prose_follows(block, spans):
            for untagged in filter(lambda other: other.must_end_reply, earlier):
                untagged.standing = Standing(Intent.SHOWN, TEXT_FOLLOWS)

    def _spans(self, block: Block) -> list[Span]:
        return self._broken_spans if block.is_broken else [(block.start, block.end)]

    def _mark_drafts(self, blocks: list[Block]) -> None:
        """A closing reasoning tag counts even behind a backtick, fence or string that was left open."""
        if not blocks:
            return
        last = blocks[-1]
        tail = self._held[last.start if last.is_broken else last.end :]
        closer = REASONING_END.search(tail)
        if not closer or REASONING.pattern.search(tail, 0, closer.start()):
            return
        if len(_TICKS.findall(tail, closer.end())) % 2:  # it is in closed code
            return
        # A broken call that goes on after the tag may have the tag in a value.
        goes_on = last.is_broken and self._broken_spans[-1][1] >= last.start + closer.end()
        for block in blocks[:-1] if goes_on else blocks:
            block.standing = Standing(Intent.SHOWN, DRAFT)

    def _may_be_meant(self, block: Block) -> bool:
        if block.standing.intent is not Intent.SHOWN and self._is_echo(block):
            block.standing = _ECHO
        if block.standing.intent is Intent.SHOWN:
            self._notes.add(block.standing.rule)
        return block.standing.intent is not Intent.SHOWN

    def _is_echo(self, block: Block) -> bool:
        written = [self._held[slice(*block.bare_span)]]
        if block.form is plain_json.FORM:  # one call of a list may be the repeated one
            written += [call.as_text() for call in block.calls]
        return any(map(self._echoes.may_repeat, written))

    def _runs(self, block: Block) -> bool:
        is_meant = block.standing.intent is Intent.MEANT
        return is_meant and bool(block.calls) and not (block.why_unclear or self._is_cut(block))

    def _is_cut(self, block: Block) -> bool:
        return (block.cut or block.is_unclosed) and self._reason != "stop"

    def _why_not(self, block: Block) -> str:
        if block.cut or self._is_cut(block):
            return CUT_OFF
        return str(block.failure or block.why_unclear or block.standing.rule)

    def _without_calls(self, blocks: list[Block]) -> Judgement:
        """The first block that was written to its end decides what a second try is about."""
        spans = [span for block in blocks for span in self._spans(block)]
        whole = [block for block in blocks if not self._is_cut(block)]
        if not whole:
            return Judgement(replacement=Replacement(spans))
        block = whole[0]
        prose_follows = self._prose_follows(block, spans)
        may_ask = self._mode != "strict" and self._reason != "length"
        asked = doubts.about(block, self._held, self._tools, prose_follows=prose_follows) if may_ask else None
        doubt, replacement = asked or (None, Replacement())
        if doubt and doubt.kind is DoubtKind.HOW:
            return Judgement(replacement=replacement, doubt=doubt)
        stretches = {at: (each.calls and each.items) or [at] for each in blocks for at in self._spans(each)}
        replacement = Replacement(stretches=stretches)
        if doubt and self._mode == "all":
            names = (tool.name for each in whole for tool in map(self._tools.find, each.names) if tool)
            doubt = replace(doubt, is_markup=block.tagged, named=tuple(dict.fromkeys([doubt.tool, *names])))
            return Judgement(replacement=replacement, doubt=doubt)
        # The second try for a broken call is constrained, so it is only for one that was surely meant.
        is_meant = block.tagged and block.standing == MEANT and block.failure is not doubts.ENDED_TOO_EARLY
        if doubt or prose_follows or not is_meant:
            return Judgement()
        return Judgement(replacement=replacement, broken=self._why_broken(block))

    def _why_broken(self, block: Block) -> NotACall:
        """With its own name unknown, a name in one of its values must not pass for its tool."""
        if block.is_broken and block.names and not any(map(self._tools.find, block.names)):
            return UnknownTool(block.names[0])
        return block.failure or NotACall(block.why_unclear)

    def _prose_follows(self, block: Block, spans: list[Span]) -> bool:
        later = [(start - block.start, end - block.start) for start, end in spans if start >= block.start]
        return bool(extent.without(later, self._held[block.start :]).strip())
