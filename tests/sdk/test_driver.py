"""The `triode` command, as a user meets it."""

import inspect
import json
import os
import re
import runpy
import shutil
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest
from oracle import FDTD

COMMANDS = ["run", "compile", "matches", "opt", "explain", "tune", "plugins", "cache", "doctor"]

SCALE = """\
program scale(a: f64, x: f64[N], N: index) {
  check a != 0.0 else ZeroDivisionError("the factor is zero")
  temp y: f64[N]
  map (i in 0:N) {
    y[i] = a * x[i]
  }
  return y
}
"""

SMOOTH = """\
import numpy as np

WEIGHT = 0.5

def neighbours(x):
    return x[:-2] + x[2:]

def kernel(x, a):
    x[1:-1] = WEIGHT * neighbours(x)
    return np.sum(x) * a, x + 1.0
"""

RUN_SCALE = ["run", "scale.tir", "--input", "in.npz", "-D", "a=2"]
SMOOTH_FILE = ["smooth.py", "--entry", "kernel", "--input", "in.npz", "-D", "a=2"]
X = np.array([1.0, 4.0, 9.0, 16.0, 25.0])


@pytest.fixture
def triode(triode_cli, tmp_path, monkeypatch):
    """Runs the driver in a folder that holds two programs, their input and an empty cache."""
    monkeypatch.chdir(tmp_path)
    Path("scale.tir").write_text(SCALE)
    Path("smooth.py").write_text(SMOOTH)
    np.savez("in.npz", x=X)

    def run(*args, status=0, **variables):
        env = {**os.environ, "TRIODE_CACHE_DIR": str(tmp_path / "cache"), **variables}
        done = triode_cli(*args, env=env, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done

    return run


def message(done):
    """The one error that a failed command printed."""
    assert done.stdout == ""
    assert len(re.findall(r"(?m)^(\S+: )?\w*[eE]rror: ", done.stderr)) == 1, done.stderr
    return done.stderr


def hits(triode, *args):
    return "cache hit" in triode(*args, TRIODE_LOG="info").stderr


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


# The command line


def test_version_and_help(triode):
    assert triode("--version").stdout.startswith("triode ")
    overview = triode("--help").stdout
    assert triode(status=2).stderr == overview
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        assert triode(command, "--help").stdout.startswith(f"usage: triode {command} ")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("compiel", "did you mean 'compile'?"),
        ("run", "FILE is missing"),
        ("run scale.tir extra", "unexpected argument 'extra'"),
        ("run scale.tir --ouput o.npz", "did you mean '--output'?"),
        ("run scale.tir --entry", "'--entry'"),
        ("run scale.tir --entry f --entry g", "--entry is given twice"),
        ("run scale.tir --output o.csv", ".npz or .npy"),
        ("run scale.tir --input x.npy", "--input NAME=x.npy"),
        ("run scale.tir --threads -1", "--threads"),
        ("run scale.tir --fp loose", "'fast' or 'strict'"),
        ("run scale.tir -O2", "unknown option '-O2'"),
        ("run scale.tir -D a", "NAME=VALUE"),
        ("run scale.tir -D a=two", "an int, a float, True or False"),
        ("run scale.tir -D a=99999999999999999999", "64 bits"),
        ("compile scale.tir", "-o FILE is missing"),
        ("opt scale.tir --apply MapTiling(", "closing ')'"),
        ("matches scale.tir -O0", "unknown option '-O0'"),
        ("cache claer", "did you mean 'clear'?"),
    ],
)
def test_a_wrong_command_line_exits_with_2(triode, line, expected):
    assert expected in message(triode(*line.split(), status=2))


# run


@pytest.mark.parametrize(
    "flags", ["", "-O0", "--backend interpreter", "--threads 1", "--fp strict", "-Da=2.0"]
)
def test_run_writes_arguments_and_results(triode, flags):
    done = triode(*RUN_SCALE, "--output", "out.npz", *flags.split())
    assert done.stdout == done.stderr == ""
    with np.load("out.npz") as out:
        assert out.files == ["x", "__return"]
        np.testing.assert_array_equal(out["__return"], 2 * X)


def test_run_prints_a_summary(triode):
    np.savez("in.npz", x=np.arange(100.0), a=5.0)
    summary = triode(*RUN_SCALE).stdout.splitlines()
    assert summary[-1] == "__return: float64[100] = [0.0, 2.0, 4.0, ..., 194.0, 196.0, 198.0]"


def test_run_takes_and_gives_npy(triode):
    np.save("x.npy", X)
    triode("run", "scale.tir", "--input", "x=x.npy", "-D", "a=-1.5", "--output", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), -1.5 * X)

    edit("scale.tir", "return y", "return (y, x)")
    assert "has 2 results" in message(triode(*RUN_SCALE, "--output", "y.npy", status=1))

    edit("scale.tir", "return (y, x)", "x[0] = y[1]")
    triode(*RUN_SCALE, "--output", "y.npy")
    assert np.load("y.npy")[0] == 8.0


def test_run_compiles_python(triode):
    triode("run", *SMOOTH_FILE, "--output", "out.npz")
    x = X.copy()
    x[1:-1] = 0.5 * (x[:-2] + x[2:])
    with np.load("out.npz") as out:
        assert out.files == ["x", "__return_0", "__return_1"]
        np.testing.assert_array_equal(out["x"], x)
        assert out["__return_0"].shape == ()
        assert out["__return_0"] == 2 * x.sum()


@pytest.mark.parametrize(
    ("body", "where", "expected"),
    [
        ("z = x +* y", "bad.py:2:", "z = x +* y"),
        ("try:\n    x[0] = 1.0\nexcept ValueError:\n    pass", "bad.py:2:", "try:"),
        ("z = 2.0 * x\nreturn z + y", "bad.py:3:", "return z + y"),
    ],
    ids=["syntax", "unsupported", "shapes"],
)
def test_a_wrong_python_program_is_shown_by_line(triode, body, where, expected):
    Path("bad.py").write_text(f"def kernel(x, y):\n{textwrap.indent(body, '    ')}\n")
    np.savez("in.npz", x=X, y=X[:3])
    text = message(triode("run", "bad.py", "--input", "in.npz", status=1))
    assert text.startswith(where)
    assert expected in text


def test_a_missing_python_argument_is_named(triode):
    text = message(triode("run", "smooth.py", "--entry", "kernel", "--input", "in.npz", status=1))
    assert text.startswith("smooth.py:8:")
    assert "'a'" in text


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("absent.tir", "cannot read 'absent.tir'"),
        ("in.npz", "no plugin provides a format for 'in.npz'"),
        ("scale.tir --input absent.npz", "cannot read 'absent.npz'"),
        ("scale.tir --input in.npz", "missing the argument 'a'"),
        ("scale.tir --input in.npz -D a=1 -D N=4", "has shape (5,) but must have shape (N,)"),
        ("scale.tir --input in.npz -D a=0", "2 |   check a != 0.0"),
        ("scale.tir --input in.npz -D a=1 --backend cpus", "did you mean 'cpu'?"),
    ],
)
def test_a_failed_run_leaves_the_output_alone(triode, line, expected):
    Path("out.npz").write_text("earlier results")
    assert expected in message(triode("run", *line.split(), "--output", "out.npz", status=1))
    assert Path("out.npz").read_text() == "earlier results"
    assert not list(Path().glob(".triode-*"))


@pytest.mark.parametrize("output", ["absent/out.npz", "."])
def test_an_unwritable_output_is_reported_before_the_run(triode, output):
    done = triode(*RUN_SCALE, "-D", "a=0", "--output", output, status=1)
    assert f"cannot write '{output}'" in message(done)


def test_a_missing_host_compiler_leaves_the_interpreter(triode):
    text = message(triode(*RUN_SCALE, status=1, TRIODE_COMPILER="no-such-c++"))
    assert "'no-such-c++' was not found" in text
    triode(*RUN_SCALE, "--backend", "interpreter", TRIODE_COMPILER="no-such-c++")


# compile, matches, opt


def test_compile_goes_by_extension(triode):
    for name in ["out.tir", "out.cpp", "out.so"]:
        triode("compile", "scale.tir", "-o", name)
    assert triode("run", "out.tir", *RUN_SCALE[2:]).stdout == triode(*RUN_SCALE).stdout
    assert "triode_main" in Path("out.cpp").read_text()
    assert Path("out.so").read_bytes().startswith(b"\x7fELF")
    assert ".tir, .cpp, .cu, .so" in message(
        triode("compile", "scale.tir", "-o", "out.c", status=1)
    )


def test_compile_optimises_python_unless_told_not_to(triode):
    triode("compile", *SMOOTH_FILE, "-o", "fast.tir")
    triode("compile", *SMOOTH_FILE, "-o", "plain.tir", "-O0")
    assert Path("fast.tir").read_text().count("map (") < Path("plain.tir").read_text().count(
        "map ("
    )


def test_matches_are_steps_that_opt_takes(triode):
    matches = json.loads(triode("matches", "scale.tir", "--json").stdout)
    tiling = next(match for match in matches if match["transformation"] == "MapTiling")
    assert tiling["legal"]
    assert tiling["location"] == {"file": "scale.tir", "line": 4, "column": 3, "length": 3}
    assert tiling["step"] in triode("matches", "scale.tir").stdout
    done = triode("opt", "scale.tir", "--apply", tiling["step"])
    assert done.stderr == f"applied {tiling['step']}\n"
    assert done.stdout != SCALE


def test_refused_matches_are_listed_on_request(triode):
    assert "refused: " not in triode("matches", "scale.tir").stdout
    assert "may be read later" in triode("matches", "scale.tir", "--refused").stdout


def test_opt_without_steps_prints_the_graph(triode):
    assert triode("opt", "scale.tir").stdout == SCALE


def test_a_saved_recipe_replays_python_optimisation(triode):
    steps = ["--apply", "MapTiling(tile_sizes=2)", "--auto"]
    triode("opt", *SMOOTH_FILE, *steps, "--save-recipe", "steps", "-o", "first.tir")
    triode("opt", *SMOOTH_FILE, "--recipe", "steps", "-o", "second.tir")
    assert Path("first.tir").read_text() == Path("second.tir").read_text()
    replayed = triode("run", *SMOOTH_FILE, "--recipe", "steps", "-O0")
    assert replayed.stdout == triode("run", *SMOOTH_FILE).stdout


def test_a_refused_step_writes_nothing(triode):
    Path("steps").write_text("triode recipe 1\nMapTiling at nowhere\n")
    done = triode("opt", "scale.tir", "--recipe", "steps", "-o", "out.tir", status=1)
    assert "steps:2:1: note" in message(done)
    assert not Path("out.tir").exists()


# The cache


def test_cache_info_and_clear(triode):
    assert not hits(triode, *RUN_SCALE)
    assert hits(triode, *RUN_SCALE, "-D", "a=3", "--threads", "1")
    assert "entries  1\n" in triode("cache").stdout
    assert triode("cache", "clear").stdout.startswith("removed 1 entry")
    assert "entries  0\n" in triode("cache", "info").stdout
    assert not hits(triode, *RUN_SCALE)


@pytest.mark.parametrize(
    "change", [("0.5", "0.7"), ("x[:-2] +", "x[:-2] -")], ids=["constant", "helper"]
)
def test_the_cache_misses_after_a_python_edit(triode, change):
    before = triode("run", *SMOOTH_FILE).stdout
    assert hits(triode, "run", *SMOOTH_FILE)
    edit("smooth.py", *change)
    assert not hits(triode, "run", *SMOOTH_FILE)
    assert triode("run", *SMOOTH_FILE).stdout != before


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data[:64] + b"\xff" * 64 + data[128:]],
    ids=["truncated", "overwritten"],
)
def test_a_corrupt_entry_is_rebuilt(triode, damage):
    expected = triode(*RUN_SCALE).stdout
    (entry,) = Path("cache").glob("*.entry")
    entry.write_bytes(damage(entry.read_bytes()))
    assert triode(*RUN_SCALE).stdout == expected
    assert hits(triode, *RUN_SCALE)


def test_the_cache_misses_after_the_printer_is_rebuilt(triode, build_dir):
    shutil.copytree(build_dir / "lib", "copy/lib", symlinks=True)
    Path("copy/bin").mkdir()
    driver = shutil.copy(build_dir / "bin/triode", "copy/bin")

    def entries_after_a_run():
        variables = os.environ | {"TRIODE_CACHE_DIR": "cache"}
        subprocess.run([driver, *RUN_SCALE], env=variables, check=True, capture_output=True)
        return len(list(Path("cache").glob("*.entry")))

    assert entries_after_a_run() == entries_after_a_run() == 1
    printer = Path("copy/lib/libtriode_codegen.so").resolve()
    image = bytearray(printer.read_bytes())
    build_id = image.index(b"\x03\0\0\0GNU\0") + 8
    image[build_id] ^= 1
    printer.write_bytes(image)
    assert entries_after_a_run() == 2


def test_programs_run_without_a_cache(triode):
    Path("cache").write_text("a file, where a folder should be")
    done = triode(*RUN_SCALE)
    assert "__return" in done.stdout
    assert "cannot cache" in done.stderr


# Plugins


def provided(listing):
    return {entry["name"] for plugin in listing["plugins"] for entry in plugin["provides"]}


def test_plugins_lists_what_each_provides(triode):
    names = provided(json.loads(triode("plugins", "--json").stdout))
    assert {"cpu", "interpreter"} <= names
    assert names <= set(triode("plugins").stdout.split())


@pytest.mark.parametrize("library", ["simplify", "dataflow", "loops", "memory"])
def test_a_removed_library_vanishes_and_returns(triode, build_dir, tmp_path, library):
    for tree in ["bin", "lib"]:
        shutil.copytree(build_dir / tree, tmp_path / "copy" / tree, symlinks=True)
    env = {**os.environ, "TRIODE_CACHE_DIR": str(tmp_path / "cache")}

    def copied(*args):
        return subprocess.check_output(["copy/bin/triode", *args], env=env, text=True)

    before = json.loads(copied("plugins", "--json"))
    own = provided({"plugins": [p for p in before["plugins"] if p["name"] == library]})
    assert own

    path = Path(f"copy/lib/triode/plugins/{library}.so")
    path.rename("aside.so")
    assert provided(json.loads(copied("plugins", "--json"))) == provided(before) - own
    assert copied("run", *SMOOTH_FILE) == triode("run", *SMOOTH_FILE, "-O0").stdout

    Path("aside.so").rename(path)
    assert json.loads(copied("plugins", "--json")) == before


def test_bad_libraries_are_skipped_by_name(triode, build_dir):
    Path("extra").mkdir()
    plugin = (build_dir / "lib/triode/plugins/interpreter.so").read_bytes()
    Path("extra/truncated.so").write_bytes(plugin[: len(plugin) // 2])
    Path("extra/text.so").write_text("not a library")
    shutil.copy(build_dir / "lib/libtriode_runtime.so", "extra/foreign.so")

    listing = json.loads(triode("plugins", "--json", "--plugin-path", "extra").stdout)
    done = triode(*RUN_SCALE, TRIODE_PLUGIN_PATH="extra")
    assert "__return" in done.stdout
    for name in ["truncated.so", "text.so", "foreign.so"]:
        assert name in done.stderr
        assert any(name in problem for problem in listing["problems"])


# doctor


def test_doctor_tries_a_real_program(triode):
    rows = [
        line.split(maxsplit=2) for line in triode("doctor", "--threads", "3").stdout.splitlines()
    ]
    assert {"plugins", "cache", "compiler", "cpu", "trial", "blas"} <= {row[1] for row in rows}
    assert ["ok", "threads", "3"] in rows
    assert not list(Path("cache").iterdir())


@pytest.mark.parametrize(("compiler", "check"), [("no-such-c++", "compiler"), ("true", "trial")])
def test_doctor_fails_without_a_working_compiler(triode, compiler, check):
    assert f"FAIL  {check}" in triode("doctor", status=1, TRIODE_COMPILER=compiler).stdout


# The demonstration


def test_the_python_simulation_agrees_with_numpy(triode):
    fdtd = runpy.run_path(str(FDTD))
    names = inspect.signature(fdtd["kernel"]).parameters
    arguments = dict(zip(names, fdtd["inputs"](n=13, steps=80), strict=True))
    np.savez("in.npz", **arguments)
    triode("run", str(FDTD), "--entry", "kernel", "--input", "in.npz", "--output", "out.npz")
    arguments["__return"] = fdtd["kernel"](**arguments)
    del arguments["steps"]
    with np.load("out.npz") as out:
        for name, expected in arguments.items():
            np.testing.assert_allclose(out[name], expected, rtol=1e-10, atol=1e-12)


def test_the_demo_checks_its_python_and_draws(build_dir, tmp_path):
    picture = tmp_path / "field.png"
    report = subprocess.check_output([build_dir / "bin/triode-demo", picture], text=True)
    assert "MapFusion" in report
    assert str(picture) in report
    assert picture.read_bytes().startswith(b"\x89PNG")
