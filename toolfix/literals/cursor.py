"""A position in text that is still arriving.

Parsers are generators that read like parsers of a whole text and yield when they need more of it.
They never step back, which keeps time linear and makes the result independent of the chunking.
That holds only if no pattern can match a text and also, in preference, a longer one.
"""

import re
from collections.abc import Callable, Generator, Iterable
from functools import lru_cache

import regex

LOOK_BEHIND = 400
_FORGET_AT = 4 * LOOK_BEHIND


class Trail:
    def __init__(self) -> None:
        self.text = ""
        self.line_start = ""  # the forgotten part of the line that `text` starts in, up to LOOK_BEHIND
        # Each gets `text` and its position before any of it is forgotten.
        self.readers: list[Callable[[str, int], None]] = []
        self._position = 0

    def add(self, text: str) -> None:
        self.text += text
        if len(self.text) <= _FORGET_AT:
            return
        for read in self.readers:
            read(self.text, self._position)
        forgotten, self.text = self.text[:-LOOK_BEHIND], self.text[-LOOK_BEHIND:]
        self.line_start = (self.line_start + forgotten).rpartition("\n")[2][:LOOK_BEHIND]
        self._position += len(forgotten)


type Parse[T] = Generator[None, None, T]
type Pattern = regex.Pattern[str]
type Match = regex.Match[str]

# For use in patterns. Bounded, because an undecided match is tried again with each new piece.
GAP = r"\s{0,64}"
NAME = r"(?:[\w.:/-]|\\_){1,128}"  # some models escape an underscore, as in Markdown

_LONGEST_TOKEN = 16
_LONGEST_MATCH = 512
_GROUP_NAME = re.compile(r"\(\?P<\w+>")
_SPACES = re.compile(r"\s*")


def either(patterns: Iterable[str]) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns)


def any_of(patterns: Iterable[str]) -> Pattern:
    return regex.compile(either(patterns))


class Choice[T]:
    """Several patterns tried as one, each standing for a value."""

    def __init__(self, options: Iterable[tuple[str, T]]) -> None:
        named = {f"option{number}": option for number, option in enumerate(options)}
        self.pattern = any_of(
            f"(?P<{name}>{_GROUP_NAME.sub('(?:', pattern)})" for name, (pattern, _) in named.items()
        )
        self._values = {name: value for name, (_, value) in named.items()}

    def __getitem__(self, match: Match) -> T:
        return self._values[str(match.lastgroup)]


class Cursor:
    def __init__(self) -> None:
        self.ended = False
        self.ran_out = False  # a parser wanted more than the ended text had
        self.trail = Trail()  # what came before the window
        self._window = ""
        self._at = 0
        self._window_start = 0
        self._skipping: Pattern | None = None
        # Held text is these pieces, then the window from `_held_from` to `_at`.
        self._held: list[str] = []
        self._held_length = 0
        self._held_from = 0

    def extend(self, text: str) -> None:
        self._set_aside()
        keep = max(self._at - 1, 0)  # one character stays, for \b
        self.trail.add(self._window[:keep])
        self._window = self._window[keep:] + text
        self._window_start += keep
        self._at = self._held_from = self._at - keep

    def passes(self, text: str) -> bool:
        """Reads and releases `text` at once if, like most tokens, a waiting `skip_to` would step over it."""
        if not (self._skipping and self._held_from == len(self._window) and not self._held):
            return False
        window = self._window[-1:] + text
        stop = _search(self._skipping, window, len(window) - len(text))
        if stop and stop.start() < len(window):
            return False
        self.trail.add(self._window[:-1])
        self._window_start += len(self._window) + len(text) - len(window)
        self._window = window
        self._at = self._held_from = len(window)
        return True

    @property
    def position(self) -> int:
        """Characters read since the text began."""
        return self._window_start + self._at

    @property
    def offset(self) -> int:
        """Characters read since the last release."""
        return self._held_length + self._at - self._held_from

    @property
    def backlog(self) -> int:
        """Characters not yet released, read or not."""
        return self._held_length + len(self._window) - self._held_from

    def behind(self, length: int) -> str:
        """Never more than LOOK_BEHIND characters, since more are there only with some chunkings."""
        return self.since(self.position - min(length, LOOK_BEHIND))

    def since(self, position: int) -> str:
        """What is still remembered of the text from `position` to the cursor."""
        if (start := position - self._window_start) >= 0:
            return self._window[start : self._at]
        return self.trail.text[start:] + self._window[: self._at]

    def line_so_far(self) -> str:
        """The cursor's line up to the cursor. Of a long line, only the start and the end."""
        line = self._window[self._window.rfind("\n", 0, self._at) + 1 : self._at]
        if len(line) == self._at:
            line = (self.trail.line_start + self.trail.text).rpartition("\n")[2] + line
        half = LOOK_BEHIND // 2
        return line if len(line) <= LOOK_BEHIND else line[:half] + line[-half:]

    def unreleased(self) -> str:
        return "".join(self._held) + self._window[self._held_from :]

    def release(self) -> str:
        text = self._window[self._held_from : self._at]
        self._held_from = self._at
        if self._held:
            text = "".join(self._held) + text
            self._held, self._held_length = [], 0
        return text

    def release_all(self) -> str:
        self._at = len(self._window)
        return self.release()

    def advance(self, length: int = 1) -> None:
        self._at += length

    def substitute(self, length: int, text: str) -> None:
        """Steps over `length` characters as if `text` had been written instead."""
        self._set_aside()
        self._held.append(text)
        self._held_length += len(text)
        self._at = self._held_from = min(self._at + length, len(self._window))

    def _set_aside(self) -> None:
        if self._at > self._held_from:
            self._held.append(self._window[self._held_from : self._at])
            self._held_length += self._at - self._held_from
            self._held_from = self._at

    def peek(self) -> Parse[str]:
        """The next character, or "" at the end."""
        while self._at == len(self._window):
            if self.ended:
                self.ran_out = True
                return ""
            yield
        return self._window[self._at]

    def sees(self, pattern: Pattern, ahead: int = 0) -> Parse[Match | None]:
        while (match := pattern.match(self._window, self._at + ahead, partial=True)) and match.partial:
            if self.ended:
                self.ran_out = True
                return None
            yield
        return match

    def sees_one_of(self, words: tuple[str, ...]) -> Parse[bool]:
        """For words that differ with each request, where compiling a pattern would cost more."""
        while not self._window.startswith(words, self._at):
            ahead = self._window[self._at : self._at + max(map(len, words), default=0)]
            if self.ended or not any(word.startswith(ahead) for word in words):
                return False
            yield
        return True

    def take(self, pattern: Pattern) -> Parse[Match | None]:
        match = yield from self.sees(pattern)
        if match:
            self._at = match.end()
        return match

    def run(self, characters: re.Pattern[str]) -> Parse[str]:
        """Reads as far as a pattern of the form `[...]*` goes."""
        pieces = []
        while True:
            match = characters.match(self._window, self._at)
            assert match
            pieces.append(match[0])
            self._at = match.end()
            if self._at < len(self._window) or self.ended:
                return "".join(pieces)
            yield

    def spaces(self) -> Parse[None]:
        while (yield from self.peek()).isspace():
            match = _SPACES.match(self._window, self._at)
            assert match
            self._at = match.end()

    def skip_to(self, pattern: Pattern, passed: list[str] | None = None) -> Parse[Match | None]:
        """Reads up to the next match, or to the end, and adds what it read to `passed`."""
        while True:
            match = _search(pattern, self._window, self._at)
            if match and not (match.partial or self.ended):
                match = self._unfinished_before(pattern, match.start()) or match
            found = match is not None and not match.partial
            stop = match.start() if match and (found or not self.ended) else len(self._window)
            if passed is not None:
                passed.append(self._window[self._at : stop])
            self._at = stop
            if found:
                return match
            if self.ended:
                self.ran_out = True
                return None
            self._skipping = pattern if passed is None else None
            yield
            self._skipping = None

    def _unfinished_before(self, pattern: Pattern, stop: int) -> Match | None:
        """`regex` prefers a whole match to a partial one that starts earlier and may yet hold it."""
        start = max(self._at, len(self._window) - _LONGEST_MATCH)
        while start < stop and (found := pattern.search(self._window, start, stop, partial=True)):
            if found.start() < stop and (match := pattern.match(self._window, found.start(), partial=True)):
                return match
            start = found.start() + 1
        return None

    def skip_rest(self) -> Parse[None]:
        self._at = len(self._window)
        while not self.ended:
            yield
            self._at = len(self._window)


def _search(pattern: Pattern, text: str, at: int) -> Match | None:
    return (_search_token if len(text) <= _LONGEST_TOKEN else _search_text)(pattern, text, at)


def _search_text(pattern: Pattern, text: str, at: int) -> Match | None:
    r"""A pattern that finds the start of a line with `\n\K` needs the line end that was already read."""
    if at and text[at - 1] == "\n":
        match = pattern.search(text, at - 1, partial=True)
        if not match or match.start() >= at:
            return match
    return pattern.search(text, at, partial=True)


# A model has only so many tokens, and the search is most of what one costs.
_search_token = lru_cache(1 << 13)(_search_text)


def parse_whole[T](text: str, read: Callable[[Cursor], Parse[T]]) -> T:
    """Runs a parser on a text that has all arrived, so that it never waits."""
    cursor = Cursor()
    cursor.extend(text)
    cursor.ended = True
    try:
        next(read(cursor))
    except StopIteration as finished:
        result: T = finished.value
        return result
    raise AssertionError("a parser waited at the end of the text")
