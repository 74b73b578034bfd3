"""Going through an array's elements in a row, and seeing its bytes as another type."""

import builtins
import math

import numpy as np


class _Flat:
    def __init__(self, base):
        self.base = base

    def _index(self, k):
        a = self.base
        if not -a.size <= k < a.size:
            raise IndexError("index is out of bounds for the flattened array")
        return _unravelled(k + a.size if k < 0 else k, a.shape)

    def __len__(self):
        return self.base.size

    def __iter__(self):
        return builtins._lazily(
            self.base.size, lambda k: self.base[_unravelled(k, self.base.shape)]
        )

    def __array__(self):
        return self.base.ravel()

    def __getitem__(self, key):
        return self.base[self._index(key)] if np.isscalar(key) else self.base.ravel()[key].copy()

    def __setitem__(self, key, values):
        if np.isscalar(key):
            self.base[self._index(key)] = values
        else:
            np.put(self.base, np.arange(self.base.size)[key], values)

    def copy(self):
        return self.base.flatten()


def _unravelled(k, shape):
    return tuple(k // np._stride(shape, axis, "C") % n for axis, n in enumerate(shape))


def _flat(a):
    return _Flat(np.asarray(a))


def _method_view(a, dtype=None):
    result = np._reinterpret(a, a.dtype if dtype is None else dtype)
    return result[()] if np.isscalar(a) else result


def ndindex(*shape):
    shape = np._shape(shape[0] if len(shape) == 1 else shape)
    return builtins.iter(builtins._lazily(math.prod(shape), lambda k: _unravelled(k, shape)))


def ndenumerate(arr):
    a = np.asarray(arr)
    return zip(ndindex(a.shape), a.flat)


def fromiter(iter, dtype, count=-1):
    items = np.array(iter, dtype)
    if count > len(items):
        raise ValueError("iterator too short")
    return items if count < 0 else items[:count].copy()
