"""The manual's Python and commands run, and its links lead somewhere.

A comment on the line before a fenced block marks it:

    <!-- from FILE -->     It is quoted from that file; see sdk/test_plugin_pages.py.
    <!-- file NAME -->     It is written to that file, for the page's commands and Python to use.
    <!-- needs WHAT -->    It needs hardware or another machine, and is not run.

The Python for CUDA and ranks is run beside the tests of those.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from dace_scripts import BLEND
from manual import PAGES, blocks, python_of, write_files
from ranks import HAS_MPI
from serving import Server

RUN_ON_STAND_INS = ("cuda", "sharding", "gpu-and-cluster")

HEAT = """
def kernel(u, steps):
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
"""
BLUR = """
def kernel(u, steps):
    rows = (u[:-2] + u[1:-1] + u[2:]) / 3
    return (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 3
"""
# Blocks that start so take minutes. Beside each is the file that does what it does.
RUN_ELSEWHERE = {
    "./run demo": ".ci/run",
    "./run bundle": "tests/bundle/make.py",
    "PREFIX/bin/triode plugins new": "tests/sdk/test_package.py",
    "PYTHONPATH=tests/support": "tests/programs/random/test_random.py",
    "TRIODE_TEST_UPDATE=1": "tests/plugins/libraries/numpy/test_coverage.py",
    "tests/sanitise": "tests/sanitise",
}


def commands(page):
    """Each on one line."""
    scripts = [b.text for b in blocks(page) if b.language == "sh" and not b.marker]
    scripts = [text for text in scripts if not text.startswith(tuple(RUN_ELSEWHERE))]
    return "".join(scripts).replace("|\n", "|").splitlines()


def each_page(has):
    return pytest.mark.parametrize("page", [*filter(has, PAGES)], ids=lambda page: page.name)


@pytest.fixture
def desk(page, tmp_path, triode_cli, build_dir):
    """A folder with the files that the manual speaks of."""
    for name, text in {"heat": HEAT, "blur": BLUR, "script": BLEND, "program": BLEND}.items():
        (tmp_path / f"{name}.py").write_text(text)
    u = np.random.default_rng(1).random((64, 64))
    np.save(tmp_path / "u.npy", u)
    np.savez(tmp_path / "in.npz", u=u, steps=3)
    for graph in ("heat.tir", "graph.sdfg"):
        triode_cli("compile", "heat.py", "-i", "in.npz", "-o", graph, cwd=tmp_path)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(build_dir / "bin")
    write_files(page, tmp_path)
    return tmp_path


@each_page(commands)
def test_the_commands_of_a_page_run(page, desk, build_dir, request, monkeypatch):
    monkeypatch.chdir(desk)
    monkeypatch.setenv("PATH", str(build_dir / "bin"), prepend=os.pathsep)
    stand_ins = {
        "./run python": sys.executable,
        "--budget 120": "--budget 1",
        "build/my_plugin.so": str(build_dir / "lib/triode/plugins/idioms.so"),
    }
    for command in commands(page):
        if "--ranks" in command and not HAS_MPI:
            pytest.skip("it needs MPI")
        if ".svg" in command and not shutil.which("dot"):
            pytest.skip("it needs Graphviz")
        if "--on cluster" in command:
            for name, value in request.getfixturevalue("remote").items():
                monkeypatch.setenv(name, value)
        if command.startswith("triode serve"):
            arguments = shlex.split(command.removesuffix("&"), comments=True)[2:]
            server = Server(desk / f"state{len(arguments)}", *arguments)
            request.addfinalizer(server.stop)
            assert server.open("POST", "status").status == 200
            stand_ins["triode client"] = f"triode client -p {server.port}"
            continue
        for words, replacement in stand_ins.items():
            command = command.replace(words, replacement)
        shell = ["bash", "-o", "pipefail", "-c", command]
        done = subprocess.run(shell, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"


@each_page(lambda page: python_of(page) and page.stem not in RUN_ON_STAND_INS)
def test_the_python_of_a_page_runs(page, desk):
    (desk / "page.py").write_text(python_of(page))
    done = subprocess.run([sys.executable, "page.py"], cwd=desk, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page(Path.exists)
def test_links(page):
    prose = re.sub(r"`[^`]*`", "", re.sub(r"```.*?```", "", page.read_text(), flags=re.S))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
