import io


class TextStart:
    """The start of a text that arrives in pieces."""

    def __init__(self, limit: int) -> None:
        self._room = limit
        self._text = io.StringIO()

    def add(self, text: str) -> None:
        if text and self._room > 0:
            self._room -= self._text.write(text[: self._room])

    def __str__(self) -> str:
        return self._text.getvalue()
