"""The layout of a device array, as an ndarray whose elements must never be read.

NumPy then works out every slice, transpose and reshape. See native/device.hpp.
"""

from __future__ import annotations

import operator
from typing import Any, SupportsIndex

import numpy as np


class Window(np.ndarray[Any, Any]):
    source: object = None
    """The user's own object, where a compiled function was given one."""

    lender: object = None
    """Of another library's memory: the stream on which that library works, as _protocols has it."""

    owner: object = None
    """The object that keeps that stream alive."""

    def __array_finalize__(self, parent: object) -> None:
        if isinstance(parent, Window):
            self.lender, self.owner = parent.lender, parent.owner

    def __repr__(self) -> str:
        return f"<window of {self.dtype}, shape {self.shape}>"

    __str__ = __repr__

    @property
    def address(self) -> int:
        return int(self.__array_interface__["data"][0])

    def part(self, key: object) -> Window:
        """Basic indexing alone, and with an ellipsis, so that NumPy always makes a view."""
        items = [_basic(item) for item in (key if isinstance(key, tuple) else (key,))]
        if not any(item is Ellipsis for item in items):
            items.append(Ellipsis)
        view: Window = self[tuple(items)]
        return view

    def order(self) -> list[int]:
        """The axes from slowest to fastest. Those whose strides mean nothing keep their places."""
        axes = [k for k in range(self.ndim) if self.shape[k] > 1 and self.strides[k] != 0]
        ranked = iter(sorted(axes, key=lambda k: -abs(self.strides[k])))
        return [next(ranked) if k in axes else k for k in range(self.ndim)]


def _basic(item: object) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return int(item)
    raise IndexError(
        f"a device array takes integers, slices, ... and None as subscripts, not "
        f"{type(item).__name__}; for the rest, use triode.jit with backend='cuda'"
    )


def integers(values: Any) -> list[int]:
    """From one integer or several."""
    single = isinstance(values, SupportsIndex) and np.ndim(values) == 0  # type: ignore[arg-type]
    return [operator.index(value) for value in ([values] if single else values)]
