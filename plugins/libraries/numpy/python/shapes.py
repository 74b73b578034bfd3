"""Views under other shapes."""

import numpy as np


def size(a, axis=None):
    return np.asarray(a).size if axis is None else np._count(np.asarray(a), axis)


def _in_reading_order(a, order):
    """A view and "C" or "F", which together read the elements as `order` does."""
    a = np.asarray(a)
    if order == "K":
        return a.transpose(np._order(a)), "C"
    return a, ("F" if np._is_fortran(a) else "C") if order == "A" else order


def ravel(a, order="C"):
    a, order = _in_reading_order(a, order)
    return np.reshape(np.asarray(a, order=order), -1, order)


def expand_dims(a, axis):
    a = np.asarray(a)
    ndim = a.ndim + (len(axis) if isinstance(axis, (tuple, list)) else 1)
    added = np._axes(axis, ndim)
    return a[tuple(None if k in added else slice(None) for k in range(ndim))]


def squeeze(a, axis=None):
    if isinstance(a, np.generic) and axis is None:
        return a
    a = np.asarray(a)
    dropped = [k for k in np._axes(axis, a.ndim) if axis is not None or a.shape[k] == 1]
    for k in dropped:
        if a.shape[k] != 1:
            raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return a[(*[0 if k in dropped else slice(None) for k in range(a.ndim)], ...)]


def swapaxes(a, axis1, axis2):
    axes = list(range(np.ndim(a)))
    i, j = np._axis(axis1, len(axes)), np._axis(axis2, len(axes))
    axes[i], axes[j] = j, i
    return np.transpose(a, axes)


def moveaxis(a, source, destination):
    a = np.asarray(a)
    source, destination = np._axes(source, a.ndim), np._axes(destination, a.ndim)
    if len(source) != len(destination):
        raise ValueError("`source` and `destination` must have the same number of elements")
    axes = [k for k in range(a.ndim) if k not in source]
    for place in tuple(range(a.ndim)):
        moved = [k for k, to in zip(source, destination) if to == place]
        axes = axes[:place] + moved + axes[place:]
    return a.transpose(axes)


def matrix_transpose(x, /):
    if np.ndim(x) < 2:
        raise ValueError("matrix transpose with ndim < 2 is undefined")
    return swapaxes(x, -1, -2)


def permute_dims(a, axes=None):
    return np.transpose(a, axes)


def broadcast_arrays(*args):
    shape = np.broadcast_shapes(*[np.shape(a) for a in args])
    return tuple(np.asarray(a) if np.shape(a) == shape else np.broadcast_to(a, shape) for a in args)


def flip(m, axis=None):
    m = np.asarray(m)
    flipped = np._axes(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if k in flipped else 1) for k in range(m.ndim))]


def fliplr(m):
    if np.ndim(m) < 2:
        raise ValueError("Input must be >= 2-d.")
    return flip(m, 1)


def flipud(m):
    return flip(m, 0)


def rot90(m, k=1, axes=(0, 1)):
    i, j = np._axes(axes, np.ndim(m))
    if k % 2 == 0:
        return flip(m, () if k % 4 == 0 else (i, j))
    return swapaxes(flip(m, j if k % 4 == 1 else i), i, j)


def _one_or_all(arrays):
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def atleast_1d(*arys):
    return _one_or_all([np.array(a, copy=None, ndmin=1) for a in arys])


def atleast_2d(*arys):
    return _one_or_all([np.array(a, copy=None, ndmin=2) for a in arys])


def atleast_3d(*arys):
    return _one_or_all(
        [np.asarray(a) if np.ndim(a) > 2 else atleast_2d(a)[..., None] for a in arys]
    )


def _method_reshape(a, *shape, order="C"):
    result = np.reshape(a, shape[0] if len(shape) == 1 else shape, order)
    return result if isinstance(a, np.ndarray) else np._scalar(result)


def _method_transpose(a, *axes):
    return np.transpose(a, axes if len(axes) > 1 else axes[0] if axes else None)


def _method_flatten(a, order="C"):
    a, order = _in_reading_order(a, order)
    return np.reshape(np.array(a, order=order), -1, order)


class _Flags:
    _stands_for = "flags object"

    def __init__(self, array):
        if not isinstance(array, np.ndarray):
            np._refuse("the flags of a scalar cannot be compiled")
        self.c_contiguous = self.contiguous = np._is_contiguous(array)
        self.f_contiguous = self.fortran = np._is_contiguous(array.T)
        self.writeable = np._is_writeable(array)

    def __getitem__(self, name):
        return getattr(self, name.lower())
