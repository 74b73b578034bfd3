"""`triode tune`, and the use of what it stores. No test depends on which candidate is faster."""

import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

SOURCE = """\
def kernel(x):
    return (x * x + 1.0).sum(axis=1)
"""
ARGUMENTS = ["f.py", "--input", "in.npz"]
X = np.arange(600.0).reshape(20, 30)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRIODE_DATA_DIR", str(tmp_path / "data"))
    (tmp_path / "f.py").write_text(SOURCE)
    np.savez("in.npz", x=X)
    return tmp_path


def winner_path(triode_cli, folder):
    """With a folder to look in, a run logs the file that it looks for."""
    (folder / "data/tuned").mkdir(parents=True)
    log = triode_cli("run", *ARGUMENTS, env={**os.environ, "TRIODE_LOG": "debug"}).stderr
    return folder / re.search(r"no tuned recipe at (.*)", log)[1]


def test_it_reports_each_candidate_and_saves_a_recipe_that_replays(triode_cli, folder):
    done = triode_cli("tune", *ARGUMENTS, "--budget", "2", "--save-recipe", "best")
    assert done.returncode == 0, done.stderr
    assert "auto takes" in done.stderr
    assert "changes the result" not in done.stderr
    assert f" of {len(done.stderr.splitlines()) - 1} candidates" in done.stdout
    assert ("it is kept in" in done.stdout) == any((folder / "data").glob("tuned/*.recipe"))
    triode_cli("run", *ARGUMENTS, "--recipe", "best", "-O0", "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), (X * X + 1.0).sum(axis=1))


def test_an_interrupt_ends_the_search_in_good_order(build_dir, folder):
    command = [build_dir / "bin/triode", "tune", *ARGUMENTS, "--budget", "1000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"auto takes" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        try:
            summary, _ = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 0
    assert b"candidates" in summary


def test_a_winner_serves_the_driver_and_python_at_its_size_alone(triode_cli, folder):
    winner_path(triode_cli, folder).write_text("triode recipe 2\nMapTiling(tile_sizes=7)\n")
    env = {**os.environ, "TRIODE_LOG": "info"}
    assert "applied 1 steps" in triode_cli("run", *ARGUMENTS, env=env).stderr
    script = "import f, numpy, triode; print(triode.jit(f.kernel)(numpy.ones((21, 29)))[0])"
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert (done.stdout, "using the tuned recipe" in done.stderr) == ("58.0\n", True)
    np.savez("in.npz", x=np.ones((200, 300)))
    assert "tuned" not in triode_cli("run", *ARGUMENTS, env=env).stderr.replace(str(folder), "")


def test_a_winner_that_no_longer_applies_is_passed_over(triode_cli, folder):
    winner_path(triode_cli, folder).write_text("triode recipe 2\nMapTiling at nowhere\n")
    done = triode_cli("run", *ARGUMENTS, "-o", "out.npy")
    assert "passing over the tuned recipe" in done.stderr
    assert np.array_equal(np.load("out.npy"), (X * X + 1.0).sum(axis=1))


def test_a_winner_brings_no_rounding_step_into_a_strict_program(triode_cli, folder):
    (folder / "f.py").write_text("def kernel(x):\n    return x / 49.0\n")
    winner_path(triode_cli, folder).write_text("triode recipe 2\nReciprocalDivision\n")
    done = triode_cli("run", *ARGUMENTS, "-o", "out.npy")
    assert "is not strict" in done.stderr
    assert np.array_equal(np.load("out.npy"), X / 49.0)


def test_a_program_that_raises_is_not_tuned(triode_cli, folder):
    (folder / "f.py").write_text("def kernel(x):\n    assert x[0, 0] > 0\n")
    done = triode_cli("tune", *ARGUMENTS)
    assert (done.returncode, "AssertionError" in done.stderr) == (1, True)


def test_a_program_for_a_gpu_is_not_tuned(triode_cli, folder):
    done = triode_cli("tune", *ARGUMENTS, "--backend", "cuda")
    assert (done.returncode, "cannot be tuned" in done.stderr) == (1, True)
