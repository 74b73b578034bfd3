"""What is missing is named, and a failure is an exception that leaks nothing."""

import itertools
import os
import signal
import subprocess
import sys

import gpu
import numpy as np
import pytest
from oracle import agree

import triode
from triode import cuda


def pipeline(a, b):
    c = np.linalg.solve(a @ a.T + np.eye(len(a)), b)
    for _ in range(40):
        c = 0.5 * (c + np.roll(c, 1, axis=0))
    return np.fft.fft(c).real, c.sum()


def arguments():
    rng = np.random.default_rng(0)
    return rng.random((40, 40)), rng.random((40, 16))


def held(standin):
    gpu.release_memory()
    return standin.allocations, standin.handles


def by_hand():
    stream, memory = cuda.Stream(), cuda.pinned(50)
    array = cuda.to_device(np.ones((10, 10))[:, ::2]).reshape(50)
    (array + 1).get(memory, stream)
    cuda.Event().record(stream).synchronize()
    return memory.copy()


@pytest.mark.parametrize("work", ["compiled", "by hand"])
def test_any_call_to_the_driver_may_fail(work, standin):
    compiled = triode.jit(pipeline, backend="cuda")
    run = by_hand if work == "by hand" else lambda: compiled(*arguments())[0]
    # By the second call, the graph that is kept between calls has been built.
    run()
    expected = run()
    before = held(standin)
    raised = 0
    for count in itertools.count(1):
        standin.calls_until_failure = count
        try:
            # Only the release of something may fail unreported.
            assert np.array_equal(run(), expected)
        except (cuda.CudaError, MemoryError):
            raised += 1
        unreached, standin.calls_until_failure = standin.calls_until_failure, 0
        # A graph that fails is dropped, and the next call builds it again.
        run()
        assert held(standin) == before, f"after call {count} failed"
        if unreached:
            break
    assert raised > count // 2


def test_running_out_of_memory(standin):
    compiled = triode.jit(pipeline, backend="cuda")
    compiled(*arguments())
    before = held(standin)
    standin.memory_limit = standin.allocated_bytes + 20_000
    with pytest.raises(MemoryError, match="no room for 80000 bytes|no room for 81920 bytes"):
        cuda.empty(10_000)
    with pytest.raises(MemoryError):
        compiled(*arguments())
    assert held(standin) == before


def test_idle_memory_is_given_back_before_it_runs_out(standin):
    standin.memory_limit = standin.allocated_bytes + 100_000
    for size in (70_000, 80_000, 90_000):
        assert cuda.allocate(size).size == size


def gather(x, where):
    return x[where] * 2


def test_a_check_in_a_kernel_raises_numpys_exception():
    where = np.arange(500)
    where[321] = 777
    with pytest.raises(IndexError, match="index 777 is out of bounds"):
        triode.jit(gather, backend="cuda")(np.ones(500), where)
    agree(gather, lambda: (np.arange(500.0), -np.arange(500)), "cuda")


def test_a_singular_matrix_raises_numpys_exception():
    def solve(a):
        return np.linalg.solve(a, a[0])

    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        triode.jit(solve, backend="cuda")(np.ones((40, 40)))


def in_fresh_process(code, tmp_path, **variables):
    (tmp_path / "script.py").write_text(f"import numpy as np, triode\n{code}\n")
    environment = {k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH"} | variables
    command = [sys.executable, tmp_path / "script.py"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_without_a_driver_the_rest_works(standin, tmp_path):
    done = in_fresh_process(
        "def f(x): return x + 1\n"
        "print(triode.jit(f)(np.ones(1)), triode.cuda.compile('', architecture=80).image[1:4])\n"
        "triode.jit(f, backend='cuda')(np.ones(99))",
        tmp_path,
    )
    assert done.stdout == "[2.] b'ELF'\n"
    assert "CompileError" in done.stderr and "CUDA needs" in done.stderr.splitlines()[-1]


def test_a_fault_in_a_kernel_is_an_exception(device, tmp_path):
    done = in_fresh_process(
        "module = triode.cuda.Module('__global__ void f() { __trap(); }')\n"
        "module['f'](grid=1, block=1)\n"
        "triode.cuda.synchronize()",
        tmp_path,
        LD_LIBRARY_PATH=str(gpu.STANDIN) if device else os.environ.get("LD_LIBRARY_PATH", ""),
    )
    assert done.returncode == 1 and "CudaError: cuCtxSynchronize failed" in done.stderr


@pytest.mark.parametrize("place", [cuda.to_device, np.asarray])
def test_a_signal_handler_runs_between_steps(place):
    @triode.jit(backend="cuda")
    def advance(a, b, n):
        for _ in range(n):
            a[1:-1] = np.maximum(a[2:], a[:-2]) + 1
            b += 1

    def time_out(*_):
        raise TimeoutError

    a, b = place(np.zeros(3000)), place(np.zeros(3000))
    advance(a, b, 2)
    before = signal.signal(signal.SIGALRM, time_out)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with pytest.raises(TimeoutError):
            advance(a, b, 10**15)
    finally:
        signal.signal(signal.SIGALRM, before)
    a, b = cuda.asarray(a).get(), cuda.asarray(b).get()
    assert set(a[1:-1]) == set(b) == {b[0]}
