import pytest

from toolfix.record.report import reason_for_log


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("\n---\nWhile executing If at line 1:\n{{ x }}\nError: Jinja Exception: No user.", "No user."),
        ("JSON schema conversion failed:\nPattern must start with '^'", "Pattern must start with '^'"),
        ("Failed to parse input at pos 3: secret\nError: secret", "Failed to parse input at pos 3"),
        ("The model doesn't take 'a secret text' here", "The model doesn't take"),
        ('Expected an array, got {"content": "secret"}', "Expected an array, got"),
    ],
)
def test_a_reason_ends_where_a_quotation_starts(error, reason):
    assert reason_for_log(error) == reason
