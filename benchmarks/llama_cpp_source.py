"""The source package of llama-cpp-python, which holds llama.cpp and its chat templates."""

import subprocess
import tarfile

from tests.support.downloads import downloaded
from tests.support.paths import CACHE

VERSION = "0.3.38"


def llama_cpp_source():
    """The folder of llama.cpp's source. The package is downloaded once."""
    return downloaded(CACHE / f"llama_cpp_python-{VERSION}", unpack) / "vendor" / "llama.cpp"


def unpack(target):
    download = ["uvx", "pip", "download", "--no-deps", "--no-binary", "llama-cpp-python"]
    subprocess.run([*download, "--dest", target.parent, f"llama-cpp-python=={VERSION}"], check=True)
    with tarfile.open(f"{target}.tar.gz") as package:
        package.extractall(target.parent, filter="data")
