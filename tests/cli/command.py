from tests.support.forked import BIN, run_to_the_end


def toolfix(*arguments, stdin=b""):
    """The exit code, and all that was printed."""
    code, printed = run_to_the_end([BIN / "toolfix", *arguments], stdin)
    assert "Traceback" not in printed, printed
    return code, printed
