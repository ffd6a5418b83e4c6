"""What to ask the model about a block that does not run, if anything."""

import regex

from toolfix.core.call import Call
from toolfix.core.doubt import Doubt, DoubtKind, Readings
from toolfix.core.tool import Tool
from toolfix.recover import readings
from toolfix.recover.blocks import Block
from toolfix.recover.call import NotACall
from toolfix.recover.intent import MEANT
from toolfix.recover.literals import STRAY_KEY
from toolfix.recover.tools import Toolset

OVERRUN = NotACall("a value seems to go on after its end")

_UNCLEAR_END = "its quoting does not settle where a value ends"
_PROSE_FOLLOWS = "it is broken, and prose follows it"
_ENDS_LIKE_A_CALL = regex.compile(r"(?r)[)}\]>][\s`~*]*\Z")
_NAME_REACH = 100


def about(block: Block, held: str, tools: Toolset, *, prose_follows: bool) -> Doubt | None:
    if not (tool := _tool(block, held, tools)):
        return None
    found = _readings(block, held, tools, prose_follows)
    if block.standing != MEANT:
        ends_reply = found is not None or (not prose_follows and _ENDS_LIKE_A_CALL.match(held))
        return Doubt(DoubtKind.WHETHER, tool.name, block.standing.rule) if ends_reply else None
    # Without a clean break before it, a call that seems to go on may itself be the inside of a value.
    if block.failure is OVERRUN and (found is None or not block.before.clean_break):
        return Doubt(DoubtKind.WHETHER, tool.name, str(OVERRUN))
    if found is not None:
        rule = None if block.is_broken else block.why_unclear
        return Doubt(DoubtKind.HOW, tool.name, rule or _UNCLEAR_END, found)
    if prose_follows and not block.must_end_reply:
        return Doubt(DoubtKind.WHETHER, tool.name, _PROSE_FOLLOWS)
    return None


def _tool(block: Block, held: str, tools: Toolset) -> Tool | None:
    if block.calls:
        return tools.find((_unclear_call(block) or block.calls[0]).name)
    if block.names:
        return tools.find(block.names[-1])
    # It broke before its name was read.
    return tools.named_in(held[block.start : min(block.end, block.start + _NAME_REACH)])


def _readings(block: Block, held: str, tools: Toolset, prose_follows: bool) -> Readings | None:
    """None unless the reply ends in a call of which only a value is unclear."""
    if block.is_broken and block.names:
        return readings.of_quoting(held[block.markup_start :], block, tools)
    if prose_follows or not (call := _unclear_call(block)):
        return None
    if STRAY_KEY in call.repairs:
        return readings.of_stray_keys(held[block.markup_start : block.end], block, tools)
    return readings.of_backslashes(call, tools)


def _unclear_call(block: Block) -> Call | None:
    return next(
        (call for call in block.calls if STRAY_KEY in call.repairs or readings.is_unclear(call)), None
    )
