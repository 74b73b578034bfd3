"""The functions of the module `dace` that NumPy can express."""

import numpy as np


def define_local(dimensions, dtype=np.float32, strides=None, storage=None, lifetime=None):
    return ndarray(dimensions, dtype, strides)


def ndarray(shape, dtype=np.float64, strides=None, storage=None, lifetime=None):
    if strides is None:
        return np.empty(shape, dtype)
    # A dense array whose axes are padded, and in the order of the strides, has them.
    axes = range(len(shape))
    places = [
        sum([1 for j in axes if strides[j] > strides[k] or (strides[j] == strides[k] and j < k)])
        for k in axes
    ]
    order = [places.index(place) for place in axes]
    steps = [strides[k] for k in order]
    padded = [shape[order[0]]] + [steps[k] // max(steps[k + 1], 1) for k in range(len(steps) - 1)]
    storage = np.empty([max(padded[k], shape[order[k]]) for k in axes] + [max(steps[-1], 1)], dtype)
    return np.transpose(storage[(*[slice(shape[k]) for k in order], 0)], places)


def tensordot(a, b, axes=2, out_axes=None):
    product = np._tensordot(a, b, axes)
    return product if out_axes is None else np.transpose(product, out_axes).copy()


def define_local_scalar(dtype=np.float32, storage=None, lifetime=None):
    return np.zeros((), dtype)


def scalar(dtype=np.float32, storage=None, lifetime=None):
    return np.zeros(1, dtype)


def unroll(items):
    return items


def nounroll(items):
    return items


def in_program():
    return True


def elementwise(function, x, out=None):
    if out is None:
        return np.vectorize(function, otypes=[x.dtype])(x)
    out[...] = np.vectorize(function, otypes=[out.dtype])(x)


# DaCe takes the slice A[:, 0:1] for a vector. Elsewhere, broadcasting hides the difference.
def outer(ufunc, a, b, /, *, out=None, **options):
    a, b = [
        x[:, 0] if x.ndim == 2 and x.shape[1] == 1 else x for x in (np.asarray(a), np.asarray(b))
    ]
    return ufunc(a[(..., *[None] * b.ndim)], b, out, **options)


def reduce(function, array, out=None, axis=None, identity=None):
    axes = (
        range(array.ndim) if axis is None else axis if isinstance(axis, (tuple, list)) else (axis,)
    )
    axes = [k % array.ndim for k in axes]
    kept = [k for k in range(array.ndim) if k not in axes]
    shape = [array.shape[k] for k in kept]
    count, depth = 1, 1
    for extent in shape:
        count = count * extent
    for k in axes:
        depth = depth * array.shape[k]
    rows = np.transpose(array, kept + axes).reshape(count, depth)
    start = 1 if identity is None and out is None else 0
    if identity is not None:
        totals = np.full(count, identity, array.dtype if out is None else out.dtype)
    else:
        totals = rows[:, 0].copy() if out is None else out.flatten()
    for i in range(count):
        total = totals[i]
        for k in range(start, depth):
            total = totals.dtype.type(function(total, rows[i, k]))
        totals[i] = total
    if out is None:
        return totals.reshape(shape) if len(kept) > 0 else totals[0]
    out[...] = totals.reshape(out.shape)
