"""Copies of arguments, for calls that must leave the user's own as they are."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


def copy_of_array(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """With the same strides, for which a program was compiled."""
    if array.flags.c_contiguous or array.flags.f_contiguous:
        return array.copy("K")
    low, high = np.lib.array_utils.byte_bounds(array)
    offset = array.__array_interface__["data"][0] - low
    made: np.ndarray[Any, Any] = np.ndarray(
        array.shape, array.dtype, bytearray(high - low), offset, array.strides
    )
    made[...] = array
    return made


class Copier:
    """Makes deep copies. What cannot be copied, such as an open file or a lock, is shared."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._arguments = args, kwargs
        self._shared: dict[int, object] = {}
        self._find_uncopyable(self._arguments, set())

    def __call__(self) -> Arguments:
        args, kwargs = self._arguments
        arrays = (one for one in (*args, *kwargs.values()) if type(one) is np.ndarray)
        made = {id(array): copy_of_array(array) for array in arrays if not array.dtype.hasobject}
        return copy.deepcopy(self._arguments, self._shared | made)

    def _can_copy(self, value: object) -> bool:
        try:
            copy.deepcopy(value, dict(self._shared))
        except Exception:  # It runs the user's own __reduce__ or __deepcopy__.
            return False
        return True

    def _find_uncopyable(self, value: object, seen: set[int]) -> None:
        if id(value) in seen or self._can_copy(value):
            return
        seen.add(id(value))
        for part in _parts_of(value):
            self._find_uncopyable(part, seen)
        if not self._can_copy(value):
            self._shared[id(value)] = value


def _parts_of(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list | tuple | set):
        return value
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
    is_module = isinstance(value, type(copy))
    attributes = () if is_module else getattr(value, "__dict__", {}).values()
    return [*attributes, *(getattr(value, name, None) for name in slots)]
