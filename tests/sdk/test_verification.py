"""`--verify` and `triode plugins check`, against plugins that are wrong on purpose."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

import triode

SHIFT = """\
def kernel(x):
    y = x * 2.0
    for i in range(len(x) - 1):
        x[i] = x[i + 1] + y[i]
"""


@pytest.fixture
def wrong(build_dir):
    return build_dir / "tests/wrong/wrong.so"


@pytest.fixture
def shift(tmp_path):
    (tmp_path / "shift.py").write_text(SHIFT)
    np.savez(tmp_path / "in.npz", x=np.arange(6.0))
    return [tmp_path / "shift.py", "--input", tmp_path / "in.npz"]


@pytest.mark.parametrize(
    ("name", "symptom"),
    [
        ("HastyLoopToMap", "two iterations of a map meet"),
        ("SloppyUnroll", "SloppyUnroll(factor="),
        ("BlindSwap", "of the memory of"),
        ("SharedScratch", "two iterations of a map meet"),
        ("matmul.uncleared", " instead of "),
    ],
)
def test_a_wrong_step_gets_a_small_counterexample(triode_cli, wrong, tmp_path, name, symptom):
    done = triode_cli("plugins", "check", wrong, "--only", name)
    assert done.returncode == 1, done.stderr
    assert re.match(rf"# {name} +WRONG\n\nprogram ", done.stdout)
    example = done.stdout
    assert symptom in example
    assert sum(not line.startswith("#") for line in example.splitlines()) <= 13

    (tmp_path / "example.tir").write_text(example)
    step = re.search(r"# The step\n#   (.*)", example)[1]
    again = ["opt", tmp_path / "example.tir", "--plugin-path", wrong.parent, "--apply", step]
    assert triode_cli(*again).returncode == 0
    assert f"step 1, {step}, changes the result" in triode_cli(*again, "--verify").stderr


def test_a_step_that_never_matches_is_untested(triode_cli, wrong):
    done = triode_cli("plugins", "check", wrong, "--only", "Choosy", "--count", 0)
    assert re.search("Choosy +untested: it never matched", done.stdout)
    assert done.returncode == 1 and "nothing was tested" in done.stderr


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("halves", "instead of"),
        ("steep", "its derivative by operand 0"),
        ("forgetful", "do not lead to the program"),
        ("lossy", "instead of"),
        ("idle", "cannot"),
    ],
)
def test_other_kinds_of_extension_are_convicted(triode_cli, wrong, name, cause):
    done = triode_cli("plugins", "check", wrong, "--only", name, "--count", 2)
    assert done.returncode == 1 and re.search(rf"{name} \(.*\) +WRONG", done.stdout), done.stderr
    assert cause in done.stdout


@pytest.mark.parametrize("library", ["auto", "cpu", "dot", "dtypes", "local", "sdfg"])
def test_the_other_built_in_extensions_pass(triode_cli, library):
    done = triode_cli("plugins", "check", library, "--count", 1)
    assert done.returncode == 0 and "trials" in done.stdout, done.stdout + done.stderr


def test_a_crash_shows_the_program(triode_cli, wrong, tmp_path):
    (tmp_path / "rare.tir").write_text(
        "program p(x: f64[3]) { map (i in 0:3) rare { x[i] = 1.0 } }"
    )
    done = triode_cli(
        "plugins", "check", wrong, "--only=Choosy", "--program", tmp_path / "rare.tir"
    )
    assert done.returncode == 1
    assert "a crash while Choosy was at work" in done.stderr
    assert "map (i in 0:3) rare" in done.stderr


@pytest.mark.parametrize("library", ["fft", "linalg", "numpy", "sorting"])
def test_the_built_in_expansions_pass(triode_cli, library):
    done = triode_cli("plugins", "check", library, "--count", 0)
    assert done.returncode == 0, done.stdout
    assert re.search(r"\w\.\w+ +passed", done.stdout)


def test_check_says_what_is_wrong_with_its_operand(triode_cli, tmp_path):
    (tmp_path / "junk.so").write_text("junk")
    assert "cannot check" in triode_cli("plugins", "check", tmp_path / "junk.so").stderr
    assert "did you mean 'loops'" in triode_cli("plugins", "check", "lops").stderr
    (tmp_path / "empty.py").touch()
    assert "nothing to check" in triode_cli("plugins", "check", tmp_path / "empty.py").stderr


@pytest.mark.parametrize("command", [["run"], ["opt", "--auto"], ["compile", "-o", "out.tir"]])
def test_verify_names_the_step_of_auto_that_is_wrong(triode_cli, wrong, shift, tmp_path, command):
    right = triode_cli(*command, *shift, "--verify", cwd=tmp_path)
    assert right.returncode == 0
    assert "verified" in right.stderr
    done = triode_cli(*command, *shift, "--verify", "--plugin-path", wrong.parent, cwd=tmp_path)
    assert done.returncode == 1
    assert re.search(r"shift.py:3:\d+: error: step \d+, HastyLoopToMap at for_i", done.stderr)


def test_verify_uses_the_users_inputs_even_if_the_cache_has_the_program(
    triode_cli, wrong, tmp_path
):
    (tmp_path / "fill.py").write_text(
        "def f(x):\n    for i in range(len(x)):\n        x[i] = 5.0\n"
    )
    (tmp_path / "steps").write_text("SloppyUnroll(factor=4)\n")

    def run(size, *more):
        np.savez(tmp_path / "in.npz", x=np.zeros(size))
        options = ["--recipe=steps", "-O0", "--backend=interpreter", "--plugin-path", wrong.parent]
        return triode_cli("run", "fill.py", "-i", "in.npz", *options, *more, cwd=tmp_path)

    assert run(7).returncode == 0
    assert run(6, "--verify").returncode == 0
    assert "x[6] is 0.0 instead of 5.0" in run(7, "--verify").stderr


def test_verify_in_python(wrong, tmp_path):
    (tmp_path / "script.py").write_text(
        SHIFT
        + """
import numpy as np, pytest, triode
x = np.arange(6.0)
with pytest.raises(triode.CompileError, match="HastyLoopToMap at .* changes the result"):
    triode.jit(kernel, verify=True)(x)
program = triode.jit(kernel).program(x)
for attempt in [lambda: program.optimize(verify=True),
                lambda: program.apply("HastyLoopToMap", verify=True),
                lambda: program.replay(["HastyLoopToMap"], verify=True)]:
    with pytest.raises(triode.CompileError, match="changes the result"):
        attempt()
assert program.recipe == [] and (x == np.arange(6.0)).all()
"""
    )
    env = {**os.environ, "TRIODE_PLUGIN_PATH": str(wrong.parent)}
    subprocess.run([sys.executable, tmp_path / "script.py"], env=env, check=True)


def test_a_verified_call_runs_once():
    @triode.jit(verify=True, backend="interpreter")
    def centre(x, y):
        x -= y.mean()
        return x.sum()

    x = np.linspace(0.1, 0.9, 9)
    assert centre(x, x[::-1]) == pytest.approx(0, abs=1e-12)
    np.testing.assert_allclose(x, np.linspace(-0.4, 0.4, 9), atol=1e-12)
