import subprocess

from tests.support.proxy import BIN


def toolfix(*arguments, stdin=b""):
    """The exit code, and all that was printed."""
    ended = subprocess.run(
        [BIN / "toolfix", *map(str, arguments)], input=stdin, capture_output=True, timeout=120
    )
    printed = (ended.stdout + ended.stderr).decode()
    assert "Traceback" not in printed, printed
    return ended.returncode, printed
