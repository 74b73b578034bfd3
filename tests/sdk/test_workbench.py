"""The workbench's own tests, in Chromium, against an installed tree."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

WORKBENCH = Path(__file__).parents[2] / "sdk/workbench"


def test_in_a_browser(build_dir, tmp_path, remote):
    if not (build_dir / "share/triode/workbench").exists() or not shutil.which("chromium"):
        pytest.skip("it needs Node and Chromium")
    subprocess.run(["cmake", "--install", build_dir, "--prefix", tmp_path / "tree"], check=True)
    variables = os.environ | remote | {"TRIODE_TEST_PREFIX": str(tmp_path / "tree")}
    variables["TRIODE_PYTHON"] = sys.executable
    command = ["npm", "test", "--", "--output", tmp_path / "output"]
    done = subprocess.run(command, cwd=WORKBENCH, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
