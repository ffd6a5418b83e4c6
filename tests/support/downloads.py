"""Programs and data that the tests install outside the checkout."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from tests.support.paths import CACHE


def lock(name):
    """Hold it to look for a thing and to make it, so that a second worker waits and then finds it whole."""
    return FileLock(CACHE / "locks" / name)


def downloaded(folder, download):
    """`download` fills a path that has the folder's name. One that is stopped leaves no half folder."""
    with lock(folder.name):
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder.parent) as work:
                partial = Path(work, folder.name)
                download(partial)
                partial.rename(folder)
    return folder


def from_conda_forge(program, package):
    with lock("micromamba"):
        if not program.exists():
            create = ["micromamba", "create", "-y", "-q", "-p", program.parents[1], "-c", "conda-forge"]
            subprocess.run([*create, package], check=True)
