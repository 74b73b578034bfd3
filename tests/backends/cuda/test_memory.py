"""Raw and pinned memory, the pool, streams and events."""

import array
import concurrent.futures

import numpy as np
import pytest

import triode
from triode import cuda


@pytest.mark.parametrize("pool", [True, False])
def test_bytes_are_copied_each_way(pool):
    first, second = cuda.allocate(5, pool=pool), cuda.allocate(5, pool=pool)
    cuda.copy(first, b"hello")
    cuda.copy(second, first)
    back = bytearray(5)
    cuda.copy(back, second)
    assert back == second.get() == b"hello"
    with pytest.raises(ValueError, match="cannot copy 2 bytes into 5"):
        cuda.copy(first, b"hi")
    with pytest.raises(ValueError, match="read-only"):
        cuda.copy(b"world", first)


def test_to_device_takes_any_buffer():
    assert cuda.to_device(b"ab").get().tolist() == [97, 98]
    assert cuda.to_device(bytearray(b"ab")).dtype == np.uint8
    assert cuda.to_device(memoryview(array.array("h", [1, 2, 3]))[::2]).get().tolist() == [1, 3]
    halves = np.arange(3, dtype=np.float16)
    assert cuda.to_device(halves).get() == halves.tobytes()


def test_the_pool_reuses_and_returns_memory():
    before = cuda.pool_usage().used
    memory = cuda.allocate(1 << 20)
    address = memory.address
    assert cuda.pool_usage().used == before + (1 << 20)
    del memory
    assert cuda.pool_usage() == (before, 1 << 20)
    assert cuda.allocate((1 << 20) - 100).address == address
    cuda.trim_pool()
    assert cuda.pool_usage().idle == 0


def test_a_view_keeps_its_memory():
    view = cuda.to_device(np.arange(100))[50:]
    cuda.to_device(np.zeros(100, int))
    assert view.get().tolist() == list(range(50, 100))


def test_streams_events_and_pinned_memory():
    up, down = cuda.Stream(), cuda.Stream()
    source, target = cuda.pinned(1000, np.int32), cuda.pinned(1000, np.int32)
    source[:] = np.arange(1000)
    on_device = cuda.empty(1000, np.int32)
    start = cuda.Event().record(up)
    on_device.set(source, up)
    down.wait(cuda.Event().record(up))
    on_device.get(target, down)
    end = cuda.Event().record(down)
    assert end.seconds_since(start) >= 0
    assert end.is_done() and down.is_done() and np.array_equal(target, source)


def test_a_copy_in_a_stream_is_only_queued(standin):
    stream, target = cuda.Stream(), cuda.pinned(4)
    target[:] = 0
    on_device = cuda.to_device(np.ones(4))
    on_device.get(target, stream)
    assert not target.any()
    stream.synchronize()
    assert target.all()


def test_any_thread_may_use_the_device():
    with concurrent.futures.ThreadPoolExecutor(4) as threads:
        sums = threads.map(lambda k: float(cuda.to_device(np.full(100, k, float)).sum()), range(8))
    assert list(sums) == [100 * k for k in range(8)]


@pytest.mark.parametrize(
    "function",
    [lambda a: a @ a, lambda a: np.linalg.solve(a, a + 1), lambda a: np.fft.fft(a[:, :37])],
    ids=["cuBLAS", "cuSOLVER", "cuFFT"],
)
def test_the_pool_makes_room_for_a_library(standin, function):
    fast, a = triode.jit(function, backend="cuda"), np.eye(40) + 0.125
    fast(np.eye(41))
    cuda.allocate(8 << 20)
    standin.memory_limit, standin.library_bytes = standin.allocated_bytes + (1 << 20), 4 << 20
    np.testing.assert_allclose(fast(a), function(a), atol=1e-12)
