"""`triode run --on`, against an sshd that these tests start on loopback."""

import getpass
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from jobs import Endless, eventually, processes
from oracle import assert_same


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A folder with a configuration for the hosts "there" and "stranger", whose key is unknown."""
    sshd = shutil.which("sshd", path="/usr/sbin:/usr/bin")
    if not sshd:
        pytest.skip("sshd is not installed")
    folder = tmp_path_factory.mktemp("sshd")
    for key in ("host", "user"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
        )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {folder}/host
        AuthorizedKeysFile {folder}/user.pub
        PasswordAuthentication no
        StrictModes no
        UsePAM no
        PidFile none
        Subsystem sftp internal-sftp""")
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(f"""
        Host stranger
          UserKnownHostsFile /dev/null
        Host *
          HostName 127.0.0.1
          Port {port}
          User {getpass.getuser()}
          IdentityFile {folder}/user
          UserKnownHostsFile {folder}/known
          BatchMode yes""")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with subprocess.Popen(
        [sshd, "-D", "-e", "-f", folder / "sshd_config"], stderr=subprocess.PIPE
    ) as daemon:
        assert b"listening" in daemon.stderr.readline()
        yield folder
        daemon.terminate()


@pytest.fixture
def remote(server, tmp_path):
    """The settings, with a working folder that must be empty again afterwards."""
    workdir = tmp_path / 'remote\'s "work" $HOME'
    workdir.mkdir()
    keepalive = "-o ServerAliveInterval=1 -o ServerAliveCountMax=3"
    yield {
        "TRIODE_EXECCMD": f"ssh -F {server}/config {keepalive} ${{host}} ${{command}}",
        "TRIODE_WORKDIR": str(workdir),
    }
    assert eventually(lambda: not any(workdir.iterdir()))


def test_run(remote, heat, triode_cli):
    folder, program, expected = heat
    options = ["--on", "there", "--threads", 1, "--repetitions", 2, "-o", folder / "out put.npz"]
    done = triode_cli("run", *program, *options, env=os.environ | remote)
    assert re.fullmatch(r"(done after 5\nrun \d: [\d.]+ s\n){2}", done.stdout), done.stderr
    assert_same(dict(np.load(folder / "out put.npz")), expected)
    assert len(list(folder.iterdir())) == 3


def test_ranks_and_the_other_settings(remote, server, mpi, heat, triode_cli):
    folder, program, expected = heat
    scp = f"scp -F {server}/config"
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


def test_cancelling(remote, build_dir, tmp_path):
    job = Endless(build_dir / "bin/triode", tmp_path, "--on", "there", **remote)
    job.driver.terminate()
    assert job.ending() == (143, "the job was cancelled\n") and not job.leftovers()


def test_a_dropped_connection(remote, mpi, build_dir, tmp_path):
    job = Endless(build_dir / "bin/triode", tmp_path, "--on", "there", "--ranks", "2", **remote)
    os.kill(
        next(pid for pid, words in processes(job.mark).items() if words[0] == "ssh"), signal.SIGKILL
    )
    status, errors = job.ending()
    assert status == 1 and "lost the connection to there" in errors and not job.leftovers()
