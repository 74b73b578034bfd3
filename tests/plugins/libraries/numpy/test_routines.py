"""Factorisations, sorts and transforms at sizes that reach the runtime's routines and threads."""

import concurrent.futures
import itertools
import os
import subprocess
import sys

import numpy as np
import oracle
import pytest
from numpy import linalg as la

import triode

SQUARES = [(14, 14), (2, 2, 13, 13), (0, 13, 13), (0, 0), (1, 1)]
ANY = [*SQUARES, (11, 4), (3, 4, 11), (0, 3), (3, 0)]


def matrices(shape, dtype):
    rng = np.random.default_rng(len(shape))
    a = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    return (a if np.dtype(dtype).kind == "c" else 9 * a.real).astype(dtype)[..., ::-1]


def agree(function, *arguments, mode="interpreter", raises=None):
    try:
        oracle.agree(function, lambda: [np.copy(a) for a in arguments], mode, raises=raises)
    except triode.CompileError as error:
        if "needs LAPACK" not in str(error):
            raise
        pytest.skip("this build has no OpenBLAS")


def eliminations(a):
    positive = a @ a.mT.conj() + np.eye(a.shape[-1], dtype=a.dtype)
    b = np.arange(a.shape[-1])
    return la.solve(a, b), la.inv(a), la.det(a), la.slogdet(a), la.cholesky(positive, upper=True)


def eigensystems(a):
    # The phase of a vector, and the order of a general matrix's values, are LAPACK's to choose.
    h, g = la.eigh(a, "U"), la.eig(a)
    rebuilt = (g.eigenvectors * g.eigenvalues[..., None, :]) @ la.inv(g.eigenvectors)
    values = np.sort(la.eigvals(a).imag)
    return h.eigenvalues, abs(h.eigenvectors), la.eigvalsh(a), values, abs(rebuilt - a) < 1e-2


def decompositions(a):
    u, s, vh = la.svd(a, full_matrices=False)
    full = la.svd(a)
    unitary = full.U @ full.U.mT.conj(), full.Vh @ full.Vh.mT.conj()
    factors = la.qr(a), la.qr(a, "complete"), la.qr(a, "r")
    return s, (u * s[..., None, :]) @ vh, unitary, factors, la.pinv(a), la.matrix_rank(a)


@pytest.mark.parametrize("dtype", ["f8", "c16", "f4"])
@pytest.mark.parametrize(
    ("function", "shapes"),
    [(eliminations, SQUARES), (eigensystems, SQUARES), (decompositions, ANY)],
)
def test_factorisations(function, shapes, dtype):
    for shape in shapes:
        agree(function, matrices(shape, dtype))


@pytest.mark.parametrize("dtype", ["f8", "c8", "i4"])
@pytest.mark.parametrize("shape", [(9, 4), (4, 9), (5, 5), (0, 3), (3, 0)])
def test_least_squares(shape, dtype):
    def fits(a, b):
        return la.lstsq(a, b), la.lstsq(a, b[:, 0], 0.5), la.lstsq(a, b[:, :0])

    agree(fits, matrices(shape, dtype), matrices((shape[0], 2), "f4"))


@pytest.mark.parametrize(
    ("function", "fill"),
    [(la.inv, 1), (la.cholesky, -1), (la.eig, np.inf), (la.svd, np.nan), (la.slogdet, 0)],
)
def test_failures_and_dead_results(function, fill):
    def only_checks(a):
        function(a)

    stack = np.stack([np.eye(13), np.full((13, 13), fill)])
    agree(
        only_checks,
        stack,
        mode="shuffled",
        raises=None if function is la.slogdet else la.LinAlgError,
    )


def test_the_forms_without_lapack():
    def portable(a):
        q, r = la._qr_by_reflection(a, 3, 3)
        x, values, rank = la._fit_by_rotation(a, a[:, :1], 1e-9)
        return (q, r), (x, values, int(rank)), la._eigenvalues_by_rotation(a[:3])

    a = matrices((5, 3), "c16")
    expected = tuple(la.qr(a)), (np.eye(3, 1) + 0j, la.svdvals(a), 3), la.eigvalsh(a[:3])
    oracle.assert_same(triode.jit(portable, backend="interpreter")(a), expected)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_many_right_hand_sides_follow_the_pivots(dtype):
    def solve(a, b):
        return la.solve(a, b), la.solve(a, b[0, ::-1]), la.solve(a[1], b.transpose(0, 2, 1)[:, :21])

    oracle.agree(solve, lambda: (matrices((2, 21, 21), dtype), matrices((2, 21, 37), dtype)))
    singular = np.ones((2, 21, 21), dtype)
    oracle.agree(solve, lambda: (singular, matrices((2, 21, 37), dtype)), raises=la.LinAlgError)


def test_large_factorisations_beside_other_threads():
    def work(a, stack):
        return la.solve(a, a @ a), la.inv(stack)

    arguments = matrices((300, 300), "f8") + 200 * np.eye(300), matrices((50, 13, 13), "f8")
    compiled, expected = triode.jit(work), work(*arguments)
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: compiled(*arguments), range(9)):
            oracle.assert_same(result, expected)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_factorisations_in_panels(dtype):
    def factorise(a, positive, tall):
        solutions = la.solve(a, tall[0]), la.solve(a, a[:, :1] * tall[:1, :5]), la.solve(a, tall.T)
        return (
            solutions,
            la.slogdet(a),
            la.cholesky(positive),
            la.qr(tall),
            la.qr(tall.T),
            la.qr(tall, "complete"),
        )

    def arguments(shift):
        a = matrices((301, 301), dtype)
        return a, a @ a.T.conj() + shift * np.eye(301), matrices((400, 301), dtype)

    oracle.agree(factorise, lambda: arguments(1))
    oracle.agree(factorise, lambda: arguments(-10), raises=la.LinAlgError)


THREADS_SCRIPT = """
import hashlib, numpy as np, triode
from numpy import linalg as la

@triode.jit
def f(a, b):
    products = a @ a, a @ a.T, b @ b, b[:, :7].T @ b, b @ b[:, :7]
    return *products, la.inv(a), la.cholesky(a @ a.T), *la.qr(a), la.eigvalsh(a)

a = np.random.default_rng(0).normal(size=(333, 333))
print(hashlib.sha256(b"".join(r.tobytes() for r in f(a, a.astype("f4")))).hexdigest())
"""


def test_products_and_factorisations_do_not_depend_on_threads(tmp_path):
    script = tmp_path / "threads.py"
    script.write_text(THREADS_SCRIPT)
    digests = {
        subprocess.check_output([sys.executable, script], env=os.environ | {"TRIODE_THREADS": n})
        for n in ("1", "2", "7", "64")
    }
    assert len(digests) == 1


def test_long_single_precision_products_are_accurate():
    def products(x, y):
        return (
            x.T @ y,
            y.T @ x,
            np.einsum("ij,ij", y, y),
            np.correlate(x[:, 0], y[1:, 0]),
            la.norm(y),
        )

    x, y = np.full((200_000, 40), 0.1, np.float32), np.full((200_000, 3), 0.7, np.float32)
    exact = products(x.astype(float), y.astype(float))
    for actual, expected in zip(triode.jit(products)(x, y), exact, strict=True):
        np.testing.assert_allclose(actual, expected, 2e-5)


def sorts(a):
    return np.sort(a), np.sort(a, 0), np.argsort(a, kind="stable"), a.argsort(0, kind="stable")


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "u8", "f4", "f8"])
def test_sorting(dtype):
    rng = np.random.default_rng(0)
    bits = rng.integers(0, 256, (3, 3000 * np.dtype(dtype).itemsize), np.uint8)
    a = bits > 127 if dtype == "?" else bits.view(dtype)
    a[1] = rng.normal(size=3000) ** 2 * 9
    a[2, ::2] = 0
    a[2, ::4] *= np.array(-1).astype(dtype)
    for actual, expected in zip(triode.jit(sorts)(a), sorts(a), strict=True):
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_the_portable_sort(tmp_path):
    path = tmp_path / "order.tir"
    text = """triode 1
    program order(N: index, A: f64[N]) {
      temp B: i64[N]
      call sort(A[i] for (i in 0:N)) -> (B[i] for (i in 0:N))
        [gives = "positions"] [implementation = "pure"]
      return B
    }"""
    path.write_text(text)
    a = np.array([2, np.nan, 0.0, -0.0, 2, np.nan, -1])
    np.testing.assert_array_equal(triode.load(path)(A=a), np.argsort(a, kind="stable"))


@pytest.mark.parametrize("n", [6, 7])
def test_the_portable_real_transforms(tmp_path, n):
    path = tmp_path / "round_trip.tir"
    signal, spectrum = "[i] for (i in 0:N)", "H[i] for (i in 0:N // 2 + 1)"
    path.write_text(f"""triode 1
    program round_trip(N: index, A: f64[N]) {{
      temp H: c128[N // 2 + 1]
      temp B: f64[N]
      call fft(A{signal}) -> ({spectrum}) [direction = "forward"] [implementation = "pure"]
      call fft({spectrum}) -> (B{signal}) [direction = "inverse"] [implementation = "pure"]
      return (H, B)
    }}""")
    a = matrices((n,), "f8").copy()
    oracle.assert_same(triode.load(path)(A=a), (np.fft.rfft(a), n * a))


def test_transforms_of_awkward_lengths():
    def transforms(a):
        return np.fft.fft(a), np.fft.ifft(a[:, :94]), np.fft.irfft(np.fft.rfft(a.real), 211)

    agree(transforms, matrices((3, 211), "c16"))


@pytest.mark.parametrize(
    "subscripts", ["ij,jk", "bij,bkj->kbi", "ijk,ljk->il", "aij,jk->aik", "ij,kl->ik", "iij,jk->ik"]
)
def test_contractions_that_are_matrix_products(subscripts):
    def contract(a, b):
        return np.einsum(subscripts, a, b)

    left, right = subscripts.partition("->")[0].split(",")
    sizes = {"a": 2, "b": 2, "i": 13, "j": 14, "k": 12, "l": 3}
    a, b = [matrices([sizes[c] for c in labels], "f8") for labels in (left, right)]
    agree(contract, a, b)
    program = str(triode.jit(contract).program(a, b))
    assert ("call matmul" in program) == (subscripts != "ij,kl->ik")


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("slide", [np.convolve, np.correlate])
def test_sliding_products_of_every_pair_of_lengths(slide, mode):
    fast = triode.jit(lambda a, v: slide(a, v, mode))
    values = np.random.default_rng(0).integers(-9, 9, 40)
    for n, m in itertools.product([1, 2, 5, 6, 19], repeat=2):
        a, v = values[: 2 * n : 2], values[-m:]
        np.testing.assert_array_equal(fast(a, v), slide(a, v, mode), strict=True)


@pytest.mark.parametrize("name", ["allclose", "array_equal", "array_almost_equal"])
def test_assertions_on_arrays(name):
    check = getattr(np.testing, f"assert_{name}")
    a = np.array([1.0, np.nan, np.inf])
    for b in (a, a + 1e-9, a + 1e-3, np.ones(3), -a, np.ones(2)):
        expected = oracle.outcome(check, (a, b))
        fast = triode.jit(lambda a, b: check(a, b), **oracle.MODES["interpreter"])
        assert type(oracle.outcome(fast, (a, b))) is type(expected)


@pytest.mark.parametrize("width", [1, 16, 17, 300, 1500])
def test_the_first_true_or_false_of_each_row(width):
    masks = np.eye(width + 1, width, dtype=bool) | np.eye(width + 1, width, 40, bool)
    agree(lambda m: (m.argmax(1), (~m).argmin(-1), m.T.argmax(0), m.argmax(0)), masks, mode="cpu")


@pytest.mark.parametrize("most", [1, 4, 100])
def test_repeating_in_short_and_long_runs(most):
    counts = np.random.default_rng(0).integers(most, size=30)
    a = np.arange(900.0).reshape(30, 30)
    agree(lambda a, n: (a[0].repeat(n), a.repeat(n, 0), a.T.repeat(n, 1)), a, counts, mode="cpu")


def test_unpacking_every_byte():
    def unpack(a):
        return np.unpackbits(a), np.unpackbits(a, 0, bitorder="little"), np.unpackbits(a[:, ::2], 1)

    agree(unpack, np.arange(256, dtype=np.uint8).reshape(8, 32), mode="cpu")
