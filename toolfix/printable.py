def printable(text: str, *, lines: bool = False) -> str:
    """Spells out the characters that a terminal would obey or that could forge a line of the log."""
    kept = "\n\t" if lines else ""
    return "".join(c if c.isprintable() or c in kept else c.encode("unicode_escape").decode() for c in text)
