"""Compares the one-line programs under cases/ with SciPy. See tests/support/lines.py."""

import functools
from pathlib import Path

import numpy as np
import oracle
import pytest
from lines import Library, batches, check_refusal, each, run, run_together
from scipy import fft, fftpack, integrate, linalg, ndimage, signal, sparse, spatial, special, stats
from scipy.spatial import distance


@functools.cache
def originals():
    rng = np.random.default_rng(0)
    sq = rng.normal(size=(4, 4))
    zsq = sq + 1j * rng.normal(size=(4, 4))
    holes = rng.normal(size=(5, 4)) * (rng.random((5, 4)) < 0.5)
    band = np.triu(np.tril(rng.normal(size=(40, 40)), 2), -1) + 4 * np.eye(40)
    return {
        "v": rng.normal(size=4),
        "w": rng.normal(size=5),
        "z": rng.normal(size=4) + 1j * rng.normal(size=4),
        "m": rng.normal(size=(4, 3)),
        "sq": sq,
        "zsq": zsq,
        "spd": sq @ sq.T + np.eye(4),
        "hpd": zsq @ zsq.conj().T + np.eye(4),
        "band": band,
        "ab": rng.normal(size=(3, 4)) + [[0], [5], [0]],
        "img": rng.normal(size=(7, 9)),
        "img32": rng.normal(size=(7, 9)).astype(np.float32),
        "u8": rng.integers(0, 256, (7, 9), np.uint8),
        "im": rng.integers(-9, 9, (4, 4)),
        "vol": rng.normal(size=(4, 5, 6)),
        "wave": rng.normal(size=50),
        "cross": np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool),
        "sos": signal.butter(3, 0.3, output="sos"),
        "ba": signal.butter(3, 0.3),
        "csr": sparse.csr_array(holes),
        "csc": sparse.csc_array(holes),
        "coo": sparse.coo_array(holes[::-1]),
        "dia": sparse.dia_array((rng.normal(size=(3, 4)), [-2, 0, 1]), shape=(5, 4)),
        "old": sparse.csr_matrix(holes[1:] * (1 + 2j)),
        "frozen": stats.norm(1.5, scale=2),
        "n": 3,
        "x": 0.73,
    }


def laid_open(value):
    """A sparse matrix as its class and its arrays, or else its dense form."""
    if isinstance(value, tuple | list):
        return type(value)(map(laid_open, value))
    if isinstance(value, type(originals()["frozen"])):
        return value.args, value.kwds
    if not sparse.issparse(value):
        return value
    if value.format in ("csr", "csc"):
        value.check_format()
        return type(value).__name__, value.shape, value.data, value.indices, value.indptr
    positions = value.offsets if value.format == "dia" else value.row
    return type(value).__name__, value.nnz, positions.dtype.name, value.toarray()


def compare(actual, expected, what, exact):
    oracle.assert_same(laid_open(actual), laid_open(expected), what, exact=exact)


MODULES = [
    fft,
    fftpack,
    integrate,
    linalg,
    ndimage,
    signal,
    sparse,
    spatial,
    special,
    stats,
    distance,
]
SCOPE = {"np": np} | {module.__name__.rpartition(".")[2]: module for module in MODULES}
LINES = Library(SCOPE, originals, compare, keeps_order=False).lines(Path(__file__).parent / "cases")
RETURNING = [line for line in LINES if line.mark in ("", "close")]


@each([line for line in LINES if line.mark != "refuse"])
def test_interpreted(line):
    run(line, "interpreter", line.inputs)


@pytest.mark.parametrize("lines", list(batches(RETURNING, 3)))
def test_generated_code(lines):
    run_together(lines)


@each([line for line in LINES if line.mark == "refuse"])
def test_refused(line):
    check_refusal(line)


@pytest.mark.parametrize(
    "mode",
    [
        "reflect",
        "mirror",
        "nearest",
        "wrap",
        "constant",
        "grid-mirror",
        "grid-wrap",
        "grid-constant",
    ],
)
def test_boundaries_of_images_that_are_smaller_than_the_filter(mode):
    def filtered(a, weights):
        return (
            ndimage.correlate(a, weights, mode=mode, cval=2.5, origin=(1, -2)),
            ndimage.convolve1d(a, weights[0], 0, mode=mode, cval=-1),
            ndimage.maximum_filter(a, (2, 5), mode=mode, cval=0.5),
        )

    rng = np.random.default_rng(1)
    for shape in [(9, 8), (2, 3), (1, 1), (0, 3)]:
        given = rng.normal(size=shape), rng.normal(size=(4, 7))
        oracle.agree(filtered, lambda given=given: given, "shuffled", exact=True)
