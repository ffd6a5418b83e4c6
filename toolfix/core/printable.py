import unicodedata

_JOINERS = "\u200c\u200d"  # part of Persian and Indic words, and of emoji


def printable(text: str, *, lines: bool = False) -> str:
    """Spells out the characters that a terminal would obey or that could forge a line of the log."""
    kept = _JOINERS + ("\t" if lines else "")
    if text.isprintable():
        return text
    if lines and "\n" in text:
        return "\n".join(printable(line, lines=True) for line in text.split("\n"))
    return "".join(
        c
        if c.isprintable() or c in kept or unicodedata.category(c) == "Zs"
        else c.encode("unicode_escape").decode()
        for c in text
    )


def one_line(text: str, width: int) -> str:
    """The start of the text, without its line breaks."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= width else f"{line[: width - 1]}…"
