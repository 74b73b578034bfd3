"""Steps that change rounding: a strict program takes them only on request, and marks them."""

import numpy as np
import pytest

import triode

SOURCE = """\
def kernel(x):
    for _ in range(3):
        x[1:] = (x[1:] + x[:-1]) / 49.0
    total = 0.0
    for v in x:
        total += v
    return total
"""
X = np.random.default_rng(0).random(200)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.py").write_text(SOURCE)
    np.savez("in.npz", x=X)
    return tmp_path


def taken(triode_cli, folder, *flags):
    done = triode_cli(
        "opt", "f.py", "--input", "in.npz", "--auto", "--verify", "--save-recipe", "r", *flags
    )
    assert done.returncode == 0, done.stderr
    return (folder / "r").read_text()


def test_auto_takes_them_only_when_fast(triode_cli, folder):
    strict, fast = taken(triode_cli, folder), taken(triode_cli, folder, "--fp", "fast")
    for step in ("ReciprocalDivision", "LoopToReduce"):
        assert step in fast and step not in strict


def test_a_fast_recipe_replays_on_a_strict_program_and_is_marked(triode_cli, folder):
    taken(triode_cli, folder, "--fp", "fast")
    program = triode.load("f.py", inputs={"x": X})
    program.replay("r", verify=True)
    assert "strict" in str(program)
    marked = [
        line.split()[0] for line in program.explain().splitlines() if "changes rounding" in line
    ]
    assert sorted(marked) == ["LoopToReduce", "ReciprocalDivision"]


def test_a_match_says_how_it_departs(folder):
    program = triode.load("f.py", inputs={"x": X})
    legal = [match for match in program.matches("ReciprocalDivision") if not match.refusal]
    assert ["changes rounding" in match.departure for match in legal] == [True]
    assert not any(match.departure for match in program.matches("StripMining"))


def test_a_graph_says_for_itself_whether_it_is_strict(triode_cli, folder):
    triode_cli("compile", "f.py", "--input", "in.npz", "--fp", "fast", "-o", "fast.tir")
    assert "strict" not in str(triode.load("fast.tir"))
    assert "strict" in triode_cli("opt", "fast.tir", "--fp", "strict").stdout
