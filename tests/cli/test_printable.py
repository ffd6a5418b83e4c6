import pytest

from toolfix.core.printable import printable


@pytest.mark.parametrize("text", ["می\u200cخواهم", "👩\u200d🎨", "Quoi\u00a0?", "東京\u3000大阪"])
def test_the_spaces_and_joiners_of_ordinary_writing_are_shown_as_written(text):
    assert printable(text) == text


def test_what_could_move_the_cursor_or_forge_a_line_is_spelled_out():
    assert printable("a\x1b[2J\x9b\r\n\u2028\u202e\ud800") == r"a\x1b[2J\x9b\r\n\u2028\u202e\ud800"
    assert printable("a\n\tb\r", lines=True) == "a\n\tb\\r"
