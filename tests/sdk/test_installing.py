"""The .deb, and what every shipped binary must be."""

import os
import re
import shutil
import subprocess

import pytest


def run(*command, **options):
    variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        pytest.skip(f"it needs {' and '.join(missing)}")


def check_demo(folder, cwd):
    assert "speed-up" in run(folder / "triode-demo", cwd=cwd)
    assert (cwd / "fdtd.png").exists()


@pytest.fixture(scope="module")
def deb(build_dir, tmp_path_factory):
    """Unpacked, as its /usr."""
    needs("dpkg-deb", "dpkg-shlibdeps", "file")
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", build_dir / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("triode_*.deb")
    assert "libsqlite3-0" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root/usr"


@pytest.fixture(scope="module")
def binaries(deb):
    files = [path for path in deb.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def test_the_deb(deb, tmp_path):
    check_demo(deb / "bin", tmp_path)
    assert "--no-token" in run(deb / "bin/triode", "serve", "--help")


def test_completion(deb):
    def complete(*words):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _triode "$1"; echo ${COMPREPLY[*]}"""
        file = deb / "share/bash-completion/completions/triode"
        return run("bash", "-c", script, file, deb / "bin/triode", *words).split()

    assert complete("pl") == ["plugins"]
    assert complete("run", "--re") == ["--recipe", "--repetitions"]
    assert complete("plugins", "check", "--s") == ["--seed"]


def test_binaries_are_hardened(binaries):
    needs("hardening-check")
    assert len(binaries) > 20
    run("hardening-check", "--nocfprotection", "--nofortify", *binaries)
    # It takes a library for unfortified if all its calls are provably in bounds.
    (core,) = [path for path in binaries if path.name.startswith("libtriode_core.so")]
    run("hardening-check", "--nocfprotection", core)


def test_libraries_export_only_their_own(binaries):
    for path in binaries:
        if ".so" in path.name:
            names = run("nm", "--dynamic", "--defined-only", "--just-symbols", path).split()
            assert [
                name for name in names if not re.search("triode|PyInit__(native|graph)", name)
            ] == []
            assert len(names) == 1 or path.name.startswith(("lib", "_native")), path
