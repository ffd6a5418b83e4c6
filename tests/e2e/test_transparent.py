import os
import shutil
import subprocess
import sys

import pytest

from tests.support.paths import ROOT
from tests.support.proxy import BIN


@pytest.mark.parametrize(
    "command",
    [
        [BIN / "mitmdump", "-s", "addon.py", "--mode", "transparent@127.0.0.1:11435"],
        [BIN / "toolfix", "--transparent"],
    ],
    ids=["mitmdump", "toolfix"],
)
def test_the_documented_rule_and_its_undoing(command, tmp_path):
    has_tools = all(map(shutil.which, ["unshare", "setpriv", "ip", "nft"]))
    if not os.environ.get("TOOLFIX_TEST_PRIVILEGED") and not (
        has_tools and subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0
    ):
        pytest.skip("needs root, network namespaces, nftables and iproute2")
    inside = ["unshare", "--net", sys.executable, "-m", "tests.e2e.transparent_round"]
    printed = subprocess.check_output(
        [*inside, *command, "--set", f"confdir={tmp_path}"], cwd=ROOT, text=True, timeout=180
    )
    assert printed.splitlines() == ["['get_weather', 'get_weather']", "[]"]
