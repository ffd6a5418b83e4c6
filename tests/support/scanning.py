from hypothesis import strategies as st

from tests.support.cases import TOOLS
from toolfix import Scanner

ALL_TOOLS = list(TOOLS.values())


def scan(pieces, tools=ALL_TOOLS, reason="stop", **options):
    """Returns the text and the (name, arguments) of the calls."""
    scanner = Scanner(tools, **options)
    parts = [*map(scanner.feed, pieces), scanner.finish(reason)]
    return "".join(part.text for part in parts), [(c.name, c.arguments) for part in parts for c in part.calls]


def scan_both_ways(text, *args, **options):
    whole = scan([text], *args, **options)
    assert scan(text, *args, **options) == whole
    return whole


def split(data, sizes):
    pieces, at = [], 0
    while at < len(data):
        size = sizes[len(pieces) % len(sizes)]
        pieces.append(data[at : at + size])
        at += size
    return pieces


SIZES = st.lists(st.integers(1, 40), min_size=1, max_size=8)
