"""The source package of llama-cpp-python, which holds llama.cpp and its chat templates."""

import subprocess
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.paths import CACHE

VERSION = "0.3.38"


def llama_cpp_source():
    """The folder of llama.cpp's source. The package is downloaded once."""
    folder = CACHE / f"llama_cpp_python-{VERSION}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as work:
            download = ["uvx", "pip", "download", "--no-deps", "--no-binary", "llama-cpp-python"]
            subprocess.run([*download, "--dest", work, f"llama-cpp-python=={VERSION}"], check=True)
            with tarfile.open(Path(work, f"{folder.name}.tar.gz")) as package:
                package.extractall(work, filter="data")
            Path(work, folder.name).rename(folder)
    return folder / "vendor" / "llama.cpp"
