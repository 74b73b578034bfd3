"""Arrays and scalars of a plugin's element type, which compiled code sees as their storage."""

import ast
import math
from typing import Any

import numpy as np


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
    return "" if dtype.hasobject or dtype.metadata or not dtype.isnative else dtype.type.__name__


def part_of(value: Any, name: str) -> object:
    """The description of its "dtype", or its storage as the named type. Each call asks again."""
    return described(value.dtype) if name == "dtype" else _storage(value, np.dtype(name))


def from_storage(storage: Any, description: Any) -> object:
    text = description if isinstance(description, str) else description[0]
    dtype = np.dtype(ast.literal_eval(text) if text[0] in "[{(" else text)
    if isinstance(storage.base, _Original) and str(storage.base.value.dtype) == text:
        return storage.base.value
    parts = storage.shape[-1] if _has_parts(dtype) and storage.ndim else 1
    if parts * storage.itemsize != dtype.itemsize:
        raise TypeError(f"a plugin gave {parts} of {storage.dtype} as an element of {dtype}")
    if not _has_parts(dtype):
        return storage.view(dtype)
    if storage.strides[-1] != storage.itemsize:
        storage = storage.copy()
    elements = storage.view(dtype)[..., 0]
    return elements if elements.ndim else elements[()]


def _has_parts(dtype: np.dtype[Any]) -> bool:
    return issubclass(dtype.type, np.flexible)


def described(dtype: np.dtype[Any]) -> object:
    """As text, because NumPy takes some dtypes for equal that give different results."""
    if dtype.fields is None:
        return str(dtype)
    fields = [(name, *dtype.fields[name][:2]) for name in dtype.names or ()]
    entries = tuple((name, offset, described(own.base), own.shape) for name, own, offset in fields)
    return str(dtype), dtype.itemsize, entries


def _storage(value: Any, part: np.dtype[Any]) -> object:
    """None if its elements are not made of such parts."""
    count, rest = divmod(value.itemsize, part.itemsize)
    if not _has_parts(value.dtype):
        if (count, rest) != (1, 0):
            return None
        storage = value.view(part)
        return storage if isinstance(value, np.generic) else np.asarray(_Original(value, storage))
    # With an axis of parts, an array without axes could not be told from a scalar.
    if rest or not count or (type(value) is np.ndarray and value.ndim == 0):
        return None
    storage = np.asarray(value).view((part, (count,)))
    steps = storage.__array_interface__["data"][0], *storage.strides[:-1]
    if value.dtype.names and math.gcd(*steps) % math.gcd(value.itemsize, 8):
        return None
    return np.asarray(_Original(value, storage))
