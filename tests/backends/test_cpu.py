"""What only generated code can get wrong: primitives, threads, storage and names."""

import itertools
import os
import re
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest
from arithmetic import DTYPES, check_primitives
from oracle import MODES, agree

import triode


@pytest.mark.parametrize("mode", ["interpreter", "cpu"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_primitives_agree_with_numpy_on_awkward_values(dtype, mode):
    check_primitives(dtype, **MODES[mode])


def complex_arithmetic(z, w):
    return z * w - z, z / w, z**3, z**w, abs(z), np.exp(z), np.sqrt(z), z == w, z.conj(), z.sum()


@pytest.mark.parametrize("mode", ["interpreter", "cpu"])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_arithmetic(dtype, mode):
    parts = np.random.default_rng(0).uniform(-2, 2, (2, 2, 70))
    agree(complex_arithmetic, lambda: tuple((parts[0] + 1j * parts[1]).astype(dtype)), mode)


THREADS_SCRIPT = """
import hashlib, numpy as np, triode

@triode.jit
def f(x, A):
    return np.sum(np.sin(x)), np.exp(x), A.sum(axis=0), A.sum(axis=1), A.sum()

rng = np.random.default_rng(0)
results = f(rng.random(300007), rng.random((701, 1303)))
print(hashlib.sha256(b"".join(r.tobytes() for r in results)).hexdigest())
"""


def test_results_do_not_depend_on_the_number_of_threads(tmp_path):
    script = tmp_path / "threads.py"
    script.write_text(THREADS_SCRIPT)
    digests = {
        subprocess.check_output([sys.executable, script], env=os.environ | {"TRIODE_THREADS": n})
        for n in ("1", "2", "5")
    }
    assert len(digests) == 1


def test_a_long_single_precision_sum_keeps_its_accuracy():
    agree(lambda x: x.sum(), lambda: (np.full(20_000_000, 0.1, np.float32),))


def test_an_error_on_any_thread_is_raised_with_its_line():
    def gather(x, where):
        return x[where]

    where = np.zeros(500_000, np.int64)
    where[-3] = 10
    with pytest.raises(IndexError, match="index 10 is out of bounds") as raised:
        triode.jit(gather)(np.ones(10), where)
    assert traceback.extract_tb(raised.tb)[-1].line == "return x[where]"


def test_a_returned_array_is_never_reused_as_scratch():
    @triode.jit
    def smooth(x):
        y = np.exp(x)
        y[1:] += y[:-1]
        return y

    first = smooth(np.zeros(100_000))
    smooth(np.ones(100_000))
    assert np.all(first[1:] == 2)


def test_an_impossible_allocation_is_a_memory_error():
    with pytest.raises(MemoryError):
        triode.jit(lambda n: np.zeros((n, n, n)))(2**40)


def test_names_of_the_prelude_are_ordinary_variables():
    def parallel(call, exp, f64, λ, _Pragma):
        result = call * exp + f64
        for lane in range(λ):
            result[lane] += np.sum(np.exp(result * 0.01)) * _Pragma
        return result

    agree(parallel, lambda: (np.arange(40.0), np.ones(40), 2.0, 3, 0.5))


def test_names_of_the_vector_forms_are_ordinary_variables():
    def forms(any_pow, narrow_mod, narrow_floor_div):
        return any_pow**any_pow, narrow_mod % narrow_floor_div, narrow_mod // narrow_floor_div

    counts = np.arange(1, 99, dtype=np.int32)
    agree(forms, lambda: (counts / 50, counts.copy(), counts[::-1].copy()))


def test_maps_are_threaded_and_vectorised():
    program = triode.jit(lambda x: np.exp(x) + 1).program(np.ones(9))
    program.optimize()
    generated = program.source().split("namespace triode::kernel::program")[1]
    assert "parallel(" in generated
    assert "#pragma omp simd" in generated


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="it needs AVX2")
def test_a_loop_that_may_pause_is_still_vectorised(tmp_path):
    @triode.jit
    def softmax(x):
        e = np.exp(x - x.max(axis=-1, keepdims=True))
        return e / e.sum(axis=-1, keepdims=True)

    program = softmax.program(np.ones((100, 100), np.float32))
    program.optimize()
    assert "if (safepoint(call)) return;" in program.source()
    program.save(tmp_path / "softmax.so")
    code = subprocess.check_output(["objdump", "-d", tmp_path / "softmax.so"], text=True)
    assert re.search(r"call.*Sleef_finz_expf(8|16)_", code)


def products(A, B):
    C = A[:, : B.shape[0]]
    return C @ B, B.T @ C.T, A @ A.T, A.T @ A, C[::2, ::-1] @ B[:, ::3], A[1:] @ A[:-1].T


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128", "int32"])
@pytest.mark.parametrize("shape", [(3, 2, 4), (9, 33, 2), (201, 131, 77)])
def test_matrix_products_in_every_layout(shape, dtype):
    m, k, n = shape
    rng = np.random.default_rng(0)
    A, B = rng.integers(-4, 5, (m, k + 2)).astype(dtype), rng.integers(-4, 5, (k, n)).astype(dtype)
    agree(products, lambda: (A * (1 + 2j) if dtype == "complex128" else A, np.asfortranarray(B)))


def in_both_orders(A, B):
    AF, BF = np.asfortranarray(A), np.asfortranarray(B)
    return A @ B, AF @ B, A @ BF, AF @ BF, B.T @ A.T, BF.T @ AF.T, A[::-1] @ B[:, ::-1]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(13, 70, 6011), (16, 1031, 136), (14, 520, 33), (45, 37, 51)])
def test_thin_and_small_products_with_every_kind_of_edge(shape, dtype):
    m, k, n = shape
    rng = np.random.default_rng(0)
    A, B = (rng.integers(-4, 5, size).astype(dtype) for size in ((m, k), (k, n)))
    agree(in_both_orders, lambda: (A, B))


def test_conversions_in_a_vector_loop_are_exact():
    rng = np.random.default_rng(0)
    whole = rng.integers(-(2**63), 2**63, 4001) >> rng.integers(0, 64, 4001)
    whole[:6] = -(2**63), 2**63 - 1, 2**53 + 1, 2**53 + 3, -(2**32), 2**32 - 1
    real = whole / rng.choice([1.5, 2, 3e5], 4001)
    real[:5] = -(2.0**63), 2.0**63 - 1024, -0.5, -1.0, -(2.0**32) - 0.5

    def convert(k, x):
        return (
            k.astype(float),
            k + 0j,
            x.astype(int),
            (x / 2).astype(np.float32).astype(int),
            k % 8,
            k // 8,
        )

    for ours, theirs in zip(triode.jit(convert)(whole, real), convert(whole, real), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_division_of_awkward_values(dtype):
    parts = [0.0, -0.0, 1.0, -3.0, 1e30, np.inf, np.nan]
    numbers = [complex(*pair) for pair in itertools.product(parts, repeat=2)]
    z, w = np.array(list(itertools.product(numbers, repeat=2)), dtype).T.copy()
    with np.errstate(all="ignore"):
        expected = z / w
    actual = triode.jit(lambda z, w: z / w)(z, w)
    np.testing.assert_allclose(actual.view(z.real.dtype), expected.view(z.real.dtype), 1e-6, 1e-7)


def spectra(x):
    return np.fft.fft(x), np.fft.ifft(x.T), np.fft.irfft2(np.fft.rfft2(x), x.shape)


@pytest.mark.parametrize(
    "shape", [(1, 1), (2, 3), (7, 30), (96, 121), (47, 106), (1, 8), (3, 376), (2, 6000)]
)
def test_fourier_transforms_of_every_radix(shape):
    agree(spectra, lambda: (np.random.default_rng(0).random(shape),))


def test_any_byte_but_zero_is_true():
    def masks(a, b):
        return a & b, a == b, a.sum(), a.all(), np.where(a, 1.0, 2.0)

    raw = np.arange(100, dtype=np.uint8)
    agree(masks, lambda: (raw.view(bool), raw[::-1].copy().view(bool)))


@pytest.mark.parametrize("columns", [3, 700])
def test_scratch_rows_on_the_stack_and_on_the_heap(columns):
    def weigh(A):
        rows = np.exp(A)
        return np.sum(rows * rows[:, ::-1], axis=1)

    agree(weigh, lambda: (np.random.default_rng(0).random((300, columns)),))


def test_indices_beyond_32_bits():
    def mark(flags, where):
        flags[-3:] = 2
        flags[where] += 1
        return flags.reshape(2, -1)[1, -4:].sum(), flags[2**31 :: 2].max()

    # Only the pages that are touched take memory.
    size = 2**31 + 10
    result = triode.jit(mark)(np.zeros(size, np.uint8), np.array([size - 4, size - 2]))
    assert result == (8, 3)


@pytest.mark.parametrize("dtype", ["float64", "int64", "float32", "int16"])
def test_one_array_read_forwards_and_backwards_in_steps(dtype):
    def folds(a):
        return a[:-1:2] - a[-2::-2], a[::3] + a[::-3], (a[::4] * a[::-4]).sum(), a - a[::-1]

    agree(folds, lambda: (np.arange(37).astype(dtype),))


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_modulus_and_exponential_keep_their_range(dtype):
    limits = np.finfo(dtype)
    edge = float(np.log(limits.max)) + 0.2
    parts = [0.0, 1.0, -2.5, edge, -edge, limits.tiny, limits.max / 2, np.inf, -np.inf, np.nan]
    z = np.array([complex(re, im) for re in parts for im in parts], dtype)
    moderate = z[(np.abs(z.imag) < 3) | np.isinf(z.real)]
    moderate = moderate[np.abs(moderate.imag) != limits.max / 2]
    modulus, power = triode.jit(lambda a, b: (np.abs(a), np.exp(b)))(z, moderate)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(modulus, np.abs(z), rtol=8 * limits.eps)
        for part in (np.real, np.imag):
            expected = part(np.exp(moderate))
            np.testing.assert_allclose(part(power), expected, rtol=8 * limits.eps, atol=limits.tiny)


def test_short_axes_are_fixed_only_in_a_call_that_is_not_small():
    centre = triode.jit(lambda points: points - points.mean(axis=0))
    assert ", 3]" in str(centre.program(np.ones((100, 3))))
    assert ", 3]" not in str(centre.program(np.ones((10, 3))))
    for width in (3, 4, 40):
        points = np.arange(64.0 * width).reshape(64, width)
        assert np.array_equal(centre(points), points - points.mean(axis=0))


def test_integer_division_in_vectors_is_exact_at_any_magnitude():
    def divide(a, b):
        return a // b, a % b, a // b[0], a % b[0]

    def inputs():
        rng = np.random.default_rng(0)
        a, b = rng.integers(-(2**63), 2**63, (2, 20000)) >> rng.integers(64, size=(2, 20000))
        b[(b == 0) | (b == -1)] = 3
        a[::3] = a[::3] // b[::3] * b[::3] + rng.integers(-1, 2, len(a[::3]))
        return a, b

    agree(divide, inputs)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_remainders_in_vectors_are_exact_for_any_quotient(dtype):
    def inputs():
        rng = np.random.default_rng(0)
        values = rng.normal(size=(2, 20000)) * 2.0 ** rng.integers(-60, 60, (2, 20000))
        return tuple(values.astype(dtype))

    agree(lambda a, b: (np.fmod(a, b), a % b), inputs, exact=True)


@pytest.mark.parametrize("columns", [1, 7, 8, 9, 17, 31, 33])
def test_a_row_that_ends_in_part_of_a_vector_is_updated_once(columns):
    def update(a, b):
        a[:, 1:] += b[:, :-1]
        b[:, 1:] = 2 * a[:, :-1]

    agree(update, lambda: tuple(np.random.default_rng(0).random((2, 5, columns + 1))), exact=True)


def test_an_epilogue_is_fused_into_bands_of_a_tall_product():
    def layer(x, weights, bias):
        return np.maximum(x @ weights + bias, 0)

    def inputs():
        rng = np.random.default_rng(0)
        return rng.random((100_003, 8)), rng.random((8, 96)), rng.random(96) - 2

    assert any("EpilogueFusion" in step for step in triode.jit(layer).program(*inputs()).optimize())
    agree(layer, inputs)


def test_a_short_loop_over_the_sides_of_a_cell():
    def gather(u):
        out = np.zeros(len(u) - 1)
        for side in range(2):
            end = -1 + side or None
            out += u[side:end] * (side + 1)
        return out

    agree(gather, lambda: (np.arange(9.0),), exact=True)


def test_numpys_products_go_on_after_its_idle_threads_are_told_not_to_spin():
    script = """
import os, numpy as np, triode
a = np.random.default_rng(0).random((400, 400))
before, environment = a @ a, dict(os.environ)
ours = triode.jit(lambda a: a @ a, fallback=False)(a)
assert np.array_equal(a @ a, before) and np.allclose(ours, before) and os.environ == environment
"""
    subprocess.run([sys.executable, "-c", script], check=True)
