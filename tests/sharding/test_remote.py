"""`triode run --on`, against an sshd that these tests start on loopback."""

import os
import re
import signal

import numpy as np
import pytest
from jobs import Endless, processes
from oracle import assert_same


def test_run(remote, heat, triode_cli):
    folder, program, expected = heat
    options = ["--on", "there", "--threads", 1, "--repetitions", 2, "-o", folder / "out put.npz"]
    done = triode_cli("run", *program, *options, env=os.environ | remote)
    assert re.fullmatch(r"(done after 5\nrun \d: [\d.]+ s\n){2}", done.stdout), done.stderr
    assert_same(dict(np.load(folder / "out put.npz")), expected)
    assert len(list(folder.iterdir())) == 3


def test_ranks_and_the_other_settings(remote, sshd, mpi, heat, triode_cli):
    folder, program, expected = heat
    scp = f"scp -F {sshd}/config"
    settings = {
        "TRIODE_HOST": "there",
        "TRIODE_WORKDIR": str(folder.parent),
        "TRIODE_COPYCMD_L2R": scp + " ${srcfile} ${host}:${dstfile}",
        "TRIODE_COPYCMD_R2L": scp + " ${host}:${srcfile} ${dstfile}",
        "TRIODE_MPIEXEC": "mpirun --tag-output -n ${num_procs} ${command}",
        "TRIODE_NUM_PROCS": "3",
        "TRIODE_REPETITIONS": "3",
    }
    options = ["--on", "auto", "--ranks", "auto", "-o", f"{folder}/all/"]
    done = triode_cli("run", *program, *options, env=os.environ | remote | settings)
    assert done.returncode == 0 and "<stdout>:run 3:" in done.stdout, done.stderr
    assert_same({name: np.load(folder / "all" / f"{name}.npy") for name in expected}, expected)


@pytest.mark.parametrize(
    ("host", "settings", "words"),
    [
        ("stranger", {}, "Host key verification failed"),
        ("-oProxyCommand=x", {}, "not the name of a host"),
        ("there", {"TRIODE_WORKDIR": "/absent"}, "/absent"),
        ("there", {"TRIODE_EXECCMD": "ssh ${hots}"}, "may use only"),
    ],
)
def test_a_job_that_cannot_start(host, settings, words, remote, heat, triode_cli):
    done = triode_cli("run", *heat[1], f"--on={host}", env=os.environ | remote | settings)
    assert done.returncode == 1 and words in done.stderr


def test_the_programs_exception_comes_back(remote, tmp_path, triode_cli):
    (tmp_path / "f.py").write_text("def f(x, k):\n    return x[k]\n")
    np.savez(tmp_path / "in.npz", x=np.ones(3), k=np.array([5]))
    (tmp_path / "out.npy").write_text("old")
    done = triode_cli(
        "run",
        "f.py",
        "-i",
        "in.npz",
        "--on",
        "there",
        "-o",
        "out.npy",
        cwd=tmp_path,
        env=os.environ | remote,
    )
    assert done.returncode == 1 and "f.py:2" in done.stderr and "index 5" in done.stderr
    assert (tmp_path / "out.npy").read_text() == "old"


def test_cancelling(remote, tmp_path):
    with Endless(tmp_path, "--on", "there", **remote) as job:
        job.driver.terminate()
        assert job.ending() == (143, "the job was cancelled\n") and not job.leftovers()


def test_a_dropped_connection(remote, mpi, tmp_path):
    with Endless(tmp_path, "--on", "there", "--ranks", "2", **remote) as job:
        os.kill(
            next(pid for pid, words in processes(job.mark).items() if words[0] == "ssh"),
            signal.SIGKILL,
        )
        status, errors = job.ending()
        assert status == 1 and "lost the connection to there" in errors and not job.leftovers()
