"""Overlapping views."""

import numpy as np


def sliding_window_view(x, window_shape, axis=None, *, writeable=False):
    x = np.asarray(x)
    window = np._shape(window_shape)
    axes = range(x.ndim) if axis is None else [np._axis(k, x.ndim) for k in np._items(axis)]
    if len(window) != len(axes):
        raise ValueError("window_shape must have one entry for each axis")
    if writeable:
        np._refuse("overlapping windows cannot be written in compiled code; write to slices")
    shape = list(x.shape)
    for k, width in zip(axes, window):
        if shape[k] < width:
            raise ValueError("window shape cannot be larger than input array shape")
        shape[k] -= width - 1

    def source(i):
        offsets = list(zip(axes, i[x.ndim :]))
        return [i[k] + sum(d for along, d in offsets if along == k) for k in range(x.ndim)]

    return np._reindex(x, (*shape, *window), source, writeable=False)


def as_strided(x, shape=None, strides=None, subok=False, writeable=True):
    x = np.asarray(x)
    shape = x.shape if shape is None else np._shape(shape)
    if strides is None:
        np._refuse("as_strided can be compiled only with strides; pass them")
    if len(strides) != len(shape):
        raise ValueError("mismatch in length of strides and shape")
    if any([step % x.itemsize != 0 for step in strides]):
        raise ValueError("compiled code needs strides that are multiples of the itemsize")
    return np._restride(x, shape, [step // x.itemsize for step in strides])
