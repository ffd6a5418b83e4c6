import os
import shutil
import subprocess
import sys

import pytest

from tests.support.paths import ROOT


def test_listeners_stay_on_this_machine():
    """The cases listen on every interface, so they get a network of their own."""
    has_tools = all(map(shutil.which, ["unshare", "ip"]))
    if not os.environ.get("TOOLFIX_TEST_PRIVILEGED") and not (
        has_tools and subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0
    ):
        pytest.skip("needs root, network namespaces and iproute2")
    command = ["unshare", "--net", sys.executable, "-m", "pytest", "-n0", "tests/proxy/door_cases.py"]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert ended.returncode == 0, ended.stdout + ended.stderr
