"""Device arrays, beside NumPy's."""

import copy
import operator
import pickle

import numpy as np
import pytest
from oracle import assert_same

from triode import cuda

INEXACT = [np.float32, np.float64, np.complex64, np.complex128]
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
LAYOUTS = {
    "C": lambda a: a,
    "Fortran": np.asfortranarray,
    "permuted": lambda a: a.transpose(1, 2, 0),
    "strided": lambda a: a[::2, 1:, ::3],
    "reversed": lambda a: a[::-1, :, ::-2],
    "broadcast": lambda a: np.broadcast_to(a[:1], a.shape),
    "empty": lambda a: a[:, :0],
    "rank 0": lambda a: a[1, 2, 3, ...],
}


def cube():
    return np.arange(4.0 * 5 * 7).reshape(4, 5, 7)


def sample(dtype, size=300, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.uniform(-9, 9, size)
    if np.dtype(dtype).kind == "b":
        return values > 0
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.uniform(-9, 9, size)
    return (values.astype(int) if np.dtype(dtype).kind in "iu" else values).astype(dtype)


def same(array, expected):
    assert_same(array.get(), np.asarray(expected))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_round_trip_keeps_the_order_of_axes(layout):
    host = LAYOUTS[layout](cube())
    back = cuda.to_device(host).get()
    assert_same(back, host)
    if host.size and layout != "broadcast":
        assert back.strides == host.copy("K").strides


@pytest.mark.parametrize("dtype", [bool, *INTEGERS, *INEXACT, ">f8"])
def test_round_trip_of_each_type(dtype):
    host = sample(dtype)
    np.testing.assert_array_equal(cuda.to_device(host).get(), host)


@pytest.mark.parametrize("key", [np.s_[1], np.s_[::2, 1:, ::-3], np.s_[..., None, 2], (3, 4, -1)])
def test_views_are_read_and_written_in_place(key):
    host = cube()
    array = cuda.to_device(host)
    same(array[key], host[key])
    array[key] = -host[key]
    host[key] *= -1
    same(array, host)


def test_get_fills_a_strided_array_and_leaves_its_gaps():
    out = np.zeros((7, 10, 4))
    cuda.to_device(cube()).get(out[:, ::2].T)
    assert np.array_equal(out[:, ::2].T, cube()) and not out[:, 1::2].any()


def test_reshape_transpose_copy_and_pickle():
    array = cuda.to_device(cube())
    assert array.reshape(20, -1).address == array.address
    same(array.T.reshape(-1), cube().T.reshape(-1))
    for twin in (array.copy(), copy.deepcopy(array), pickle.loads(pickle.dumps(array))):
        assert twin.address != array.address
        same(twin, cube())


def test_constructors():
    same(cuda.zeros((2, 3), np.int16), np.zeros((2, 3), np.int16))
    same(cuda.full(3, 2.5), np.full(3, 2.5))
    assert cuda.empty((2, 3), np.float32, "F").strides == (4, 8)
    assert repr(cuda.asarray([1, 2])) == "cuda.array([1, 2])"


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "lt", "ge", "eq"]
)
def test_arithmetic_broadcasts_and_promotes(name):
    apply = getattr(operator, name)
    a = sample(np.float32, (6, 50))
    b = sample(np.int32, 50, seed=1) | 1
    same(apply(cuda.to_device(a), cuda.to_device(b)), apply(a, b))
    same(apply(7, cuda.to_device(b)), apply(7, b))


def test_python_numbers_adapt_and_numpy_scalars_do_not():
    a = sample(np.float32)
    same(cuda.to_device(a) * 0.1, a * 0.1)
    same(cuda.to_device(a) * np.float64(0.1), a * np.float64(0.1))
    same(cuda.to_device(a) * 1j, a * 1j)
    same(-(abs(cuda.to_device(a)) ** 2), -(abs(a) ** 2))
    small = sample(np.int8)
    same(cuda.to_device(small) * 100, small * 100)
    with pytest.raises(OverflowError):
        cuda.to_device(small) + 300


def test_an_operand_may_overlap_the_target():
    host = np.arange(3000.0)
    array = cuda.to_device(host)
    array[1:] += array[:-1]
    host[1:] += host[:-1]
    array[...] = array[::-1]
    same(array, host[::-1])


@pytest.mark.parametrize("name", ["maximum", "minimum"])
def test_maximum_and_minimum_keep_nan(name):
    a, b = np.array([1, np.nan, 3, -np.inf]), np.array([2, 0, np.nan, -1])
    same(getattr(cuda, name)(cuda.to_device(a), cuda.to_device(b)), getattr(np, name)(a, b))
    same(getattr(cuda, name[:3])(cuda.to_device(a)), np.nan)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64, np.float32, np.complex128])
def test_reductions(dtype):
    host = sample(dtype, 5001)
    array = cuda.to_device(host)
    for name in ["sum"] if dtype is np.complex128 else ["sum", "min", "max"]:
        same(getattr(cuda, name)(array), getattr(host, name)())
    same(cuda.dot(array, array), np.dot(host, host))


def test_reductions_of_strided_and_empty_arrays():
    same(cuda.to_device(cube())[::2, :, ::-3].sum(), cube()[::2, :, ::-3].sum())
    assert float(cuda.empty(0).sum()) == 0
    with pytest.raises(ValueError, match="zero-size"):
        cuda.empty(0).max()


# The greatest error in ulps that CUDA's Programming Guide allows is 4. Complex functions are built
# of several real ones.
ULPS = {"f": 4, "c": 8}
FUNCTIONS = ["ceil", "floor", "fabs", "exp", "log", "log10", "sqrt"]
FUNCTIONS += [a + f + h for a in ("", "arc") for f in ("sin", "cos", "tan") for h in ("", "h")]


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_accuracy(name, dtype):
    kind = np.dtype(dtype).kind
    x = (sample(dtype, (4, 200)) * np.array([[1], [0.11], [1e-6], [8]])).astype(dtype)
    if kind == "c" and name in ("ceil", "floor", "fabs"):
        with pytest.raises(TypeError):
            getattr(cuda, name)(cuda.to_device(x))
        return
    exact = getattr(np, name)(x.astype(np.clongdouble if kind == "c" else np.longdouble))
    ours = getattr(cuda, name)(cuda.to_device(x)).get()
    assert ours.dtype == dtype and np.array_equal(np.isnan(ours), np.isnan(exact))
    error = np.abs(ours - exact) / np.spacing(np.abs(exact.astype(dtype)))
    assert np.nanmax(error) <= ULPS[kind]


@pytest.mark.parametrize("name", ["sqrt", "floor", "fabs"])
def test_functions_of_integers_have_numpys_type(name):
    x = np.arange(9, dtype=np.int32)
    same(getattr(cuda, name)(cuda.to_device(x)), getattr(np, name)(x))


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda a: a + np.ones(3), TypeError, "copy it with to_device"),
        (lambda a: np.ones(3) + a, TypeError, "copy it with to_device"),
        (lambda a: a + "text", TypeError, "unsupported operand"),
        (lambda a: np.asarray(a), TypeError, r"get\(\)"),
        (lambda a: a + cuda.empty(4), ValueError, "broadcast"),
        (lambda a: a[[0, 1]], IndexError, "triode.jit"),
        (lambda a: a[3], IndexError, "out of bounds"),
        (lambda a: a.dot(cuda.empty(4)), ValueError, "two vectors of one length"),
        (lambda a: a.get(np.empty(3, int)), TypeError, "float64"),
        (lambda a: a.get(np.empty(4)), ValueError, "shape"),
        (lambda a: operator.iadd(cuda.empty(3, int), a), TypeError, "cast"),
        (lambda a: cuda.sqrt(a, a), TypeError, "operand"),
        (lambda a: cuda.empty(-1), ValueError, "negative"),
        (lambda a: cuda.empty(3, np.float16), TypeError, "float16"),
        (lambda a: cuda.empty((2**40, 2**40)), (ValueError, MemoryError), "too big|no room"),
        (lambda a: cuda.to_device([object()]), TypeError, "numbers"),
    ],
)
def test_misuse_is_named(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse(cuda.empty(3))
