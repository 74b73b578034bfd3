"""C functions that ctypes or cffi has loaded are called by compiled code as by Python."""

import ctypes
import importlib.util
import subprocess
from ctypes import POINTER, byref, c_double, c_int
from pathlib import Path

import cffi
import numpy as np
import oracle
import pytest
from mixing import is_whole
from numpy.ctypeslib import ndpointer

import triode

SOURCE = Path(__file__).with_name("library.c")
DECLARATIONS = """
    double mixed(int8_t, float, uint16_t, double, int64_t);
    void scale(double*, long, double);
    int is_null(const void*);
    uint64_t widest(void);
"""
DOUBLES = POINTER(c_double)

each_mode = pytest.mark.parametrize("mode", oracle.MODES)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    built = tmp_path_factory.mktemp("c") / "library.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-O1", SOURCE, "-o", built], check=True)
    return str(built)


@pytest.fixture
def lib(path):
    loaded = ctypes.CDLL(path)
    loaded.mixed.argtypes = ctypes.c_int8, ctypes.c_float, ctypes.c_uint16, c_double, ctypes.c_int64
    loaded.mixed.restype = c_double
    loaded.narrow.restype = ctypes.c_int8
    loaded.widest.restype = ctypes.c_uint64
    loaded.halve.restype = ctypes.c_float
    loaded.handle.restype = ctypes.c_void_p
    loaded.is_null.argtypes = [ctypes.c_void_p]
    loaded.keep.argtypes = [ctypes.c_void_p]
    for name in ("scale", "split", "reset", "keep", "double_what_is_kept"):
        getattr(loaded, name).restype = None
    return loaded


@each_mode
def test_numbers_are_converted_as_ctypes_does(lib, mode):
    def call(x, n):
        return (
            [lib.mixed(n + k, x[k], -n, n, np.int32(k)) for k in range(len(x))],
            lib.narrow(n + 100),
            lib.widest(),
            lib.halve(ctypes.c_float(x[1])),
        )

    oracle.agree(call, lambda: (np.linspace(0.1, 1, 80), 100), mode, exact=True)


@each_mode
def test_calls_happen_once_each_and_in_order(lib, mode):
    def call(n):
        lib.reset()
        for _ in range(n):
            lib.count_calls()
        return lib.count_calls() - 2 * lib.count_calls()

    oracle.agree(call, lambda: (100,), mode)


@each_mode
@pytest.mark.parametrize(
    ("declared", "passed"),
    [
        (ndpointer(np.float64, flags="C,W"), "y"),
        (DOUBLES, "y.ctypes.data_as(DOUBLES)"),
        (DOUBLES, "y.ctypes.data_as(POINTER(c_double))"),
        (ctypes.c_void_p, "y.ctypes.data"),
        (ctypes.c_void_p, "ctypes.c_void_p(y.ctypes.data)"),
        (ctypes.c_void_p, "y.ctypes"),
    ],
)
def test_an_array_is_written_in_place(lib, declared, passed, mode):
    lib.scale.argtypes = declared, ctypes.c_long, c_double
    call = f"lib.scale({passed}, y.size, 3)"
    lines = ["before = x + 1", "y = x[1]", call, "y = 2 * x", call, "return before, y"]
    function = oracle.define("x", lines, globals() | {"lib": lib})
    oracle.agree(function, lambda: (np.arange(12.0).reshape(3, 4),), mode, exact=True)


@each_mode
def test_results_come_back_through_pointers(lib, mode):
    def call(x):
        whole, rest = c_int(), c_double(9)
        lib.split(c_double(x), byref(whole), ctypes.pointer(rest))
        return whole.value, rest.value

    oracle.agree(call, lambda: (7.25,), mode)


@each_mode
def test_handles(lib, mode):
    def call(given, flags):
        return (
            [lib.handle(int(flag)) is None for flag in flags],
            lib.is_null(given),
            lib.is_null(None),
        )

    fast = triode.jit(call, **oracle.MODES[mode])
    for given in (ctypes.c_void_p(lib.handle(1)), ctypes.c_void_p(), lib.handle(1)):
        assert fast(given, np.array([0, 1])) == call(given, np.array([0, 1]))


@each_mode
def test_a_function_may_use_a_pointer_that_it_was_given_earlier(lib, mode):
    def on_own(n):
        own, total = np.ones(2), 0.0
        lib.keep(own.ctypes.data)
        for _ in range(n):
            own[0] += 1
            lib.double_what_is_kept()
            total += own[0]
        return total

    def on_callers(x):
        before = x[0]
        lib.double_what_is_kept()
        return x[0] - before

    oracle.agree(on_own, lambda: (9,), mode)
    x = np.full(3, 5.0)
    lib.keep(x.ctypes.data)
    assert triode.jit(on_callers, **oracle.MODES[mode])(x) == 5


def test_another_function_or_signature_is_followed():
    libm = ctypes.CDLL("libm.so.6")
    for function in (libm.sin, libm.cos):
        function.argtypes, function.restype = [c_double], c_double
    fast = triode.jit(lambda f, x: f(x))
    assert (fast(libm.sin, 1.0), fast(libm.cos, 1.0)) == (libm.sin(1.0), libm.cos(1.0))
    libm.cosf.argtypes, libm.cosf.restype = [ctypes.c_float], ctypes.c_float
    assert fast(libm.cosf, 1.0) == libm.cosf(1.0)


def test_a_library_is_looked_into_by_default(lib):
    def call(n):
        return sum([lib.narrow(k) + lib.is_null(None) * lib.count_calls() * 0 for k in range(n)])

    fast = triode.jit(call, fallback=True)
    assert fast(5000) == call(5000) and is_whole(fast)


@pytest.mark.filterwarnings("ignore::triode.FallbackWarning")
def test_what_ctypes_does_in_python_is_left_to_it(lib):
    seen = []
    callback = ctypes.CFUNCTYPE(c_int, c_int)(lambda k: seen.append(k) or k)
    lib.narrow.errcheck = lambda result, *_: result + 0.5
    lib.scale.argtypes = ndpointer(np.float64, flags="C"), ctypes.c_long, c_double
    fast = triode.jit(lambda f, *given: f(*given), fallback=True)
    assert (fast(callback, 3), seen, fast(lib.narrow, 3)) == (3, [3], 3.5)
    for wrong in (np.ones(4)[::2], np.ones(2, np.float32)):
        with pytest.raises(ctypes.ArgumentError):
            fast(lib.scale, wrong, 2, 2.0)


def from_abi(path, _):
    ffi = cffi.FFI()
    ffi.cdef(DECLARATIONS)
    return ffi, ffi.dlopen(path)


def from_api(_, folder):
    builder = cffi.FFI()
    builder.cdef(DECLARATIONS)
    builder.set_source("_in_api_mode", SOURCE.read_text())
    spec = importlib.util.spec_from_file_location("_in_api_mode", builder.compile(str(folder)))
    module = importlib.util.module_from_spec(spec)
    return module.ffi, module.lib


@pytest.mark.parametrize("load", [from_abi, from_api])
def test_cffi(load, path, tmp_path):
    ffi, lib = load(path, tmp_path)

    def call(x, n):
        lib.scale(ffi.cast("double *", x.ctypes.data), len(x), 2)
        lib.scale(ffi.from_buffer("double[]", x[1:]), 2, 0.5)
        return lib.mixed(n, x[1], 7, n, -n), lib.is_null(ffi.NULL), lib.widest()

    for mode in oracle.MODES:
        oracle.agree(call, lambda: (np.arange(5.0), 100), mode, exact=True)
        oracle.agree(call, lambda: (np.arange(5.0), 200), mode, raises=OverflowError)
    fast = triode.jit(call, fallback=True)
    assert fast(np.arange(5.0), 3) == call(np.arange(5.0), 3) and is_whole(fast)
