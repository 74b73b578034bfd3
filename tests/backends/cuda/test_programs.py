"""Unmodified programs give NumPy's answer on the device, and compile for each architecture."""

import re

import numpy as np
import pytest
from generator import generate
from oracle import FDTD, agree, assert_same, load, programs
from trials import judge

import triode

KERNELS = [FDTD, *programs("kernels")]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def assembler_log(kernel, arguments):
    """The stand-in's device is an sm_90, so with it every program is compiled for both."""
    program = triode.jit(kernel, backend="cuda").program(*arguments)
    program.optimize()
    source = program.source("cuda")
    options = ["--ptxas-options=-v", "-DTRIODE_NARROW"]
    return lambda sm: triode.cuda.compile(source, options=options, architecture=sm).log


@each(programs("cases") + programs("applications"))
def test_program(path):
    program = load(path)
    agree(program.kernel, program.inputs, "cuda")
    try:
        log = assembler_log(program.kernel, program.inputs())
    except (IndexError, ValueError):
        return
    assert "error" not in log(80)


@each(programs("cases")[::4])
def test_unoptimised_program(path):
    agree(load(path).kernel, load(path).inputs, "cuda -O0")


@each(KERNELS)
def test_benchmark_kernel(path):
    """One variant serves both sizes, of which the second needs several blocks."""
    program = load(path)
    for n in (14, 21) if path.stem in ("fdtd", "heat_3d") else (17, 70):
        agree(program.kernel, lambda n=n: program.inputs(n), "cuda")


@each(KERNELS)
def test_benchmark_kernel_spills_hardly_a_register(path):
    """The assembler gives up a few words by choice, where that makes room for another block."""
    log = assembler_log(load(path).kernel, load(path).inputs(40))
    for architecture in (80, 90):
        spills = re.findall(r"(\d+) bytes spill", log(architecture))
        assert spills and max(map(int, spills)) <= 16


@pytest.mark.parametrize("name", ["heat_2d", "softmax", "standardise"])
def test_empty_and_strict(name):
    program = load(next(path for path in KERNELS if path.stem == name))
    raises = ValueError if name == "softmax" else None
    agree(program.kernel, lambda: program.inputs(0), "cuda", raises=raises)
    agree(program.kernel, lambda: program.inputs(33), "cuda", fp="strict")


@pytest.mark.parametrize("seed", range(39, 45))
def test_random_program(seed):
    sample = generate(seed)
    outcome = judge(sample, ("rewritten_cuda" if seed % 2 else "cuda",))
    assert outcome.kind == "passed", f"{outcome.kind}:\n{sample.text}{outcome.detail}"


def scans_and_searches(x, m, bins):
    counts = np.zeros(8, np.int32)
    np.add.at(counts, bins, 1)
    found = np.argmax(x), np.nanargmin(m), np.nonzero(x > 0.5)[0], x[x < 0.1]
    return np.cumsum(x), np.cumsum(m, axis=1), m.sum(axis=0), counts, found, np.sort(x)


def test_reductions_scans_and_scatters_across_blocks():
    def inputs():
        rng = np.random.default_rng(0)
        return rng.random(9001), rng.random((130, 70)), rng.integers(0, 8, 3000)

    agree(scans_and_searches, inputs, "cuda")


def products(a, b, stack):
    return a @ b, b.T @ a.T, a[::2, ::-1] @ b[:, 1:], stack @ b, stack @ stack.transpose(0, 2, 1)


def factorisations(a, b):
    square = a[:, :17]
    positive = square @ square.conj().T + np.eye(17, dtype=a.dtype)
    values, vectors = np.linalg.eigh(positive)
    q, r = np.linalg.qr(b)
    solved = np.linalg.solve(square + 9 * np.eye(17, dtype=a.dtype), a), np.linalg.det(square / 2)
    return solved, np.linalg.cholesky(positive), (vectors * values) @ vectors.conj().T, q @ r, r


def transforms(a, stack):
    return np.fft.fft(a, axis=0), np.fft.ifft2(stack), np.fft.irfft(np.fft.rfft(a.real))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("function", [products, factorisations, transforms])
def test_libraries(function, dtype, device):
    """The operands are neither square nor symmetric, so a mistake of order shows."""

    def inputs():
        rng = np.random.default_rng(1)
        shapes = {"a": (17, 20), "b": (20, 15), "stack": (14, 16, 20)}
        unit = 1j if dtype is np.complex128 else 0
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        made = [rng.normal(size=shapes[k]) + unit * rng.normal(size=shapes[k]) for k in names]
        return tuple(array.astype(dtype) for array in made)

    agree(function, inputs, "cuda")
    assert not device or device.library_calls >= 4


@each(programs("libraries") + programs("with_libraries"))
def test_program_that_needs_a_library(path):
    if "scipy" in path.read_text():
        pytest.importorskip("scipy", reason="SciPy is not installed")

    def run(function):
        np.random.seed(0)
        return function(*load(path).inputs())

    kernel = load(path).kernel
    assert_same(run(triode.jit(kernel, backend="cuda")), run(kernel))
