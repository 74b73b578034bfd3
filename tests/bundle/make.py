"""Packs a built Triode with its libraries, its CUDA tests and pytest, for a machine with a GPU."""

import argparse
import importlib.util
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
SOURCES = [
    "docs/cuda.md",
    "docs/gpu-and-cluster.md",
    "docs/sharding.md",
    "pyproject.toml",
    "sdk/examples/cuda",
    "sdk/examples/fdtd/fdtd.py",
    "sdk/python/native",
    "tests/backends/cuda",
    "tests/benchmarks",
    "tests/conftest.py",
    "tests/programs",
    "tests/sharding",
    "tests/support",
]
PYTEST = ["pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"]
XDIST = ["xdist", "execnet"]
# Every machine has these, and they must match its loader and its compiler.
SYSTEM = re.compile(r"lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux")


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(source, target)


def add_libraries(tree):
    binaries = [tree / "bin/triode", *(p for p in tree.rglob("*.so*") if not p.is_symlink())]
    # The runtime opens this one itself.
    opened = re.findall(r"(libopenblas\.so\.0) .*=> (.*)", output("/sbin/ldconfig", "-p"))[:1]
    needed = dict(opened)
    # Ranks use the other machine's own Open MPI.
    for binary in [*(path for path in binaries if path.name != "mpi.so"), *needed.values()]:
        needed.update(re.findall(r"(\S+) => (/.*) \(0x", output("ldd", binary)))
    for name, path in needed.items():
        if not SYSTEM.match(name) and not (tree / "lib" / name).exists():
            copy(Path(path), tree / "lib" / name)
            output("patchelf", "--set-rpath", "$ORIGIN", tree / "lib" / name)
    output("strip", "--strip-unneeded", *binaries)


def assemble(tree):
    output("cmake", "--install", BUILD, "--prefix", tree)
    add_libraries(tree)
    for source in SOURCES:
        copy(ROOT / source, tree / source)
    for name in PYTEST + XDIST:
        origin = Path(importlib.util.find_spec(name).origin)
        origin = origin.parent if origin.name == "__init__.py" else origin
        copy(origin, tree / "pytest" / origin.name)
    # So that the bundle can be tried before it travels. A real driver takes precedence.
    copy(BUILD / "tests/standin", tree / "tests/standin")
    copy(Path(__file__).with_name("run"), tree / "run")


def main():
    parser = argparse.ArgumentParser(prog="./run bundle", description=__doc__)
    parser.add_argument("archive", nargs="?", type=Path, default=BUILD / "triode-gpu.tar.gz")
    archive = parser.parse_args().archive
    if not (BUILD / "tests/standin").is_dir():
        sys.exit("a bundle needs the CUDA Toolkit, which was not found when Triode was built")
    with tempfile.TemporaryDirectory() as folder:
        assemble(Path(folder))
        with tarfile.open(archive, "w:gz", compresslevel=6) as packed:
            packed.add(folder, "triode-gpu")
    print(f"{archive}: {archive.stat().st_size / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
