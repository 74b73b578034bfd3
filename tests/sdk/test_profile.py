"""`triode run --profile`, `fast.profile()`, and pictures of graphs."""

import json
import os
import re
import shutil
import sys
import threading
import time
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from gpu import HAS_RUNTIME, watched
from oracle import load
from ranks import HAS_MPI, mpirun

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
    np.savez(tmp_path / "in.npz", u=np.ones(5000), m=np.ones((40, 40)), steps=7)

    def run(*flags, **variables):
        arguments = ["run", 'odd "name".py', "-i", "in.npz", *flags]
        return triode_cli(*arguments, cwd=tmp_path, env=os.environ | variables)

    return run


def test_the_trace_has_each_run_and_the_result_is_unchanged(profile, tmp_path):
    done = profile("--trace", "trace.json")
    assert done.stdout.startswith(profile().stdout + "profile of kernel")
    whole, *events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    lines = [(e["cat"], int(e["args"]["source"].split(":")[1])) for e in events]
    assert lines[:8] == [("parallel loop", 4)] * 7 + [("sequential loop", 7)]
    assert ("matmul", 9) in lines
    ends = [0] + [time for e in events for time in (e["ts"], e["ts"] + e["dur"] - 0.002)]
    assert ends == sorted(ends)
    assert ends[-1] <= whole["dur"]


def test_counters(profile, build_dir):
    papi = str(build_dir / "tests/papi")
    found = figures(profile("--counters", "--json", "--threads", "1", LD_LIBRARY_PATH=papi))
    assert found["counters"] == ["PAPI_TOT_CYC", "PAPI_TOT_INS"]
    (row,) = [entry for entry in found["entries"] if entry["label"].endswith(".py:4")]
    assert (row["runs"], row["counts"]) == (7, [21, 35])


def figures(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_calls_are_repeated_unless_the_program_prints(profile, tmp_path, triode_cli):
    assert figures(profile("--profile", "--json"))["calls"] >= 3
    assert figures(profile("--profile", "--json", "--repetitions", 5))["calls"] == 4
    (tmp_path / "loud.py").write_text("def loud(n):\n    print('heard', n)\n")
    done = triode_cli("run", tmp_path / "loud.py", "-D", "n=1", "--profile")
    assert (done.stdout.count("heard 1"), "one call" in done.stdout) == (1, True)


# A known hot line in a helper

HELPERS = {
    "stored": "    hot = np.sin(shifted) ** 1.5 * np.exp(-shifted)\n    return hot + 1.0\n",
    "returned": "    return np.sin(shifted) ** 1.5 * np.exp(-shifted)\n",
}
CALLERS = {
    "arrays": "        x[:] = 0.5 * x + 0.01 * response(2.0 * x + 1.0)\n",
    "scalars": "        for i in range(1, len(x)):\n"
    "            x[i] = 0.5 * x[i - 1] + 0.01 * response(2.0 * x[i] + 1.0)\n",
}


def write_model(folder, helper="returned", caller="arrays"):
    """The hot line is the helper's fourth. The modules' names are the folder's own."""
    name = f"helper_{zlib.crc32(bytes(folder))}"
    (folder / f"{name}.py").write_text(
        f"import numpy as np\ndef response(x):\n    shifted = x - 0.5\n{HELPERS[helper]}"
    )
    (folder / "model.py").write_text(
        f"import numpy as np\nfrom {name} import response\n"
        f"def model(x, steps):\n    for _ in range(steps):\n{CALLERS[caller]}    return x.sum()\n"
        "def inputs():\n    return np.linspace(0.1, 0.9, 20_000), 3\n"
    )
    return folder / "model.py", f"{name}.py"


def top_line(found):
    return Path(found["lines"][0]["file"]).name, found["lines"][0]["line"]


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("helper", HELPERS)
def test_the_hot_line_is_on_top(tmp_path, triode_cli, monkeypatch, helper, caller):
    model, hot = write_model(tmp_path, helper, caller)
    table = triode_cli("run", model, "--profile").stdout.partition("share  line\n")[2]
    assert f"{hot}:4: {HELPERS[helper].splitlines()[0].strip()}" in table.splitlines()[0]

    monkeypatch.syspath_prepend(tmp_path)
    module = load(model)
    x, steps = module.inputs()
    found = triode.jit(module.model).profile(x, steps)
    assert (Path(found.lines[0].file).name, found.lines[0].line) == (hot, 4)
    assert found.calls >= 3 and f"{hot}:4: " in str(found).splitlines()[2]
    assert np.array_equal(x, module.inputs()[0])


def test_a_saved_graph_keeps_the_lines_that_were_fused(tmp_path, triode_cli):
    model, hot = write_model(tmp_path)
    np.savez(tmp_path / "in.npz", x=np.full(20_000, 0.5), steps=3)
    triode_cli("compile", model, "-o", tmp_path / "fused.tir")
    triode_cli("opt", tmp_path / "fused.tir", "-o", tmp_path / "again.tir")
    assert (tmp_path / "again.tir").read_text() == (tmp_path / "fused.tir").read_text()
    flags = ["-O0", "-i", tmp_path / "in.npz", "--profile", "--json"]
    assert top_line(figures(triode_cli("run", tmp_path / "again.tir", *flags))) == (hot, 4)


@pytest.mark.skipif(not HAS_MPI, reason="it needs MPI")
def test_ranks_are_profiled(tmp_path, triode_cli):
    model, hot = write_model(tmp_path)
    found = figures(
        triode_cli("run", model, "--ranks", 2, "--json", "--trace", tmp_path / "t.json")
    )
    assert found["calls"] >= 3 and len(found["ranks"]) == 2
    assert all(rank["communicating"] > 0 for rank in found["ranks"])
    assert (hot, 4) in [(Path(line["file"]).name, line["line"]) for line in found["lines"]]
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert {e["pid"] for e in events if e["cat"] == "communication"} == {0, 1}

    script = (
        f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import model, triode\n"
        "x, steps = model.inputs()\n"
        "x = triode.sharding.shard(x, triode.sharding.get_named_sharding_from_shape(x.shape, 0))\n"
        "print(triode.jit(model.model).profile(x, steps))"
    )
    done = mpirun(2, "-c", script)
    assert done.stdout.count("on 2 ranks") == 2, done.stderr


@pytest.mark.skipif(not HAS_RUNTIME, reason="the CUDA backend has not been built")
def test_a_gpu_is_profiled(tmp_path, monkeypatch):
    model, hot = write_model(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    module = load(model)
    with watched():
        found = triode.jit(module.model, backend="cuda").profile(module.inputs()[0], 12)
    assert (Path(found.lines[0].file).name, found.lines[0].line) == (hot, 4)
    assert re.search(rf"(parallel loop|reduction) at {hot}:3-4", str(found))
    assert "copy to or from the GPU" in str(found)


# From Python


def slowly(u):
    time.sleep(0.02)
    return float(u[0])


def test_lines_in_cpython_are_timed_beside_compiled_ones(capsys):
    def simulate(u, log, lock):
        for _ in range(20):
            u[1:-1] = 0.5 * (u[:-2] + u[2:])
        with lock:
            log.append(json.dumps(slowly(u)))
        print("done")

    fast, log = triode.jit(simulate, fallback=True), []
    found = fast.profile(np.ones(5000), log, threading.Lock())
    assert (found.lines[0].line, found.lines[0].estimate) == (
        slowly.__code__.co_firstlineno + 1,
        False,
    )
    first = simulate.__code__.co_firstlineno
    assert f"parallel loop at test_profile.py:{first + 2}" in str(found)
    assert (log, capsys.readouterr().out, sys.gettrace()) == ([], "done\n", None)


def test_a_profile_that_raises_leaves_the_function_as_it_was():
    fast = triode.jit(lambda x, keys: x[keys].sum(), fallback=False)
    with pytest.raises(IndexError):
        fast.profile(np.ones(3), np.array([5]))
    assert fast(np.ones(3), np.array([1, 2])) == 2
    assert fast.profile(np.ones(3), np.array([1])).calls >= 3


def test_a_gradient_is_profiled_by_the_lines_of_its_function():
    def loss(x):
        y = 2.0 * x
        return np.sum(np.sin(y) ** 1.5)

    found = triode.grad(loss).profile(np.linspace(0.1, 1, 50_000))
    assert found.lines[0].line == loss.__code__.co_firstlineno + 2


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
