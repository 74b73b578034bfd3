"""The calls of fdtdx's sharding module."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from triode._native import sharding as native
from triode.cuda._window import integers
from triode.sharding._array import Backend, ShardedArray
from triode.sharding._mesh import Mesh, NamedSharding, PartitionSpec, size
from triode.sharding._shard import latest


def _every_rank() -> Mesh:
    return Mesh((size(),), ("shard",))


def get_named_sharding_from_shape(shape: Sequence[int], sharding_axis: int) -> NamedSharding:
    """Over all ranks, on a mesh whose one axis is called "shard"."""
    if not -len(shape) <= sharding_axis < len(shape):
        raise ValueError(f"shape {tuple(shape)} has no axis {sharding_axis} to shard")
    names = ("shard" if k == sharding_axis % len(shape) else None for k in range(len(shape)))
    return NamedSharding(_every_rank(), PartitionSpec(*names))


def create_named_sharded_matrix(
    shape: Sequence[int],
    value: complex,
    sharding_axis: int,
    dtype: DTypeLike,
    backend: Backend,
    *,
    uneven: bool = False,
) -> ShardedArray:
    """Each rank allocates and fills its own block.

    An axis of length one gives way to the first that is longer. ValueError is raised if the number
    of ranks does not divide its length, unless `uneven`.
    """
    latest.mesh = _every_rank()
    element = np.asarray(value, dtype)[()]
    return native.create(
        integers(shape), element, operator.index(sharding_axis), str(backend), uneven
    )


def created_bytes() -> int:
    """Of all that create_named_sharded_matrix has made, on all ranks together."""
    return native.created_bytes()


def get_dtype_bytes(dtype: DTypeLike) -> int:
    return np.dtype(dtype).itemsize


def pretty_print_sharding(sharding: NamedSharding) -> str:
    return repr(sharding)
