"""The driver, the exported source, the C++ API, the benchmarks and the manual."""

import os
import re
import shutil
import subprocess
import sys

import gpu
import numpy as np
import pytest
from manual import PAGES, python_of, write_files
from oracle import FDTD, PROGRAMS, assert_same, load

ROOT = PROGRAMS.parents[1]


@pytest.fixture
def run(device):
    def run(*command):
        variables = {"LD_LIBRARY_PATH": str(gpu.STANDIN)} if device else {}
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def fdtd(tmp_path):
    program = load(FDTD)
    names = program.kernel.__code__.co_varnames[:9]
    np.savez(tmp_path / "in.npz", **dict(zip(names, program.inputs(14, 3), strict=True)))
    return FDTD, "--entry", "kernel", "--input", tmp_path / "in.npz"


def test_the_driver_runs_on_the_device(run, build_dir, fdtd, tmp_path):
    run(build_dir / "bin/triode", "run", *fdtd, "--backend", "cuda", "--output", tmp_path / "o.npz")
    expected = load(FDTD).kernel(*load(FDTD).inputs(14, 3))
    assert_same(np.load(tmp_path / "o.npz")["__return"][()], expected)
    assert re.search(r"ok +cuda .*sm_\d+", run(build_dir / "bin/triode", "doctor"))


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
def test_nvcc_accepts_the_exported_source(run, build_dir, fdtd, tmp_path):
    run(build_dir / "bin/triode", "compile", *fdtd, "-o", tmp_path / "x.cu")
    assert "#include" not in re.sub(
        r"(?s)#ifndef TRIODE_RUNTIME_H\n#include.*?\n", "", (tmp_path / "x.cu").read_text()
    )
    options = ["-arch=sm_80", "-shared", "-Xcompiler", "-fPIC", "-Xlinker", "--no-undefined"]
    libraries = [f"-L{build_dir}/lib", "-ltriode_cuda", "-ltriode_runtime"]
    assert not run("nvcc", *options, tmp_path / "x.cu", *libraries, "-o", tmp_path / "x.so")


def test_the_cpp_example(run, build_dir, tmp_path):
    folders = [build_dir, ROOT / "core", ROOT / "backends/cuda/runtime"]
    options = [f"-I{folder}/include" for folder in folders]
    options += [
        f"-L{build_dir}/lib",
        f"-Wl,-rpath,{build_dir}/lib",
        "-ltriode_cuda",
        "-ltriode_core",
    ]
    run("c++", "-std=c++20", ROOT / "sdk/examples/cuda/main.cpp", *options, "-o", tmp_path / "a")
    assert run(tmp_path / "a") == "2998\n"


def test_the_benchmarks_run(run):
    script = ROOT / "tests/benchmarks/gpu_bench.py"
    report = run(sys.executable, script, "--small", "heat_2d", "column_sums")
    assert re.search(r"heat_2d +[\d.]+ +\d+%", report) and "column_sums" in report


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page.stem in ("cuda", "gpu-and-cluster")],
    ids=lambda p: p.name,
)
def test_the_manuals_python_prints_what_it_says(run, page, tmp_path):
    write_files(page, tmp_path)
    script = tmp_path / "on_gpu.py"
    if code := python_of(page):
        script.write_text(code)
    said = re.findall(r"^print\(.*\)  # (.*)", script.read_text(), re.MULTILINE)
    assert said and run(sys.executable, script).splitlines() == said
