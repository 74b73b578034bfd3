"""Sharded arrays, and the ways to make them."""

from __future__ import annotations

import math
import operator
import os
import weakref
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from triode import cuda
from triode._native import sharding as native
from triode.cuda._window import Window, integers
from triode.sharding._mesh import NamedSharding, PartitionSpec, layout_of, rank
from triode.sharding._shard import Shard, latest

Backend = Literal["cpu", "gpu"]
Host = np.ndarray[Any, Any]


class ShardedArray:
    """An array of which each rank holds one block. Pass it to a function under `triode.jit`.

    Every rank must make the same calls on it, in the same order.
    """

    __slots__ = ("__weakref__", "_shard_window", "sharding")
    __array_ufunc__ = None

    def __init__(self, window: Shard) -> None:
        if not isinstance(window, Shard) or latest.mesh is None:
            raise TypeError("make a sharded array with shard, zeros, full or load")
        self._shard_window = window
        window.source = weakref.ref(self)
        names = (latest.mesh.axis_names[m] if m >= 0 else None for m in window.layout[1])
        self.sharding = NamedSharding(latest.mesh, PartitionSpec(*names))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shard_window.layout[2]

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._shard_window.dtype
        return dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def local(self) -> Any:
        """This rank's block, as a NumPy array or a device array that shares its memory."""
        window = self._shard_window
        return cuda.Array(window.view(Window)) if window.layout[3] else window.view(np.ndarray)

    @property
    def index(self) -> tuple[slice, ...]:
        """Where that block lies in the whole."""
        mesh, axes, shape, _ = self._shard_window.layout
        position = np.unravel_index(rank(), mesh)
        starts = [
            0 if m < 0 else int(position[m]) * n // mesh[m]
            for m, n in zip(axes, shape, strict=True)
        ]
        return tuple(slice(a, a + n) for a, n in zip(starts, self._shard_window.shape, strict=True))

    def gather(self) -> Host:
        """Gives every rank the whole array, on the host."""
        return native.gather(self._shard_window, (0,) * self.ndim, self.shape)

    def reshard(self, sharding: NamedSharding) -> ShardedArray:
        """A copy, which may lie on another mesh."""
        return native.reshard(self._shard_window, _using(sharding))

    def copy(self) -> ShardedArray:
        return self.reshard(self.sharding)

    def __deepcopy__(self, memo: object) -> ShardedArray:
        return self.copy()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a rank holds only its own block; use triode.sharding.save")

    def __getitem__(self, key: object) -> Any:
        """Gives every rank a copy of those elements, on the host."""
        ranges, kept = self._select(key)
        begin = tuple(min(r[0], r[-1]) if r else 0 for r in ranges)
        end = tuple(max(r[0], r[-1]) + 1 if r else 0 for r in ranges)
        box = native.gather(self._shard_window, begin, end)
        steps = (
            slice(None, None, r.step) if stays else 0 for r, stays in zip(ranges, kept, strict=True)
        )
        return box[tuple(steps)]

    def __setitem__(self, key: object, values: ArrayLike) -> None:
        """Each rank sets its own elements, from values that all of them give."""
        ranges, kept = self._select(key)
        shape = [len(r) for r, stays in zip(ranges, kept, strict=True) if stays]
        source = np.broadcast_to(np.asarray(values, self.dtype), shape)
        source = source[tuple(slice(None) if stays else None for stays in kept)]
        taken: list[slice] = []
        placed: list[slice] = []
        for r, own in zip(ranges, self.index, strict=True):
            rising = r if r.step > 0 else r[::-1]
            first, last = (
                len(range(rising.start, edge, rising.step)) for edge in (own.start, own.stop)
            )
            if not (part := rising[first:last]):
                return
            source = source if r.step > 0 else np.flip(source, len(taken))
            taken.append(slice(first, last))
            placed.append(slice(part[0] - own.start, part[-1] - own.start + 1, part.step))
        self.local[tuple(placed)] = source[tuple(taken)]

    def _select(self, key: object) -> tuple[list[range], list[bool]]:
        """The positions along each axis, and whether the axis remains."""
        items: list[Any] = list(key) if isinstance(key, tuple) else [key]
        gap = next((k for k, item in enumerate(items) if item is Ellipsis), len(items))
        del items[gap : gap + 1]
        if len(items) > self.ndim:
            raise IndexError(f"too many indices for an array of {self.ndim} axes")
        items[gap:gap] = [slice(None)] * (self.ndim - len(items))
        ranges = []
        for item, extent in zip(items, self.shape, strict=True):
            if isinstance(item, slice):
                ranges.append(range(extent)[item])
            elif isinstance(item, bool) or not isinstance(item, int | np.integer):
                raise IndexError(
                    "a sharded array takes integers, slices and ...; for the rest, use triode.jit"
                )
            elif not -extent <= item < extent:
                raise IndexError(f"index {item} is out of bounds for size {extent}")
            else:
                ranges.append(range(extent)[operator.index(item) :][:1])
        return ranges, [isinstance(item, slice) for item in items]

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a sharded array does not become a NumPy array unasked; call its gather()")

    def __repr__(self) -> str:
        return f"<sharded array of {self.dtype}, shape {self.shape}, {self.sharding}>"


def _using(sharding: NamedSharding) -> Any:
    layout = layout_of(sharding)
    latest.mesh = sharding.mesh
    return layout


def _is_gpu(backend: Backend) -> bool:
    if backend not in ("cpu", "gpu"):
        raise ValueError(f"Triode has no backend {backend!r} for shards; use 'cpu' or 'gpu'")
    return backend == "gpu"


def shard(whole: ArrayLike, sharding: NamedSharding, backend: Backend = "cpu") -> ShardedArray:
    """Each rank copies its block of an array that all of them have, such as a memory map."""
    return native.shard(np.asarray(whole), _using(sharding), _is_gpu(backend))


def full(
    shape: Any,
    value: complex,
    sharding: NamedSharding,
    dtype: DTypeLike | None = None,
    backend: Backend = "cpu",
) -> ShardedArray:
    return shard(np.broadcast_to(np.asarray(value, dtype), integers(shape)), sharding, backend)


def zeros(
    shape: Any, sharding: NamedSharding, dtype: DTypeLike = float, backend: Backend = "cpu"
) -> ShardedArray:
    return full(shape, 0, sharding, dtype, backend)


def load(
    path: str | os.PathLike[str], sharding: NamedSharding, backend: Backend = "cpu"
) -> ShardedArray:
    """Each rank reads its own block of an .npy file."""
    return native.load(os.fsencode(path), _using(sharding), _is_gpu(backend))


def save(path: str | os.PathLike[str], array: ShardedArray) -> None:
    """Each rank writes its own block of an .npy file, which appears whole or not at all."""
    if not isinstance(array, ShardedArray):
        raise TypeError(f"expected a sharded array, not {type(array).__name__}")
    native.save(os.fsencode(path), array._shard_window)


def argument_of(array: ShardedArray) -> Shard:
    latest.mesh = array.sharding.mesh
    return array._shard_window


def result_of(window: Shard) -> ShardedArray:
    known: ShardedArray | None = window.source() if window.source else None
    return ShardedArray(window) if known is None else known
