"""False calls, doubts and holds on real prose and code: the docs and sources of the installed packages."""

import sysconfig
from dataclasses import dataclass
from pathlib import Path

from tests.support.scanning import ALL_TOOLS
from toolfix.recover.scanner import ReplyScanner

TOKEN = 4  # characters


def documents(total=6_000_000):
    """All the prose, then sources from across the packages."""
    packages = Path(sysconfig.get_path("purelib"))
    prose = sorted(p for pattern in ("METADATA", "*.md", "*.rst") for p in packages.rglob(pattern))
    # toolfix's own README is among the metadata, and it quotes calls.
    for path in [p for p in prose if "toolfix" not in p.parent.name] + sorted(packages.rglob("*.py"))[::13]:
        if total <= 0:
            return
        text = path.read_text(errors="replace")[:200_000]
        total -= len(text)
        yield path, text


@dataclass
class Totals:
    characters: int = 0
    held: int = 0  # characters that did not leave with the token that brought them
    longest_hold: int = 0
    changed: tuple = ()
    doubts: tuple = ()


def measure():
    totals = Totals()
    for path, text in documents():
        scanner, output, backlog = ReplyScanner(ALL_TOOLS), [], 0
        for at in range(0, len(text), TOKEN):
            token = text[at : at + TOKEN]
            output.append(scanner.feed(token).text)
            backlog += len(token) - len(output[-1])
            totals.held += min(backlog, len(token))
            totals.longest_hold = max(totals.longest_hold, backlog)
        end = scanner.finish()
        totals.characters += len(text)
        if end.calls or scanner.broken or "".join(output) + end.text != text:
            totals.changed += (path,)
        if scanner.doubt:
            totals.doubts += (path,)
    return totals


if __name__ == "__main__":
    found = measure()
    print(f"{found.characters:,} characters; changed: {list(found.changed)}")
    print(f"doubts per million characters: {len(found.doubts) / found.characters * 1e6:.2f}")
    print(f"held: {found.held / found.characters:.3%}; longest hold: {found.longest_hold} characters")
