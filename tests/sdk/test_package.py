"""The installed package and the examples, as a stranger meets them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "sdk/examples"


def run(*command, cwd=None, **variables):
    env = {**os.environ, "CMAKE_GENERATOR": "Ninja", **{k: str(v) for k, v in variables.items()}}
    done = subprocess.run([*map(str, command)], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def needed(binary):
    """Where the loader finds each of Triode's libraries."""
    rows = [row.strip().split(" => ") for row in run("ldd", binary).splitlines()]
    return {row[0]: Path(row[1].rpartition(" (")[0]) for row in rows if "libtriode" in row[0]}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, build_dir):
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", build_dir, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved here")


@pytest.fixture(scope="module")
def examples(prefix):
    source = shutil.copytree(EXAMPLES, prefix.parent / "the examples")
    build = source / "build"
    flags = [f"-DCMAKE_{name}_FLAGS=-Wall -Wextra -Wpedantic -Werror" for name in ["C", "CXX"]]
    run("cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", *flags)
    run("cmake", "--build", build)
    return build


@pytest.fixture(scope="module")
def python(prefix, examples, tmp_path_factory):
    """Runs a script with the installed module and the examples' plugins."""

    def run_script(text):
        script = tmp_path_factory.mktemp("script") / "script.py"
        script.write_text("import numpy as np\nimport triode\n" + text)
        modules = [
            examples.parent / name for name in ("bits", "bit_length", "bit_set", "activations")
        ]
        path = ":".join(map(str, [prefix / "python", *modules]))
        return run(sys.executable, script, PYTHONPATH=path, TRIODE_PLUGIN_PATH=examples / "plugins")

    return run_script


def test_the_moved_tree_needs_nothing_from_where_it_was_built(prefix, build_dir):
    for binary in [prefix / "bin/triode", *prefix.rglob("*.so")]:
        assert all(path.resolve().is_relative_to(prefix) for path in needed(binary).values())
    for file in (prefix / "lib/cmake/Triode").iterdir():
        assert str(build_dir) not in file.read_text()
        assert str(EXAMPLES.parent) not in file.read_text()
    listing = json.loads(run(prefix / "bin/triode", "plugins", "--json"))
    built = {path.name for path in (build_dir / "lib/triode/plugins").glob("*.so")}
    assert {Path(plugin["path"]).name for plugin in listing["plugins"]} == built
    assert all(Path(plugin["path"]).is_relative_to(prefix) for plugin in listing["plugins"])


def test_the_transformation_is_short_and_every_plugin_passes_its_tests(examples):
    assert len((EXAMPLES / "reciprocal/plugin.cpp").read_text().splitlines()) < 50
    report = run("ctest", "--test-dir", examples, "--verbose")
    assert "0 tests failed out of 14" in report
    # Only Python can pass those rules an array of strings, as the test of the element type does.
    assert re.findall(r"# (.*?) +untested", report) == ["byte_strings (functions)"]
    assert re.search(r"Reciprocal +passed \d+ rewrites", report)


def test_the_transformation_serves_python(python, prefix):
    report = python("""
def quarter(x):
    return x / 4 + x / 3

x = np.linspace(0, 1, 9)
program = triode.jit(quarter, fp="strict").program(x)
assert any(m.name == "Reciprocal" and not m.refusal for m in program.matches())
assert any(step.startswith("Reciprocal") for step in program.optimize())
assert np.array_equal(program(x), quarter(x))
print(triode.__file__, program)
""")
    assert str(prefix) in report
    assert "* 0.25" in report and "/ 3.0" in report


def test_the_library_node_has_a_function_and_two_expansions(python, prefix, examples, tmp_path):
    python("""
from bits import count
from example import hamming_distance

a, b = np.random.default_rng(1).integers(2**64, size=(2, 50), dtype=np.uint64)
for backend in ["cpu", "interpreter"]:
    fast = triode.jit(hamming_distance, backend=backend)
    assert fast(a, b) == hamming_distance(a, b) > 0
    assert fast(a[:0], b[:0]) == 0
assert triode.jit(lambda x: count(x[::-3]))(a) == count(a[::-3])
program = fast.program(a, b)
assert "popcountll" in program.source("cpu")
assert "reduce open (bit in 0:64)" in program.source("interpreter")
""")
    np.savez(tmp_path / "in.npz", a=np.uint64([7, 1]), b=np.uint64([0, 2]))
    arguments = [examples.parent / "bits/example.py", "-i", "in.npz", "-o", "out.npy"]
    arguments += ["--entry", "hamming_distance", "--plugin-path", examples / "plugins"]
    run(prefix / "bin/triode", "run", *arguments, cwd=tmp_path)
    assert np.load(tmp_path / "out.npy") == 5


def test_the_backend_is_short_and_gets_blas_lapack_and_print(python):
    assert len((EXAMPLES / "serial/plugin.cpp").read_text().splitlines()) < 150
    printed = python("""
def step(a, u):
    u[1:-1] = 0.5 * (u[:-2] + u[2:])
    print("sum", u.sum())
    return np.linalg.solve(a @ a.T + np.eye(len(a)), np.sort(u, axis=0))

a, ours = np.random.default_rng(1).random((2, 40, 40))
theirs, fast = ours.copy(), triode.jit(step, backend="serial")
assert np.allclose(fast(a, ours), step(a, theirs)) and np.array_equal(ours, theirs)
source = fast.program(a, ours).source("serial")
assert all(f'"triode_{name}"' in source for name in ("gemm", "solve", "sort", "print"))
assert "// A map in order" in source
""")
    ours, theirs = printed.splitlines()
    assert ours == theirs and ours.startswith("sum ")


def test_the_scalar_function_is_short_fuses_and_is_stored_by_name(python, triode_cli, tmp_path):
    assert sum(len(f.read_text().splitlines()) for f in (EXAMPLES / "bit_length").glob("*.*")) < 100
    script = f"""
from words import bit_length

def digits(a):
    return (bit_length(a ^ (a >> 3)) + 1).sum(axis=0)

a = np.random.default_rng(1).integers(2**64, size=(64, 50), dtype=np.uint64)
a >>= np.arange(64, dtype=np.uint64)[:, None]
for backend in ["cpu", "interpreter", "serial"]:
    assert np.array_equal(triode.jit(digits, backend=backend)(a), digits(a))
program = triode.jit(digits).program(a)
program.optimize()
assert "temp t: i64[a_n0, a_n1]" not in str(program) and '"bit_length"(' in str(program)
assert "__clzll" in program.source("cuda")
program.save("{tmp_path}/digits.tir")
assert np.array_equal(triode.load("{tmp_path}/digits.tir")(a=a), digits(a))
"""
    # The second process finds the programs in the cache.
    python(script), python(script)
    without_plugin = triode_cli("opt", tmp_path / "digits.tir")
    assert "no plugin provides the scalar function 'bit_length'" in without_plugin.stderr


def test_a_plugin_brings_the_rules_for_its_derivatives(python):
    python("""
from activations import normalised, squareplus

def loss(x):
    for _ in range(3):
        x = normalised(squareplus(5 * x)) * np.arange(len(x))
    return x @ x

x, v = np.random.default_rng(1).normal(size=(2, 9))
slope = (loss(x + 1e-6 * v) - loss(x - 1e-6 * v)) / 2e-6
gradient = triode.grad(loss)
assert np.isclose(gradient(x) @ v, slope) and np.isclose(triode.jvp(loss, (x,), (v,))[1], slope)
bend = (gradient(x + 1e-6 * v) - gradient(x - 1e-6 * v)) / 2e-6
assert np.allclose(triode.jvp(gradient, (x,), (v,))[1], bend)
""")


def test_the_value_type_is_short_and_is_taken_made_and_returned(python):
    assert sum(len(f.read_text().splitlines()) for f in (EXAMPLES / "bit_set").glob("*.*")) < 100
    python("""
from bitsets import BitSet

class Complement(BitSet):
    def __contains__(self, k):
        return not super().__contains__(k)

def common(a, rows):
    both = a & a
    for row in rows:
        both = both & BitSet(row)
    return both, both.size, a.size, [k in a for k in (0, 70, 999)], isinstance(both, BitSet)

words = np.random.default_rng(1).integers(2**64, size=(3, 20, 5), dtype=np.uint64)
rows = np.bitwise_or.reduce(words)
for kind in (BitSet, Complement):
    for count in (2, 20):
        ours, theirs = (f(kind(rows[0]), rows[:count]) for f in (triode.jit(common), common))
        assert type(ours[0]) is BitSet and np.array_equal(ours[0].words, theirs[0].words)
        assert ours[1:] == theirs[1:], (ours, theirs)
""")


def test_the_element_type_is_short_and_refuses_what_it_has_no_rule_for(python):
    assert len((EXAMPLES / "byte_strings/plugin.cpp").read_text().splitlines()) < 100
    python("""
import copy

def blank_repeats(words, blank):
    previous = words[0]
    for k in range(1, len(words)):
        current = words[k]
        if current == previous:
            words[k] = blank[0]
        previous = current
    return words, words[::2], previous, words == previous, np.count_nonzero(words)

fast = triode.jit(blank_repeats)
for dtype in ("S3", "S8", "S3"):
    ours = np.array([b"ab", b"abc", b"abc", b"", b"x"] * 16, dtype)[::-1]
    theirs, blank = ours.copy(), np.zeros(1, dtype)
    got, wanted = fast(ours, blank), blank_repeats(theirs, blank)
    assert got[0] is ours and ours.tobytes() == theirs.tobytes()
    for a, b in zip(got, wanted):
        assert (type(a), a.dtype.str, a.tobytes()) == (type(b), b.dtype.str, b.tobytes()), (a, b)

def truth(a): return 1 if a else 0
def less(a): return a < a
def is_array(a): return isinstance(a, np.ndarray)
def text(a): return f"{a}"
def shape(a): return a.shape
def ordered(a): return np.sort(a)
def stacked(a): return np.stack([a, a])
def copied(a): return copy.copy(a)
def scaled(a): return np.arange(80) * a
def in_place(a): a += a
def reshaped(a): a.shape = (2, 40)
def other_width(a): return a == WIDE

WIDE = np.zeros(80, "S9")
for function in (truth, less, is_array, text, shape, ordered, stacked, copied, scaled, in_place,
                 reshaped, other_width):
    try:
        triode.jit(function)(ours)
        raise AssertionError(function.__name__)
    except triode.CompileError as error:
        assert "bytes_" in str(error), error
""")


CHECKSUM = """
import zlib

def checksum(data):
    return zlib.adler32(data + data[::-1])
"""


def test_the_routine_is_short_and_serves_every_backend_that_calls_routines(python):
    assert sum(len(f.read_text().splitlines()) for f in (EXAMPLES / "checksum").iterdir()) < 100
    script = f"""{CHECKSUM}
data = np.random.default_rng(1).integers(256, size=9000, dtype=np.uint8)
for backend in ["cpu", "interpreter", "serial"]:
    assert triode.jit(checksum, backend=backend)(data) == checksum(data)
"""
    # The second process finds the programs in the cache.
    python(script), python(script)


def test_an_exported_program_links_the_routine_and_not_its_plugin(prefix, examples, tmp_path):
    (tmp_path / "sum.py").write_text(CHECKSUM)
    np.savez(tmp_path / "in.npz", data=np.arange(99, dtype=np.uint8))
    command = [prefix / "bin/triode", "compile", "sum.py", "-i", "in.npz", "-o", "libsum.so"]
    run(*command, "--plugin-path", examples / "plugins", cwd=tmp_path)
    libraries = run("ldd", tmp_path / "libsum.so")
    assert f"=> {tmp_path}/triode-runtime/libchecksum_routines.so.0" in libraries
    assert "libtriode_core" not in libraries


def test_an_application_builds_optimises_and_runs_a_graph(examples):
    report = run(examples / "graph/graph")
    assert "LoopToMap" in report
    assert "temp step: f64[" not in report
    assert report.endswith("roughness = 30\n")


def test_an_application_links_a_compiled_program(examples):
    assert list(needed(examples / "exported/exported")) == ["libtriode_runtime.so.3"]
    assert run(examples / "exported/exported", PATH="").splitlines() == [
        "2 3 4 3 peak 4",
        "ValueError: zero-size array to reduction operation maximum which has no identity",
        "ValueError: the signal has a gap",
    ]


# `triode plugins new`


def test_a_new_plugin_works_by_the_commands_that_are_printed(triode_cli, build_dir, tmp_path):
    """Against the build tree; the installed one builds the same files among the examples."""
    folder = tmp_path / "it's a $new-pass"
    printed = triode_cli("plugins", "new", folder).stdout
    commands = [line.strip() for line in printed.splitlines() if line.startswith("  ")]
    assert shlex.split(commands[0]) == ["cd", str(folder)]
    report = run("sh", "-ec", "\n".join(commands))
    assert "100% tests passed" in report
    assert report.count("ItSANewPass at ") == 2
    assert "* 0.25" in report
    assert "ItSANewPass" in triode_cli("plugins", "--plugin-path", folder / "build").stdout


def test_there_is_a_project_for_every_kind(triode_cli, tmp_path):
    """Each is an example under another name, and those are built and checked above."""
    listed = triode_cli("plugins", "new", "x", "--kind", "?").stderr
    kinds = re.search("one of (.*), not", listed)[1].split(", ")
    assert len(kinds) == 18 and all(
        kind in triode_cli("help", "plugins", "new").stdout for kind in kinds
    )
    for kind in kinds:
        assert (
            triode_cli("plugins", "new", tmp_path / kind / "mine", "--kind", kind).returncode == 0
        )
        assert 'mine = "mine' in (tmp_path / kind / "mine/pyproject.toml").read_text()
        if kind != "python":
            build = (tmp_path / kind / "mine/CMakeLists.txt").read_text()
            assert set(re.findall(r"(?:triode_\w+\(|TARGET_FILE:|project\()(\w+)", build)) == {
                "mine"
            }
            files = re.findall(r"[\w.]+\.(?:cpp|py|tir|poly)", build)
            assert all((tmp_path / kind / "mine" / name).exists() for name in files)


def test_a_new_plugin_in_python_works_by_the_commands_that_are_printed(triode_cli, tmp_path):
    printed = triode_cli("plugins", "new", tmp_path / "strips", "--kind", "python").stdout
    report = run("sh", "-ec", "\n".join(re.findall(r"(?m)^  (.*)", printed)))
    assert re.search(r"Strips +passed", report) and "Strips at for_i" in report


@pytest.mark.parametrize(
    ("folder", "plugin", "transformation"),
    [
        ("a/b/loop-peeler/", "loop_peeler", "LoopPeeler"),
        ("2d.tiling", "my_2d_tiling", "My2dTiling"),
        ("数学", "my_plugin", "MyPlugin"),
        ("test", "test_plugin", "TestPlugin"),
        ("dataflow", "dataflow_plugin", "DataflowPlugin"),
        ("map_fusion", "map_fusion_plugin", "MapFusionPlugin"),
        ("my reciprocal/.", "my_reciprocal", "MyReciprocal"),
    ],
)
def test_a_new_plugin_is_named_after_its_folder(
    triode_cli, tmp_path, folder, plugin, transformation
):
    assert triode_cli("plugins", "new", folder, cwd=tmp_path).returncode == 0
    assert f"triode_add_plugin({plugin} " in (tmp_path / folder / "CMakeLists.txt").read_text()
    assert f'name = "{transformation}"' in (tmp_path / folder / "plugin.cpp").read_text()


@pytest.mark.parametrize(
    ("folder", "cause"),
    [(".", "test.cpp' exists"), ("test.cpp", "cannot create"), ("a;b", "CMake cannot build")],
)
def test_a_new_plugin_overwrites_nothing(triode_cli, tmp_path, folder, cause):
    (tmp_path / "test.cpp").write_text("mine")
    done = triode_cli("plugins", "new", folder, cwd=tmp_path)
    assert done.returncode == 1 and cause in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"test.cpp": "mine"}


PASS_IN_A_NEW_PHASE = """
#include <triode/plugin.hpp>
using namespace triode;

struct Announce : Pass {
  static constexpr auto name = "Announce";
  static constexpr auto help = "Starts a program with a check of its size";
  static constexpr Phase phase{"announce", Phase::distribute, Phase::schedule};

  static Verdict check(const Match&) { return legal; }
  static bool advise(const Match& m) { return !m.first->as<Check>(); }
  static void apply(const Match& m, Rewriter& rw) {
    const Symbol size = std::get<Symbol>(m.program().parameters.front());
    const Check small{Expr::condition(Sym(size) < 1000), "ValueError", "announced"};
    rw.replace(m.first, {Op(small, m.first->span()), *m.first});
  }
};
TRIODE_PLUGIN(Announce)
"""


def test_auto_runs_a_strangers_pass_in_the_phase_that_it_adds(prefix, tmp_path):
    (tmp_path / "plugin.cpp").write_text(PASS_IN_A_NEW_PHASE)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(announce CXX)\n"
        "find_package(Triode REQUIRED)\ntriode_add_plugin(announce plugin.cpp)\n"
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    (tmp_path / "f.tir").write_text("""program f(N: index, x: f64[N], y: f64[N]) {
      loop (i in 0:N) { if x[i] > 0.0 { y[i] = x[i] } }
    }""")
    options = ["--plugin-path", "build", "--save-recipe", "f.recipe", "-o", "g.tir"]
    run(prefix / "bin/triode", "opt", "f.tir", "--auto", *options, cwd=tmp_path)
    assert '"announced"' in (tmp_path / "g.tir").read_text()
    steps = re.findall(r"^\w+", (tmp_path / "f.recipe").read_text(), re.M)
    assert steps.index("LoopToMap") < steps.index("Announce") < steps.index("IfConversion")
