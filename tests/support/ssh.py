"""Fixtures for remote runs, against an sshd that they start on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from jobs import eventually


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    """A folder with a configuration for the hosts "there" and "stranger", whose key is unknown."""
    program = shutil.which("sshd", path="/usr/sbin:/usr/bin")
    if not program:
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
        AcceptEnv *SAN_OPTIONS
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
          SendEnv *SAN_OPTIONS
          BatchMode yes""")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)
    with subprocess.Popen(
        [program, "-D", "-e", "-f", folder / "sshd_config"], stderr=subprocess.PIPE
    ) as daemon:
        try:
            assert b"listening" in daemon.stderr.readline()
            yield folder
        finally:
            daemon.terminate()


@pytest.fixture
def remote(sshd, tmp_path):
    """The settings, with a working folder that must be empty again afterwards."""
    workdir = tmp_path / 'remote\'s "work" $HOME'
    workdir.mkdir()
    yield {
        "TRIODE_EXECCMD": f"ssh -F {sshd}/config ${{host}} ${{command}}",
        "TRIODE_WORKDIR": str(workdir),
    }
    assert eventually(lambda: not any(workdir.iterdir()))
