"""Memory without a type, pinned memory, copies of bytes, and the pool."""

from __future__ import annotations

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from triode.cuda import _protocols, _work
from triode.cuda._native import Host, native
from triode.cuda._streams import Stream, handle_of
from triode.cuda._window import Window, integers


class Memory:
    """Bytes on the device, which suit any pointer of a kernel. They are freed with the object."""

    def __init__(self, window: Window) -> None:
        self._window = window

    @property
    def address(self) -> int:
        return self._window.address

    @property
    def size(self) -> int:
        return self._window.size

    def get(self) -> bytes:
        """Copies it to the host."""
        host = np.empty(self.size, np.uint8)
        copy(host, self)
        return host.tobytes()

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return _protocols.interface_of(self._window)

    def __repr__(self) -> str:
        return f"<{self.size} bytes on the device>"


def allocate(size: int, *, pool: bool = True) -> Memory:
    """Uninitialised bytes, from the pool or else straight from the driver."""
    return Memory(native.allocate(operator.index(size), "pool" if pool else "raw"))


def pinned(shape: Any, dtype: DTypeLike = float) -> Host:
    """An uninitialised NumPy array that copies in a stream can reach without waiting."""
    sides, kind = integers(shape), np.dtype(dtype)
    if kind.hasobject:
        raise TypeError("pinned memory cannot hold Python objects")
    memory = native.allocate(math.prod(sides) * kind.itemsize, "pinned")
    return np.ndarray(sides, kind, memory)


def copy(target: object, source: object, stream: Stream | None = None) -> None:
    """Copies bytes between contiguous buffers of one size, at least one of them on the device.

    With a stream it is only queued, and pinned memory must stay as it is until that is done.
    """
    to, origin = _bytes_of(target), _bytes_of(source)
    if not to.flags.writeable:
        raise ValueError("the target of a copy is read-only")
    if to.size != origin.size:
        raise ValueError(f"cannot copy {origin.size} bytes into {to.size}")
    if not isinstance(to, Window) and not isinstance(origin, Window):
        raise TypeError("neither side of this copy is on the device")
    _work.transfer(origin, to, handle_of(stream))


def _bytes_of(value: Any) -> Host:
    array: Host | None = _protocols.window_of(value)
    if array is None:
        array = np.asarray(value if isinstance(value, np.ndarray) else memoryview(value))
    if not array.flags.forc or array.dtype.hasobject:
        raise ValueError("a copy of bytes needs contiguous numbers; use an Array's get or set")
    return (array if array.flags.c_contiguous else array.T).reshape(-1).view(np.uint8)


class PoolUsage(NamedTuple):
    """In bytes."""

    used: int
    idle: int


def pool_usage() -> PoolUsage:
    return PoolUsage(*native.pool_usage())


def trim_pool() -> None:
    """Hands the pool's idle memory back to the driver, for other libraries to use."""
    native.trim_pool()
