"""Builds a wheel with CMake. It needs only NumPy, so `--no-build-isolation` works without an index.

The wheel holds the package, with the rest of an installed tree in its folder `_tree`.
`-C build-dir=DIR` builds there, and keeps what it builds.
"""

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
VERSION = re.findall(r"project\(Triode VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
NAME = f"triode-{VERSION}"
INTERPRETER = f"cp{sysconfig.get_config_var('py_version_nodot')}"
TAG = f"{INTERPRETER}-{INTERPRETER}{sys.abiflags}-{re.sub('[-.]', '_', sysconfig.get_platform())}"

METADATA = f"""Metadata-Version: 2.1
Name: triode
Version: {VERSION}
Summary: A data-centric compiler for NumPy
License: BSD-3-Clause
Requires-Python: >=3.11
Requires-Dist: numpy>=2
"""


def install(tree: Path, build: Path) -> None:
    if not (build / "CMakeCache.txt").exists():
        generator = ["-G", "Ninja"] if shutil.which("ninja") else []
        python = f"-DPython3_EXECUTABLE={sys.executable}"
        subprocess.run(["cmake", "-S", ROOT, "-B", build, python, *generator], check=True)
    subprocess.run(["cmake", "--build", build, "--parallel", str(os.cpu_count())], check=True)
    subprocess.run(["cmake", "--install", build, "--prefix", tree, "--strip"], check=True)
    if not (tree / f"python/triode/_native{sysconfig.get_config_var('EXT_SUFFIX')}").exists():
        raise RuntimeError(f"{build} is not configured for this Python")


def assemble(folder: Path, build: Path) -> None:
    tree = folder / "tree"
    install(tree, build)
    (tree / "python/triode").rename(folder / "triode")
    tree.rename(folder / "triode/_tree")
    scripts = folder / f"{NAME}.data/scripts"
    scripts.mkdir(parents=True)
    for name in ("triode", "triode-demo"):
        (scripts / name).write_text(
            "#!python\n" + Path(__file__).with_name("launch.py").read_text()
        )
        (scripts / name).chmod(0o755)
    info = folder / f"{NAME}.dist-info"
    info.mkdir()
    shutil.copy(ROOT / "LICENSE", info)
    (info / "METADATA").write_text(METADATA)
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: triode\nRoot-Is-Purelib: false\nTag: {TAG}\n"
    )


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    name = f"{NAME}-{TAG}.whl"
    record = f"{NAME}.dist-info/RECORD"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "wheel")
        assemble(folder, Path((config_settings or {}).get("build-dir", f"{scratch}/build")))
        rows = [f"{record},,"]
        with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
            for path in sorted(filter(Path.is_file, folder.rglob("*"))):
                digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest())
                wheel.write(path, inside := path.relative_to(folder))
                rows.append(f"{inside},sha256={digest.decode().rstrip('=')},{path.stat().st_size}")
            wheel.writestr(record, "\n".join(rows) + "\n")
    return name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    """Of the last commit."""
    archive = Path(sdist_directory, f"{NAME}.tar.gz").absolute()
    options = [f"--prefix={NAME}/", f"--add-virtual-file={NAME}/PKG-INFO:{METADATA}"]
    subprocess.run(["git", "-C", ROOT, "archive", *options, "-o", archive, "HEAD"], check=True)
    return archive.name
