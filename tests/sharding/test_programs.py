"""Sharded programs give NumPy's answer under a real mpirun."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import gpu
import pytest
from ranks import mpirun

HERE = Path(__file__).parent
REQUIRED = ["fdtd", "relax", "conjugate_gradients", "products"]
OTHERS = ["advect", "staggered_wave", "statistics", "norms", "spectrum", "noisy_walk"]
OTHERS += ["spectral_heat", "pencils", "columns", "lattice_boltzmann", "grid_gradients"]
pytestmark = pytest.mark.usefixtures("mpi")


def check(done, names):
    assert done.returncode == 0 and done.stdout.split() == names, done.stdout + done.stderr


@pytest.mark.parametrize(("count", "mesh"), [(1, "1"), (2, "2"), (3, "3"), (4, "4"), (4, "2x2")])
def test_programs(count, mesh):
    names = REQUIRED + (OTHERS if mesh in ("3", "2x2") else [])
    check(mpirun(count, HERE / "on_ranks.py", mesh, "cpu", *names), names)


@pytest.mark.parametrize(("count", "mesh", "first"), [(3, "3", 40), (4, "2x2", 70)])
def test_random_programs(count, mesh, first):
    done = mpirun(count, HERE / "fuzz.py", mesh, "shuffled", first, first + 20)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"[1-9]\d* calls agree, and 0 programs fail", done.stdout)


@pytest.mark.parametrize(("count", "mesh", "backend"), [(3, "3", "cpu"), (4, "2x2", "shuffled")])
def test_random_stencils_in_blocks_of_steps(count, mesh, backend):
    done = mpirun(count, HERE / "fuzz_stencils.py", mesh, backend, 0, 4)
    assert done.returncode == 0 and " 0 of them" not in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("count", "mesh", "devices", "hidden"), [(3, "3", 3, 0), (2, "1x2", 1, 0), (2, "2", 2, 1)]
)
def test_several_gpus(count, mesh, devices, hidden):
    """With a device each they use NCCL, even if they see no other. Otherwise their hosts."""
    if not gpu.STANDIN.is_dir():
        pytest.skip("the stand-in for the CUDA driver has not been built")
    names = [*REQUIRED, "advect"] if devices > 2 else ["staggered_wave"]
    variables = {
        "LD_LIBRARY_PATH": str(gpu.STANDIN),
        "STANDIN_DEVICES": str(devices),
        "STANDIN_HIDES_DEVICES": str(hidden),
    }
    check(mpirun(count, HERE / "on_ranks.py", mesh, "cuda", *names, **variables), names)


def test_ranks_on_real_gpus():
    if not gpu.HAS_RUNTIME or not gpu.has_hardware():
        pytest.skip("there is no GPU")
    names = [*REQUIRED, "advect", "staggered_wave"]
    check(mpirun(3, HERE / "on_ranks.py", "3", "cuda", *names), names)


@pytest.fixture
def namespaces():
    """Two network namespaces that a pair of virtual cables joins, and nothing else."""
    names = [f"triode{os.getpid()}{side}" for side in "ab"]
    steps = [f"netns add {name}" for name in names]
    steps += [f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}"]
    for k, name in enumerate(names):
        steps += [f"-n {name} address add 10.77.0.{k + 1}/24 dev wire"]
        steps += [f"-n {name} link set {link} up" for link in ("wire", "lo")]
    if not shutil.which("ip"):
        pytest.skip("ip is not on PATH")
    try:
        for step in steps:
            if (done := subprocess.run(["ip", *step.split()], capture_output=True)).returncode:
                pytest.skip(f"network namespaces cannot be made here: {done.stderr.decode()}")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_across_two_network_namespaces(namespaces, tmp_path):
    """mpirun takes the second for another host, which the agent reaches in place of ssh."""
    agent = tmp_path / "agent"
    enter = f"ip netns exec {namespaces[1]} unshare --uts"
    agent.write_text(f'#!/bin/sh\nshift\nexec {enter} sh -c "hostname other; $*"\n')
    agent.chmod(0o755)
    options = [
        "--host",
        "10.77.0.1,10.77.0.2",
        "--mca",
        "plm_rsh_agent",
        agent,
        "--mca",
        "btl",
        "self,tcp",
    ]
    done = mpirun(
        2,
        HERE / "on_ranks.py",
        "2",
        "cpu",
        *REQUIRED,
        options=options,
        within=["ip", "netns", "exec", namespaces[0]],
    )
    check(done, REQUIRED)
