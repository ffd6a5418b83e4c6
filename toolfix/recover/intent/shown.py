"""The signs that markup is shown, not meant. They are structural, so they hold in any language."""

from collections.abc import Iterator

import regex

from toolfix.literals.cursor import any_of
from toolfix.recover.intent import markup_lead_in
from toolfix.recover.intent.cues import RESULT_LABEL
from toolfix.recover.intent.lead_in import COLON
from toolfix.recover.intent.standing import INDENTED, MEANT, Intent, Standing
from toolfix.recover.syntax.blocks import Block
from toolfix.recover.syntax.markers import OPENER, REASONING, RESULT, Enclosure

# A backtick that its line leaves open. Any later one closes it.
OPEN_BACKTICK = Enclosure("it is in inline code", regex.compile("(?!)"), regex.compile("`"))

_PRESENTED = Standing(Intent.UNSURE, "a colon presents it, and prose follows it")

_LISTING = [
    r"^\s*\S+(?::\d+:|-\d+-|\(\d+\):)",
    r"\.\w{1,8}:\d+:",  # the file's name has spaces
    r"^\s*(?:\S+[./]\w+|\.{0,2}/.+|\w+file|README|LICENSE):$",
    r"^\s*L?\d+(?:[:\t→]|\s*[|│]|[ -]+$|  )",
    r"^\s*\$ ",
    r"^\W*Observation:",  # a tool's result in ReAct
]
_QUOTED = "it is in quotation marks"
_OPEN_DOUBLE_QUOTES = [
    r'^[^"]*(?:"[^"]*"[^"]*)*(?<!\d)"[^"]*\Z',
    r"[„「『][^“”」』]*\Z",
    r"(?<!\S)(?:“[^”]*|«[^»]*|»[^\s«][^«]*|»)\Z",
]
# Inside a word, the mark is an apostrophe. So it is in '90s, and in the Dutch 's, 't, 'n and 'k.
_SINGLE_QUOTE = r"(?<!\S)['‘‚](?![\d\s]|[stnk]\b)"
_OPEN_SINGLE_QUOTES = [
    r"(?:[=:(]\s?'[^']*|(?<!\w)['‘‚])\Z",
    rf"{_SINGLE_QUOTE}(?:[^'‘’‚]|(?<=\w)['’](?=\w))*+\Z",
]
# Quotation marks that an earlier line left open, and the sign that it did.
_QUOTATIONS = {
    Enclosure(_QUOTED, regex.compile(opener), regex.compile(closer)): any_of(left_open)
    for opener, closer, left_open in (
        (r'(?<!\S)["“«„]\w', r'["“”»」』]', _OPEN_DOUBLE_QUOTES),
        (_SINGLE_QUOTE, r"['‘’](?!\w)", _OPEN_SINGLE_QUOTES),
    )
}
_LINE_SIGNS = {
    "its line is a quotation": regex.compile(r"^\s*(?:\d+\. +|\* +)?(?:[>＞]|&gt;)"),
    "its line is a table row": regex.compile(r"^\s*[|│┃]| \|\s*$"),
    "its line is part of a diff or a list": regex.compile(r"^\s*[+-]|^[<!] |^\s*[*•]\s*$"),
    "its line is part of a listing": any_of(_LISTING),
    "it is in a comment": regex.compile(r"(?:^|\s)(?://|#(?!\w))|^\s*[;%]"),
    _QUOTED: any_of([*_OPEN_DOUBLE_QUOTES, *_OPEN_SINGLE_QUOTES]),
}
_DIFF_CONTEXT = regex.compile(r"^@@ .*\n(?:[ +-].*\n)* +\Z", regex.MULTILINE)
_AFTER_RESULT_LABEL = regex.compile(rf"(?r)(?:^|\n){RESULT_LABEL}[* \t\r]*\n[ \t]*\Z")
_FENCE_LINE_NEXT = regex.compile(r"[ \t\r]*\n\s*(?:```|~~~)")
_LETTER = regex.compile(r"\w")
_MARKUP = any_of([OPENER.pattern, REASONING.pattern.pattern, RESULT.pattern, r"""\{\s?["']"""])


def sign_before(line: str, behind: str) -> Standing | None:
    """`line` is the start of a block's line, and `behind` the text before the block."""
    if _AFTER_RESULT_LABEL.search(behind):
        return Standing(Intent.SHOWN, "it is in a tool's result")
    if not line:
        return None
    if _DIFF_CONTEXT.search(behind):
        line = "+"
    rule = next((rule for rule, sign in _LINE_SIGNS.items() if sign.search(line)), None)
    return Standing(Intent.SHOWN, rule) if rule else None


def open_quotations(text: str) -> set[Enclosure]:
    return {quotation for quotation, left_open in _QUOTATIONS.items() if left_open.search(text)}


def mark_by_what_follows(blocks: list[Block], held: str) -> None:
    ends = [*(block.start for block in blocks[1:]), len(held)]
    gaps = [held[block.end : end] for block, end in zip(blocks, ends, strict=False)]
    for run in _runs(gaps):
        if rule := _sign_around(blocks[run.start], gaps[run]):
            for block in blocks[run]:
                block.standing = Standing(Intent.SHOWN, rule)
    for enclosure in {enclosure for block in blocks for enclosure in block.before.enclosures}:
        _mark_enclosed(enclosure, blocks, gaps)
    _mark_presented(blocks, gaps)


def _mark_presented(blocks: list[Block], gaps: list[str]) -> None:
    """As in a quoted transcript. A doubt about markup lasts until the model says that it is acting."""
    doubt = None
    for run in _runs(gaps):
        first = blocks[run.start]
        prose = first.before.prose
        prose_follows = any(_is_more_than_markup(gap) for gap in gaps[run])
        is_presented = first.tagged and first.standing == MEANT and prose_follows and COLON.search(prose)
        if doubt or is_presented:
            doubt = None if markup_lead_in.says_it_is_acting(prose) else doubt or _PRESENTED
        for block in blocks[run]:
            if doubt and block.standing == MEANT:
                block.standing = doubt
        if first.tagged and first.standing.intent is Intent.UNSURE and first.standing != INDENTED:
            doubt = first.standing


def _is_more_than_markup(gap: str) -> bool:
    """The start of a further call that was cut off is no prose."""
    text = gap.strip()
    return bool(_LETTER.search(text)) and not OPENER.match(text, partial=True)


def _runs(gaps: list[str]) -> Iterator[slice]:
    """Groups the blocks that share a line, or that have only whitespace between them."""
    first = 0
    for last, gap in enumerate(gaps, start=1):
        if last == len(gaps) or ("\n" in gap and gap.strip()):
            yield slice(first, last)
            first = last


def _sign_around(first: Block, gaps: list[str]) -> str | None:
    """`gaps` are the texts after each block of a run."""
    prose = [first.before.prose_on_line, *(_is_prose(gap.partition("\n")[0].strip()) for gap in gaps)]
    if sum(prose) > 1:
        return "it has prose before and after it on its line"
    if first.before.fence_line and not first.fenced and _FENCE_LINE_NEXT.match(gaps[-1]):
        return "it is between two fence lines"
    return None


def _is_prose(text: str) -> bool:
    return bool(text) and not _MARKUP.match(text, partial=True)


def _mark_enclosed(enclosure: Enclosure, blocks: list[Block], gaps: list[str]) -> None:
    """A block is inside if the next mark after it is the closing one."""
    closes = False
    for block, gap in zip(reversed(blocks), reversed(gaps), strict=True):
        closer, opener = enclosure.closer.search(gap), enclosure.opener.search(gap)
        if closer or opener:
            closes = closer is not None and (opener is None or closer.start() < opener.start())
        if closes and enclosure in block.before.enclosures:
            block.standing = Standing(Intent.SHOWN, enclosure.rule)
