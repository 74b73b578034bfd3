"""`triode run --profile`, and pictures of graphs."""

import json
import os
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from gpu import HAS_RUNTIME

import triode

SOURCE = """
def kernel(u, m, steps):
    for step in range(steps):
        u[:] = 0.5 * u + 1
        if u[0] > 1e9:
            return m[0, 0]
    for i in range(1, len(u)):
        u[i] += u[i - 1]
    return (m @ m).sum()
"""


@pytest.fixture
def profile(tmp_path, triode_cli):
    (tmp_path / 'odd "name".py').write_text(SOURCE)
    np.savez(tmp_path / "in.npz", u=np.ones(1000), m=np.ones((40, 40)), steps=7)

    def run(*flags, **variables):
        arguments = ["run", 'odd "name".py', "-i", "in.npz", *flags]
        return triode_cli(*arguments, cwd=tmp_path, env=os.environ | variables)

    return run


def test_the_trace_has_each_call_and_the_result_is_unchanged(profile, tmp_path):
    done = profile("--trace", "trace.json")
    assert done.stdout.startswith(profile().stdout + "profile of kernel")
    whole, *events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    lines = [(e["cat"], int(e["args"]["source"].split(":")[1])) for e in events]
    assert lines[:8] == [("map", 4)] * 7 + [("loop", 7)]
    assert ("matmul", 9) in lines
    ends = [0] + [time for e in events for time in (e["ts"], e["ts"] + e["dur"] - 0.002)]
    assert ends == sorted(ends)
    assert ends[-1] <= whole["dur"]


def test_counters(profile, build_dir):
    lines = profile(
        "--counters", "--threads", "1", LD_LIBRARY_PATH=str(build_dir / "tests/papi")
    ).stdout.splitlines()
    assert any(line.split()[-3:] == ["PAPI_TOT_CYC", "PAPI_TOT_INS", "where"] for line in lines)
    (row,) = [line.split() for line in lines if line.endswith(".py:4)")]
    assert (row[2], row[5], row[6]) == ("7", "21", "35")


@pytest.mark.skipif(not HAS_RUNTIME, reason="the CUDA backend has not been built")
def test_a_gpu_is_refused(profile):
    done = profile("--profile", "--backend", "cuda")
    assert (done.returncode, "cannot be profiled" in done.stderr) == (1, True)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_a_program_shows_as_its_graph(tmp_path, monkeypatch):
    (tmp_path / "p.tir").write_text(
        "program p(`<b>&`: f64[4]) { map (i in 0:4) { `<b>&`[i] = 1.0 } }"
    )
    program = triode.load(tmp_path / "p.tir")
    assert "<b>&" in "".join(ElementTree.fromstring(program._repr_svg_()).itertext())
    monkeypatch.setenv("PATH", str(tmp_path))
    assert program._repr_svg_() is None
    with pytest.raises(triode.CompileError, match="needs Graphviz"):
        program.save(tmp_path / "p.svg")
