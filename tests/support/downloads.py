"""Programs that the tests install outside the checkout."""

import subprocess

from filelock import FileLock

from tests.support.paths import CACHE


def lock(name):
    """Hold it to look for a thing and to make it, so that a second worker waits and then finds it whole."""
    return FileLock(CACHE / "locks" / name)


def from_conda_forge(program, package):
    with lock("micromamba"):
        if not program.exists():
            create = ["micromamba", "create", "-y", "-q", "-p", program.parents[1], "-c", "conda-forge"]
            subprocess.run([*create, package], check=True)
