"""Bounded copies of what passes, which keep the start and the end."""

from toolfix.dialects.neutral import Part

MAX_TEXT = 32 * 1024


class Excerpt[T: (str, bytes)]:
    def __init__(self, empty: T, limit: int = MAX_TEXT) -> None:
        self._empty: T = empty
        self._half = limit // 2
        self._pieces: list[T] = []
        self._size = 0
        self._left_out = 0

    def add(self, piece: T) -> None:
        if piece:
            self._pieces.append(piece)
            self._size += len(piece)
        if self._size > 4 * self._half:
            self._shorten()

    def ends(self) -> tuple[T, int, T]:
        """The start, the length of what is left out, and the end."""
        self._shorten()
        return self._pieces[0], self._left_out, self._pieces[1]

    def _shorten(self) -> None:
        whole = self._empty.join(self._pieces)
        start, end = whole[: self._half], whole[self._half :][-self._half :]
        self._pieces, self._size = [start, end], len(start) + len(end)
        self._left_out += len(whole) - self._size


def as_text(excerpt: Excerpt[str]) -> str:
    start, left_out, end = excerpt.ends()
    text = f"{start}\n… [{left_out} more characters] …\n{end}" if left_out else start + end
    return text.encode(errors="replace").decode()  # a flow file takes no lone surrogate


def shortened(text: str, limit: int = MAX_TEXT) -> str:
    excerpt = Excerpt("", limit)
    excerpt.add(text)
    return as_text(excerpt)


class Transcript:
    def __init__(self) -> None:
        self._kinds = {kind: Excerpt("") for kind in ("thinking", "text", "calls")}

    def add(self, part: Part) -> None:
        self._kinds["thinking"].add(part.thinking)
        self._kinds["text"].add(part.text)
        for call in part.calls:
            self._kinds["calls"].add(call.as_text() + "\n")

    def stored(self) -> dict[str, str]:
        return {kind: as_text(excerpt) for kind, excerpt in self._kinds.items()}
