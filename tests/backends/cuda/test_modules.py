"""Compiling the user's kernels, the cache, and packing their arguments."""

import ctypes
import shutil

import numpy as np
import pytest

import triode
from triode import cuda

SAXPY = """
__global__ void saxpy(int n, float a, const float* x, float* y) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    y[i] += a * x[i];
}"""
SET = '#include "value.h"\n__global__ void set(int* x) { *x = VALUE; }'
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
COMPILERS = [pytest.param(False, id="NVRTC"), pytest.param(True, id="nvcc", marks=needs_nvcc)]


@pytest.mark.parametrize("extern_c", [False, True])
def test_launch(extern_c):
    saxpy = cuda.Module(SAXPY, extern_c=extern_c)["saxpy"]
    assert saxpy.parameters == ("int", "float", "float const*", "float*")
    x = cuda.to_device(np.arange(1000, dtype=np.float32))
    y = cuda.full(1000, 1, np.float32)
    saxpy(1000, 2, x, y, grid=3, block=64)
    assert np.array_equal(y.get(), 2 * np.arange(1000) + 1)


def test_a_prepared_call_keeps_its_arguments_alive():
    y = cuda.to_device(np.zeros(8, np.float32))
    call = cuda.Module(SAXPY)["saxpy"].prepare(
        8, 0.5, cuda.to_device(np.ones(8, np.float32)), y, grid=1, block=(8, 1, 1)
    )
    cuda.to_device(np.zeros(8, np.float32))
    call(), call(cuda.Stream())
    assert y.get().tolist() == [1] * 8


def test_templates_namespaces_variables_and_dynamic_shared_memory():
    module = cuda.Module("""
        __constant__ int offset;
        extern __shared__ double staged[];
        namespace ops {
        template <class T> __global__ void flip(T* x) {
          staged[8000 + threadIdx.x] = x[threadIdx.x];
          __syncthreads();
          x[threadIdx.x] = staged[8000 + blockDim.x - 1 - threadIdx.x] + offset;
        }
        template __global__ void flip<double>(double*);
        }""")
    cuda.copy(module.variable("offset"), np.array([100], np.int32))
    x = cuda.to_device(np.arange(64.0))
    module["ops::flip<double>"](x, grid=1, block=64, shared=8 * 8064)
    assert np.array_equal(x.get(), np.arange(64)[::-1] + 100)
    with pytest.raises(triode.CompileError, match="no kernel 'flop'; it has ops::flip<double>"):
        module["flop"]


def test_a_cubin_can_be_stored_and_loaded():
    saxpy = cuda.Module.load(cuda.compile(SAXPY).image)["saxpy"]
    y = cuda.to_device(np.ones(4, np.float32))
    saxpy(4, 2.0, y, y, grid=1, block=4)
    assert y.get().tolist() == [3] * 4
    with pytest.raises(cuda.CudaError, match="cuModuleLoadData"):
        cuda.Module.load(b"not a cubin")


@pytest.mark.parametrize("nvcc", COMPILERS)
def test_an_error_carries_the_log(nvcc):
    with pytest.raises(triode.CompileError, match=r'(?s)mine.cu\(2\).*"missing" is undefined'):
        cuda.compile("\n__global__ void f() { missing(); }", path="mine.cu", nvcc=nvcc)


@pytest.mark.parametrize("nvcc", COMPILERS)
def test_the_key_covers_what_is_included(nvcc, tmp_path):
    folder = tmp_path / "données d'été $(x)"
    (folder / "deep").mkdir(parents=True)
    (folder / "value.h").write_text('#include "deep/inner.h"')

    def compiled(value):
        (folder / "deep" / "inner.h").write_text(f"#define VALUE {value}")
        return cuda.compile("// π ≈ 3\n" + SET, include_dirs=[folder], nvcc=nvcc)

    first, again, edited = compiled(1), compiled(1), compiled(2)
    assert (first.from_cache, again.from_cache, edited.from_cache) == (False, True, False)
    assert first.image == again.image != edited.image and first.image.startswith(b"\x7fELF")


def test_the_key_covers_options_and_architecture():
    source = "__global__ void keyed() {}"
    variants = [{}, {"options": ["-DA"]}, {"options": ["-DB"]}, {"architecture": 75}]
    variants += [{"extern_c": True}]
    assert not any(cuda.compile(source, **options).from_cache for options in variants)
    assert all(cuda.compile(source, **options).from_cache for options in variants)
    assert not cuda.compile(source, cache=False).from_cache


def test_an_include_through_a_macro_is_never_cached(tmp_path):
    (tmp_path / "value.h").write_text("")
    source = '#define NAME "value.h"\n#include NAME\n__global__ void f() {}'
    assert not any(cuda.compile(source, include_dirs=[tmp_path]).from_cache for _ in range(2))


def test_a_file_finds_its_neighbours(tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE 42")
    (tmp_path / "noyau é.cu").write_text("\ufeff" + SET, newline="\r\n")
    x = cuda.empty(1, np.int32)
    cuda.Module.from_file(tmp_path / "noyau é.cu")["set"](x, grid=1, block=1)
    assert x.item() == 42


@pytest.fixture(scope="module")
def packing():
    return """
    struct Point { char tag; double x; short y; };
    __global__ void scalars(double* out, signed char a, double b, short c, long long d, bool e,
                            unsigned char f, float2 g, unsigned short h, double2 i, unsigned j,
                            unsigned long long k, float l) {
      const double all[] = {1. * a, b, 1. * c, 1. * d, 1. * e, 1. * f, g.x, g.y, 1. * h, i.x, i.y,
                            1. * j, 1. * k, l};
      for (int n = 0; n < 14; ++n) out[n] = all[n];
    }
    __global__ void record(double* out, char before, Point p, const Point* q) {
      *out = before + p.tag + p.x + p.y + (q ? q[1].x : 0);
    }
    __global__ void narrow(unsigned char, float*) {}"""


def test_scalars_of_every_width(packing):
    numbers = [-3, 0.1, -300, -(2**40), True, 200, 1 + 2j, 60000, 3 - 4j, 2**32 - 1, 2**63, 0.5]
    typed = [np.dtype(code).type(x) for code, x in zip("bdhq?BFHDIQf", numbers, strict=True)]
    expected = [*numbers[:6], 1, 2, 60000, 3, -4, *numbers[9:]]
    for arguments in (numbers, typed):
        out = cuda.empty(14)
        cuda.Module(packing)["scalars"](out, *arguments, grid=1, block=1)
        assert out.get().tolist() == expected


def test_structs(packing):
    class Point(ctypes.Structure):
        _fields_ = [("tag", ctypes.c_byte), ("x", ctypes.c_double), ("y", ctypes.c_short)]

    points = np.array([(1, 0.5, 20), (0, 300, 0)], np.dtype("i1, f8, i2", align=True))
    record, out = cuda.Module(packing)["record"], cuda.empty(1)
    record(out, 4, points[0], cuda.to_device(points), grid=1, block=1)
    assert out.item() == 325.5
    record(out, 4, Point(1, 0.5, 20), None, grid=1, block=1)
    assert out.item() == 25.5
    with pytest.raises(TypeError, match="parameter 3 of 'record' is Point, which takes 24 bytes"):
        record(out, 4, points.astype("i1, f8, i2")[0], None, grid=1, block=1)


def test_arguments_are_checked_against_the_signature(packing):
    narrow, floats = cuda.Module(packing)["narrow"], cuda.empty(4, np.float32)
    bytes_ = cuda.empty(8, np.uint8)
    for arguments, error, words in [
        ((1,), TypeError, "takes 2 arguments, and was given 1"),
        ((256, floats), OverflowError, "cannot hold 256"),
        ((-1, floats), OverflowError, "cannot hold -1"),
        ((1.5, floats), TypeError, "parameter 1 of 'narrow' is unsigned char"),
        ((np.int32(1), floats), TypeError, "given int32"),
        ((floats, floats), TypeError, "given device memory"),
        ((1, cuda.empty(4)), TypeError, "given an array of float64"),
        ((1, np.zeros(4, np.float32)), TypeError, "to_device"),
        ((1, 0), TypeError, "parameter 2"),
        ((1, cuda.Memory(bytes_[1:]._window)), ValueError, "not a multiple of 4"),
    ]:
        with pytest.raises(error, match=words):
            narrow(*arguments, grid=1, block=1)


@pytest.mark.parametrize(
    ("launch", "error"),
    [
        ({"grid": 1, "block": 2048}, cuda.CudaError),
        ({"grid": (1, 70000), "block": 1}, cuda.CudaError),
        ({"grid": 1, "block": 1, "shared": 1 << 20}, cuda.CudaError),
        ({"grid": (1, 1, 1, 1), "block": 1}, ValueError),
        ({"grid": -1, "block": 1}, ValueError),
    ],
)
def test_a_launch_beyond_the_limits_is_refused(launch, error):
    with pytest.raises(error, match="'saxpy'|three sides"):
        cuda.Module(SAXPY)["saxpy"](0, 0, None, None, **launch)


def test_dynamic_shared_memory_is_asked_for_beside_the_static():
    module = cuda.Module("""
        extern __shared__ double more[];
        __global__ void both(double* x) {
          __shared__ double fixed[5000];
          fixed[4000 + threadIdx.x] = more[2000 + threadIdx.x] = x[threadIdx.x];
          __syncthreads();
          x[threadIdx.x] = fixed[4031 - threadIdx.x] + more[2031 - threadIdx.x];
        }""")
    x = cuda.to_device(np.arange(32.0))
    module["both"](x, grid=1, block=32, shared=20 << 10)
    assert x.get().tolist() == list(range(62, -1, -2))


@pytest.mark.parametrize("nvcc", [False, True])
def test_a_gpu_that_is_newer_than_the_compiler_gets_ptx(nvcc):
    if nvcc and not shutil.which("nvcc"):
        pytest.skip("nvcc is not on PATH")
    image = cuda.compile(SAXPY, architecture=990, nvcc=nvcc).image
    assert b".target sm_" in image and b".entry" in image
