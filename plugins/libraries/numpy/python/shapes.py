"""Views under other shapes, and joining."""

import numpy as np


def size(a, axis=None):
    return np.asarray(a).size if axis is None else np.shape(a)[axis]


def ravel(a, order="C"):
    return np.reshape(np.asarray(a, order=order), -1, order)


def expand_dims(a, axis):
    a = np.asarray(a)
    ndim = a.ndim + (len(axis) if isinstance(axis, (tuple, list)) else 1)
    added = np._axes(axis, ndim)
    return a[tuple(None if k in added else slice(None) for k in range(ndim))]


def squeeze(a, axis=None):
    a = np.asarray(a)
    dropped = [k for k in np._axes(axis, a.ndim) if axis is not None or a.shape[k] == 1]
    for k in dropped:
        if a.shape[k] != 1:
            raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return a[(*[0 if k in dropped else slice(None) for k in range(a.ndim)], ...)]


def swapaxes(a, axis1, axis2):
    axes = list(range(np.ndim(a)))
    (i,), (j,) = np._axes(axis1, len(axes)), np._axes(axis2, len(axes))
    axes[i], axes[j] = j, i
    return np.transpose(a, axes)


def flip(m, axis=None):
    m = np.asarray(m)
    flipped = np._axes(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if k in flipped else 1) for k in range(m.ndim))]


def atleast_1d(a):
    a = np.asarray(a)
    return a[None] if a.ndim == 0 else a


def stack(arrays, axis=0, out=None, *, dtype=None):
    return np.concatenate([expand_dims(a, axis) for a in arrays], axis, out, dtype=dtype)


def _method_reshape(a, *shape, order="C"):
    return np.reshape(a, shape[0] if len(shape) == 1 else shape, order)


def _method_transpose(a, *axes):
    return np.transpose(a, axes if len(axes) > 1 else axes[0] if axes else None)


def _method_flatten(a, order="C"):
    return np.reshape(np.array(a, order=order), -1, order)
