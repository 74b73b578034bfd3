"""The driver takes its function and its arguments from a file as the workbench does."""

import numpy as np
import pytest
from ranks import HAS_MPI
from serving import Server

MODEL = """
from collections import namedtuple
from dataclasses import dataclass
import numpy as np

Grid = namedtuple("Grid", "x dx")

@dataclass
class Options:
    dt: float
    mode: str = "add"

def advance(u, grid, options, steps):
    for _ in range(steps):
        u += options.dt * grid.dx * grid.x if options.mode == "add" else 0
    return total(u)

def total(u):
    return u.sum()

def inputs():
    return np.zeros(64), Grid(np.arange(64.0), 2.0), Options(0.5), 3

def main():
    print(advance(*inputs()))
"""
TOTAL = 63 * 64 // 2


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    return tmp_path / "model.py"


@pytest.mark.parametrize(
    ("flags", "factor"),
    [
        ("", 3),
        ("-D steps=5", 5),
        ("-D options.dt=2.0", 12),
        pytest.param("--ranks 2", 3, marks=pytest.mark.skipif(not HAS_MPI, reason="it needs MPI")),
    ],
)
def test_inputs_gives_what_the_command_line_does_not(model, triode_cli, flags, factor):
    done = triode_cli("run", model, *flags.split())
    assert f"__return: float64 = {float(factor * TOTAL)}" in done.stdout, done.stderr


def test_a_file_and_inputs_each_give_some(model, triode_cli, tmp_path):
    np.savez(tmp_path / "in.npz", u=np.ones(64), unused=1)
    done = triode_cli("run", model, "-i", tmp_path / "in.npz")
    assert f"__return: float64 = {3.0 * TOTAL + 64}" in done.stdout, done.stderr


def test_a_remote_run_gets_what_inputs_returns(model, triode_cli, remote, monkeypatch):
    for name, value in remote.items():
        monkeypatch.setenv(name, value)
    done = triode_cli("run", model, "--on", "there", "-D", "steps=4", "--profile")
    assert f"__return: float64 = {4.0 * TOTAL}" in done.stdout, done.stderr
    assert "model.py:15" in done.stdout


def test_a_library_is_exported_for_its_types(model, triode_cli, tmp_path):
    done = triode_cli("compile", model, "-o", tmp_path / "libmodel.so")
    assert done.returncode == 0, done.stderr
    assert "options_dt" in (tmp_path / "libmodel.h").read_text()


@pytest.mark.parametrize(
    ("definitions", "entry"),
    [
        ("f g", "g"),
        ("kernel g", "kernel"),
        ("f:g g", "f"),
        ("f main:f", "f"),
        ("f g:g", "g"),
    ],
)
def test_both_pick_the_same_function(tmp_path, triode_cli, definitions, entry):
    """In "f:g", f calls g."""
    text = ""
    for name, _, callee in (one.partition(":") for one in definitions.split()):
        text += (
            f"def {name}(n):\n    return {f'{callee}(n - 1) if n > 0 else ' if callee else ''}n\n"
        )
    text += "def inputs():\n    return 3\n"
    (tmp_path / "p.py").write_text(text)
    assert f"program {entry}(" in triode_cli("opt", tmp_path / "p.py").stdout
    with Server(tmp_path / "state") as server:
        source = {"name": "p.py", "files": {"p.py": text}}
        assert server.post("/workbench/ask/view", source=source)["name"] == entry


VIEWS = {
    "overlapping": "x = np.ones((4, 3)).T\n    return x[0], x",
    "by columns": "x = (1 / np.arange(1, 6001)).reshape(20, 300)\n    return np.ones(3), x.T",
    "transposed": "x = (1 / np.arange(1, 6001)).reshape(20, 15, 20)\n"
    "    return np.ones(3), x.transpose(1, 0, 2)",
    "strided": "x = np.arange(100.0)\n    return x[:10], x[50::-2]",
}


@pytest.mark.parametrize("views", VIEWS)
def test_arrays_from_inputs_keep_their_layouts_and_overlaps(tmp_path, triode_cli, views):
    text = "import numpy as np\ndef f(a, b):\n    a += 1\n    return b.sum()\n"
    text += f"def inputs():\n    {VIEWS[views]}\n"
    (tmp_path / "p.py").write_text(text)
    exec(text, scope := {})
    wanted = repr(float(scope["f"](*scope["inputs"]())))
    assert f"__return: float64 = {wanted}\n" in triode_cli("run", tmp_path / "p.py").stdout
    with Server(tmp_path / "state") as server:
        source = {"name": "p.py", "files": {"p.py": text}}
        result = server.result("time", source=source, steps=[])
        assert result["outputs"]["items"][0]["value"] == wanted, result
        if not HAS_MPI or views != "overlapping":
            return
        refused = server.result("time", source=source, steps=[], where="ranks")
        assert "'a' and 'b' share memory" in refused["error"]


@pytest.mark.parametrize(
    ("returned", "words"),
    [("2", "__return: int64 = 10"), ("2, 3, 4", "inputs() returns 3 values, but f() takes")],
)
def test_inputs_may_return_too_few_but_not_too_many(tmp_path, triode_cli, returned, words):
    (tmp_path / "p.py").write_text(
        f"def f(m, n):\n    return m * n\ndef inputs():\n    return {returned}\n"
    )
    done = triode_cli("run", tmp_path / "p.py", "-D", "n=5")
    assert words in done.stdout + done.stderr
