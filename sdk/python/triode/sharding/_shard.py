"""The windows by which the native module knows shards. See native/shards.hpp."""

from __future__ import annotations

import functools
import threading
import weakref
from typing import Any, ClassVar

import numpy as np

from triode.sharding._mesh import Mesh


class Shard(np.ndarray[Any, Any]):
    layout: ClassVar[tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...], bool]]
    """The mesh's shape, the mesh axis of each axis, the whole shape, and whether it is on a GPU."""
    source: weakref.ref[Any] | None = None

    def __repr__(self) -> str:
        return f"<shard of {self.dtype}, shape {self.shape}>"

    __str__ = __repr__


@functools.cache
def type_for(*layout: Any) -> type[Shard]:
    return type("Shard", (Shard,), {"layout": layout})


class _Latest(threading.local):
    mesh: Mesh | None = None


# Compiled code knows a mesh by its shape. Results take the names from their call's arguments.
latest = _Latest()
