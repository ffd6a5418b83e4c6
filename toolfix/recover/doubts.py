"""What to ask the model about a block that does not run, if anything."""

from dataclasses import replace
from itertools import takewhile

import regex

from toolfix.arguments.toolset import Toolset
from toolfix.core.doubt import Doubt, DoubtKind
from toolfix.core.message import Call
from toolfix.core.tool import Tool
from toolfix.literals.failures import NotACall
from toolfix.literals.readers import STRAY_KEY, TWO_READINGS
from toolfix.recover.intent.standing import INDENTED, MEANT
from toolfix.recover.replacement import Replacement, around
from toolfix.recover.syntax import readings
from toolfix.recover.syntax.blocks import Block
from toolfix.recover.syntax.readings import Reread

ENDED_TOO_EARLY = NotACall("a value seems to go on after its end")

_UNCLEAR_END = "its quoting does not settle where a value ends"
_PROSE_FOLLOWS = "it is broken, and prose follows it"
_ENDS_LIKE_A_CALL = regex.compile(r"(?r)[)}\]>][\s`~*]*\Z")
_NAME_REACH = 100


def about(
    block: Block, held: str, tools: Toolset, *, prose_follows: bool
) -> tuple[Doubt, Replacement] | None:
    """The replacement is filled in for a doubt about how a call reads. For the others, the judge does it."""
    if not (tool := _tool(block, held, tools)):
        return None
    found = _reread(block, held, tools, prose_follows)
    # In the middle of a sentence, a call that seems to go on is itself the inside of a value.
    if block.failure is ENDED_TOO_EARLY and (found is None or not block.before.ends_sentence):
        return None
    if block.standing != MEANT:
        ends_reply = found is not None or (not prose_follows and _ENDS_LIKE_A_CALL.match(held))
        may_be_call = ends_reply or (not block.must_end_reply and block.standing != INDENTED)
        doubt = Doubt(DoubtKind.WHETHER, tool.name, block.standing.rule)
        return (doubt, Replacement()) if may_be_call else None
    if found is not None:
        rule = None if block.is_broken else block.why_unclear
        doubt = Doubt(DoubtKind.HOW, tool.name, rule or _UNCLEAR_END, found.readings)
        return doubt, _of_one_call(block, found, held, tools)
    if prose_follows and not block.must_end_reply:
        return Doubt(DoubtKind.WHETHER, tool.name, _PROSE_FOLLOWS), Replacement()
    return None


def _of_one_call(block: Block, found: Reread, held: str, tools: Toolset) -> Replacement:
    """The second try brings back one call. The clear ones of its list go with it. Others stay text."""
    if block.is_broken:
        # Nobody knows where it ends, so nothing after it becomes a call.
        earlier, later, end = found.earlier, list[Call](), len(held)
        offset = block.markup_start
        kept = [(offset + found.rest[0], offset + found.rest[1])] if found.rest else []
    else:
        earlier, end = tuple(takewhile(_is_clear, block.calls)), block.end
        later = list(takewhile(_is_clear, block.calls[len(earlier) + 1 :]))
        kept = block.items[len(earlier) + 1 + len(later) :]
    spans = around((block.start, end), kept)
    if not all(map(_is_clear, earlier)):
        spans[:1], earlier = around(spans[0], block.items[: len(earlier)]), ()

    def mended(call: Call) -> Call:
        repairs = tuple(repair for repair in call.repairs if repair != TWO_READINGS)
        return tools.mend(replace(call, repairs=repairs))

    return Replacement(spans, earlier=tuple(map(mended, earlier)), later=tuple(map(mended, later)))


def _tool(block: Block, held: str, tools: Toolset) -> Tool | None:
    if block.calls:
        return tools.find((_unclear_call(block) or block.calls[0]).name)
    if block.names:
        return tools.find(block.names[-1])
    # It broke before its name was read.
    return tools.named_in(held[block.start : min(block.end, block.start + _NAME_REACH)])


def _reread(block: Block, held: str, tools: Toolset, prose_follows: bool) -> Reread | None:
    """None unless the reply ends in a call of which only a value is unclear."""
    if block.is_broken and block.names:
        return readings.of_quoting(held[block.markup_start :], block, tools)
    if prose_follows or not (call := _unclear_call(block)):
        return None
    if STRAY_KEY in call.repairs:
        return Reread(readings.of_stray_keys(held[block.markup_start : block.end], block, tools))
    return Reread(readings.of_backslashes(call, tools))


def _is_clear(call: Call) -> bool:
    return not (STRAY_KEY in call.repairs or readings.is_unclear(call))


def _unclear_call(block: Block) -> Call | None:
    return next((call for call in block.calls if not _is_clear(call)), None)
