"""The one tool that the Python library clients offer."""

from pathlib import Path


def read_file(path: str) -> str:
    """Read a text file in the current directory."""
    return Path(Path(path).name).read_text(encoding="utf-8")
