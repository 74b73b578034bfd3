"""Fixtures for every test. Nothing here touches the user's cache, settings or plugins."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from ssh import remote, sshd  # noqa: F401

import triode

BUILD = Path(triode.__file__).parents[2]

# A shell's background job ignores SIGINT, and so would every process that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith("TRIODE_")]:
        if not name.startswith("TRIODE_TEST"):
            del os.environ[name]
    os.environ["TRIODE_CACHE_DIR"] = str(home / "cache")
    os.environ["TRIODE_DATA_DIR"] = str(home / "data")
    os.environ["TRIODE_CONFIG"] = str(home / "settings.json")


@pytest.fixture(scope="session")
def build_dir():
    return BUILD


@pytest.fixture(scope="session")
def dump_syntax():
    return BUILD / "bin" / "dump_syntax"


@pytest.fixture(scope="session")
def triode_cli():
    def run(*args, env=None, cwd=None):
        command = [BUILD / "bin" / "triode", *map(str, args)]
        return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)

    return run
