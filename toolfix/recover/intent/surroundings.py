"""Remembers what came before the cursor, and judges by it whether a call that starts there is meant."""

import re
from dataclasses import dataclass
from functools import cached_property

from toolfix.arguments.toolset import Toolset
from toolfix.literals.cursor import LOOK_BEHIND, Cursor
from toolfix.recover.intent import lead_in, shown
from toolfix.recover.intent.nesting import OpenValues
from toolfix.recover.intent.standing import Standing
from toolfix.recover.syntax.blocks import Before
from toolfix.recover.syntax.markers import Enclosure

_FENCE_LINE = re.compile(r"(?:^|\n)[ \t]*(?:```|~~~)[`~]*[\w+#.-]*[ \t\r]*\n\s*\Z")
_INDENTED_CODE = re.compile(r"\S[ \t\r]*\n[ \t\r]*\n(?: {4}|\t)[ \t]*\Z")
_SENTENCE_BREAK = re.compile(r"(?:^|[.!:。！：])\s*\Z")
_LEFTOVER = re.compile(r"""[\w|"]>|["']: ?\\?["']|\w=["']""")  # of the start of a call
_OPEN_QUOTE = re.compile(r"""(?:^|[:=] ?)["'][^"']*\Z""")


@dataclass(frozen=True)
class Spot:
    """The place where a block starts. Most are other data, so each judgement waits until it is needed."""

    line: str  # up to here, without reasoning and calls
    behind: str
    prose: str
    enclosures: frozenset[Enclosure]
    after_markup: bool  # reasoning or a call came earlier
    in_value: bool  # of a call whose start was not recognised

    @cached_property
    def sign_of_showing(self) -> Standing | None:
        return shown.sign_before(self.line, self.behind)

    @cached_property
    def lead_in(self) -> Standing:
        return lead_in.judge(self.prose, starts_line=not self.line.strip())

    @property
    def is_indented(self) -> bool:
        """Whether Markdown would take it for code."""
        return bool(self.line and self.prose and _INDENTED_CODE.search(self.behind))

    @property
    def follows_open_quote(self) -> bool:
        return bool(_OPEN_QUOTE.search(self.behind))

    @property
    def before(self) -> Before:
        return Before(
            prose_on_line=bool(self.line.strip()),
            fence_line=bool(_FENCE_LINE.search(self.behind)),
            ends_sentence=bool(_SENTENCE_BREAK.search(self.behind)) and not _LEFTOVER.search(self.behind),
            prose=self.prose,
            enclosures=self.enclosures | shown.open_quotations(self.prose),
        )


class Surroundings:
    def __init__(self, cursor: Cursor, tools: Toolset) -> None:
        self.enclosures: frozenset[Enclosure] = frozenset()  # they were opened, and may not have been closed
        self._cursor = cursor
        self._values = OpenValues(cursor, tools)
        self._prose = ""  # the last of it, without code and data
        self._prose_end = 0
        self._markup_end = 0  # of the last reasoning or call

    def spot(self) -> Spot:
        cursor = self._cursor
        distance = cursor.position - self._markup_end
        behind = cursor.behind(distance)
        line = behind.rpartition("\n")[2] if distance <= LOOK_BEHIND else cursor.line_so_far()
        in_value = self._values.any_at_cursor()
        return Spot(line, behind, self._prose, self.enclosures, self._markup_end > 0, in_value)

    def read_prose(self, start: int) -> None:
        """Takes note of the prose from the position `start` to the cursor."""
        gap = "" if start == self._prose_end else "\n\n" if self._prose.endswith((".", "!", "?")) else " "
        if self._prose and self._prose_end < self._markup_end and gap == " ":
            gap = ".\n\n"  # a call ends the sentence that led into it
        self._prose_end = self._cursor.position
        self._prose = (self._prose + gap + self._cursor.behind(self._prose_end - start))[-LOOK_BEHIND:]

    def read_inline_code(self) -> None:
        """It counts as a word of its sentence."""
        self._prose, self._prose_end = self._prose[-LOOK_BEHIND:] + "code", self._cursor.position

    def read_call(self) -> None:
        self._markup_end = self._cursor.position
        self._values.start_again()

    def read_reasoning(self) -> None:
        self._prose, self.enclosures = "", frozenset()
        self._markup_end = self._cursor.position
        self._values.start_again()
