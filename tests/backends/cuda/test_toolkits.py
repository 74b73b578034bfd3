"""Toolkits, drivers and GPUs other than those that Triode was built for."""

import os
import re
import subprocess
import sys
from pathlib import Path

import gpu
import pytest
from scripts import python

SUM = """
    from triode import cuda

    print(triode.jit(lambda x: (2 * x).sum(), backend="cuda")(np.ones(500)))
    kernel = cuda.Module("namespace n { __global__ void k(float* x, int n) {} }")["n::k"]
    print(*kernel.parameters)
"""


@pytest.fixture
def doctor(standin, triode_cli):
    def report(folder=gpu.STANDIN, **variables):
        return triode_cli("doctor", env=os.environ | {"LD_LIBRARY_PATH": str(folder)} | variables)

    return report


def test_a_gpu_that_is_newer_than_the_toolkit(standin, tmp_path):
    variables = {"LD_LIBRARY_PATH": str(gpu.STANDIN), "STANDIN_MAJOR": "99"}
    assert python(SUM, tmp_path, **variables).splitlines() == ["1000.0", "float* int"]


def test_a_driver_that_is_too_old_is_told(doctor):
    assert "CUDA 12.4 or later, and this one serves 12.2" in doctor(STANDIN_DRIVER="12020").stdout


def test_a_machine_with_cuda_12(doctor, tmp_path):
    (nvrtc,) = gpu.STANDIN.glob("libnvrtc.so.*")
    (tmp_path / "libnvrtc.so.12").symlink_to(nvrtc)
    (tmp_path / "libcuda.so.1").symlink_to(gpu.STANDIN / "libcuda.so.1")
    assert re.search("ok +kernel", doctor(tmp_path, STANDIN_DRIVER="12060").stdout)


def test_the_doctor_compiles_a_kernel(doctor):
    assert re.search("ok +kernel", doctor().stdout)
    # NVRTC loads, and refuses a GPU this old.
    done = doctor(STANDIN_MAJOR="3")
    assert done.returncode == 1 and re.search("FAIL +kernel", done.stdout), done.stdout


def real_toolkit():
    cache = (gpu.STANDIN.parents[1] / "CMakeCache.txt").read_text()
    return Path(re.search("CUDA_INCLUDE_DIR:PATH=(.*)", cache)[1]).parent


def test_nvrtc_that_only_cuda_home_leads_to(standin):
    loader = re.search(rb"/lib\w*/ld-linux[\w.-]*", Path(sys.executable).read_bytes())[0].decode()
    source = "__global__ void k(float* x) { *x = sinf(*x); }"
    script = f"import triode; triode.cuda.compile('{source}', architecture=90, cache=False)"
    variables = os.environ | {"CUDA_HOME": str(real_toolkit()), "LD_LIBRARY_PATH": ""}
    command = [loader, "--inhibit-cache", sys.executable, "-c", script]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
