"""Device memory passes between libraries, and into compiled functions, without copies."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

import triode
from triode import cuda


class ByInterface:
    """As Numba's arrays are."""

    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


class ByDlpack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__

    def __dlpack_device__(self):
        return 2, 0


class ByOldDlpack(ByDlpack):
    def __init__(self, array):
        self.__dlpack__ = lambda stream: array.__dlpack__(stream=stream)


FOREIGN = [ByInterface, ByDlpack, ByOldDlpack]


@pytest.mark.parametrize("foreign", FOREIGN)
@pytest.mark.parametrize("dtype", [bool, np.uint16, np.int64, np.float32, np.complex128])
def test_memory_is_shared(foreign, dtype):
    host = np.arange(24).reshape(4, 6).astype(dtype)
    original = cuda.to_device(host).T[1:, ::-2]
    shared = cuda.asarray(foreign(original))
    assert (shared.address, shared.strides) == (original.address, original.strides)
    assert shared.dtype == dtype and np.array_equal(shared.get(), host.T[1:, ::-2])


@pytest.mark.parametrize("foreign", FOREIGN)
def test_memory_lives_as_long_as_either_side(foreign):
    gc.collect()
    before = cuda.pool_usage().used
    shared = cuda.asarray(foreign(cuda.empty(1000)))
    gc.collect()
    assert cuda.pool_usage().used > before
    del shared
    assert cuda.pool_usage().used == before


def test_a_capsule_that_nobody_takes_is_released():
    before = cuda.pool_usage().used
    cuda.empty(10).__dlpack__(), cuda.empty(10).__dlpack__(max_version=(1, 0))
    assert cuda.pool_usage().used == before


def test_the_interface_is_version_3():
    array = cuda.empty((2, 3), np.float32)
    assert array.__cuda_array_interface__ == {
        "version": 3,
        "shape": (2, 3),
        "typestr": "<f4",
        "data": (array.address, False),
        "strides": None,
        "stream": 1,
    }


def test_read_only_memory_stays_so():
    array = cuda.empty(3)
    fixed = cuda.asarray(ByInterface(array, data=(array.address, True)))
    for view in (fixed, cuda.from_dlpack(fixed)):
        with pytest.raises(ValueError, match="read-only"):
            view[...] = 0


def test_host_memory_is_not_taken_for_the_devices():
    host = np.zeros(3)
    with pytest.raises(BufferError, match="ndarray does not offer CUDA memory"):
        cuda.from_dlpack(host)
    with pytest.raises(ValueError, match="device"):
        cuda.asarray(ByInterface(cuda.empty(3), data=(host.ctypes.data, False)))


def smooth(u, weight):
    u[1:-1] += weight * (u[2:] - u[:-2])
    return u * 2, u, u.sum()


@pytest.mark.parametrize("wrap", [lambda array: array, ByInterface, ByDlpack])
def test_a_compiled_function_works_on_device_arrays_in_place(wrap, device):
    host = np.arange(200.0) ** 2
    array = cuda.to_device(host)
    argument = wrap(array)
    sent = device and device.bytes_to_device
    doubled, itself, total = triode.jit(smooth, backend="cuda")(argument, 0.25)
    if device:
        assert device.bytes_to_device - sent <= 8 and device.bytes_to_host <= 8
    expected = smooth(host, 0.25)
    assert isinstance(doubled, cuda.Array) and itself is argument and total == expected[2]
    assert np.array_equal(doubled.get(), expected[0]) and np.array_equal(array.get(), host)


def test_a_call_keeps_nothing_of_its_arguments():
    argument = ByInterface(cuda.to_device(np.ones(200)))
    alive = weakref.ref(argument)
    triode.jit(smooth, backend="cuda")(argument, 0.25)
    del argument
    assert alive() is None


def shifted_sum(a, b, c):
    a[:] = a + b
    return a[0] + c[::2]


def test_device_and_host_arguments_mix_and_may_overlap():
    host, c = np.arange(300.0), np.arange(100.0)
    array = cuda.to_device(host)
    result = triode.jit(shifted_sum, backend="cuda")(array[1:], array[:-1], c)
    assert np.array_equal(cuda.asarray(result).get(), shifted_sum(host[1:], host[:-1], c))
    assert np.array_equal(array.get(), host)


@pytest.mark.parametrize("backend", ["cpu", "interpreter"])
def test_other_backends_refuse_device_arrays(backend):
    with pytest.raises(triode.CompileError, match="'u'.*device"):
        triode.jit(smooth, backend=backend)(cuda.empty(200), 0.25)


@pytest.mark.parametrize("name", ["cupy", "torch", "jax"])
def test_arrays_of_other_libraries(name, device):
    if device:
        pytest.skip(f"{name} cannot run on the stand-in")
    library = pytest.importorskip(name)
    take = library.dlpack.from_dlpack if name == "jax" else library.from_dlpack
    theirs = take(cuda.to_device(np.arange(200.0, dtype=np.float32)))
    assert np.array_equal((cuda.asarray(theirs + 1) - theirs).get(), np.ones(200))


class ByBoth:
    """As PyTorch's tensors are: the interface names no stream."""

    def __init__(self, array, **changes):
        self.array, self.streams = array, []
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | {"stream": None} | changes

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, **options):
        self.streams.append(stream)
        return self.array.__dlpack__(stream=stream, **options)


def test_dlpack_is_preferred_so_that_the_producer_is_waited_for():
    producer = ByBoth(cuda.zeros(200))
    cuda.asarray(producer)
    assert producer.streams == [1]
    triode.jit(smooth, backend="cuda")(producer, 0.25)
    assert len(producer.streams) > 1


def test_what_only_the_interface_says_is_read_only_stays_so():
    array = cuda.empty(3)
    with pytest.raises(ValueError, match="read-only"):
        cuda.asarray(ByBoth(array, data=(array.address, True)))[...] = 0


def test_the_interface_serves_where_dlpack_is_refused():
    class Refusing(ByBoth):
        def __dlpack__(self, **_):
            raise BufferError

    array = cuda.empty(3)
    assert cuda.asarray(Refusing(array)).address == array.address


def in_place(view):
    view += 1


def by_a_kernel(view):
    cuda.Module("__global__ void k(double* x) { *x = 1; }")["k"](view, grid=1, block=1)


@pytest.mark.parametrize("work", [in_place, by_a_kernel, cuda.sqrt, cuda.sum, cuda.Array.copy])
def test_our_work_precedes_the_producers_next(standin, monkeypatch, work):
    array, theirs, held_back = cuda.zeros(8), cuda.Stream(), []
    monkeypatch.setattr(triode._native.cuda, "stream_wait", lambda one, _: held_back.append(one))
    work(cuda.asarray(ByBoth(array, stream=theirs.handle))[2:])
    assert held_back == [theirs.handle]
    # The stand-in has one queue, which does nothing until it is waited for.
    work(cuda.asarray(ByBoth(array))[2:])
    assert theirs.is_done()


@pytest.mark.parametrize(("copy", "flags"), [(None, 0), (False, 0), (True, 2)])
def test_an_export_says_whether_it_is_a_copy(copy, flags):
    capsule = cuda.zeros(3).__dlpack__(max_version=(1, 0), copy=copy)
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    managed = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    assert ctypes.c_uint64.from_address(managed + 24).value == flags
