from tests.support.corpus import measure


def test_real_prose_and_code_pass_unchanged_and_flow():
    totals = measure()
    assert totals.characters > 5_000_000
    assert totals.changed == totals.doubts == ()
    assert totals.held / totals.characters <= 0.01
    assert totals.longest_hold < 2000
