"""Arrays and scalars of a plugin's element type, which compiled code sees as their storage."""

from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr


class _Original:
    """The base of an argument's storage, by which a result is known to be that argument."""

    def __init__(self, value: Any, storage: Any) -> None:
        self.value = value
        self.__array_interface__ = storage.__array_interface__


def element_type(value: object) -> str:
    """The name under which a plugin may have its rules, or "" if none could."""
    if type(value) is not np.ndarray and not isinstance(value, np.generic):
        return ""
    dtype = value.dtype
    return "" if dtype.hasobject or not dtype.isnative else dtype.type.__name__


def description(value: Any) -> object:
    return dtype_to_descr(value.dtype)


def storage_of(value: Any, name: str) -> object:
    """None if its elements are not made of such parts."""
    count, rest = divmod(value.itemsize, np.dtype(name).itemsize)
    # With an axis of parts, an array without axes could not be told from a scalar.
    if rest or not count or (count > 1 and type(value) is np.ndarray and value.ndim == 0):
        return None
    storage = np.asarray(value).view(name if count == 1 else (name, count))
    if count == 1 and isinstance(value, np.generic):
        return storage[()]
    return np.asarray(_Original(value, storage))


def from_storage(storage: Any, described: Any) -> object:
    dtype = descr_to_dtype(described)
    if isinstance(storage.base, _Original) and storage.base.value.dtype == dtype:
        return storage.base.value
    if storage.itemsize == dtype.itemsize:
        return storage.view(dtype)
    if storage.strides[-1] != storage.itemsize:
        storage = storage.copy()
    elements = storage.view(dtype)[..., 0]
    return elements if elements.ndim else elements[()]
