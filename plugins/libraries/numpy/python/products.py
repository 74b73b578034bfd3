"""Products of vectors, matrices and tensors."""

import math

import numpy as np


def dot(a, b, out=None):
    a, b = np.asarray(a), np.asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        by_blas = max(a.ndim, b.ndim) <= 2 and np.result_type(a, b).kind in "fc"
        return np._into(out, np._arranged(a * b) if by_blas else a * b)
    if a.ndim == 1 or b.ndim <= 2:
        return np._into(out, np._arranged(a @ b))
    return np._into(out, tensordot(a, b, (-1, -2)))


def vdot(a, b, /):
    with np.errstate(all="ignore"):
        return np.ravel(a).conj() @ np.ravel(b)


def inner(a, b, /):
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return dot(a, b)
    return np._scalar(tensordot(a, b, (-1, -1)))


def outer(a, b, out=None):
    return np.multiply(np.reshape(a, -1)[:, None], np.reshape(b, -1), out)


def vecdot(x1, x2, /, *, axis=-1):
    rows, columns = np.moveaxis(x1, axis, -1).conj(), np.moveaxis(x2, axis, -1)
    return np._scalar((rows[..., None, :] @ columns[..., None])[..., 0, 0])


def tensordot(a, b, axes=2):
    return _tensordot(a, b, axes)


# DaCe's dialect has a tensordot of its own, which calls this.
def _tensordot(a, b, axes):
    a, b = np.asarray(a), np.asarray(b)
    left, right = axes if np._is_sequence(axes) else (range(-axes, 0), range(axes))
    left, right = np._axes(left, a.ndim), np._axes(right, b.ndim)
    if [a.shape[k] for k in left] != [b.shape[k] for k in right]:
        raise ValueError("shape-mismatch for sum")
    a, b = np._lanes(a, left), np._lanes(b, right)
    if b.ndim > 2 and a.size <= 36 and np.result_type(a, b) != np.float16:
        # A few coefficients mix whole arrays, which then keep their shape and can be fused.
        spread = a[(..., *(None,) * (b.ndim - 1), slice(None))]
        return np._arranged(np.einsum("...k,...k->...", spread, b))
    rows = a.reshape(math.prod(a.shape[:-1]), a.shape[-1])
    columns = b.reshape(math.prod(b.shape[:-1]), b.shape[-1])
    return (rows @ columns.T).reshape(a.shape[:-1] + b.shape[:-1])


def kron(a, b):
    ndim = max(np.ndim(a), np.ndim(b))
    a, b = np.array(a, copy=None, ndmin=ndim), np.array(b, copy=None, ndmin=ndim)
    blocks = a[(slice(None), None) * ndim] * b[(None, slice(None)) * ndim]
    return np._scalar(np.reshape(blocks, [m * n for m, n in zip(a.shape, b.shape)]))


def cross(a, b, axisa=-1, axisb=-1, axisc=-1, axis=None):
    if axis is not None:
        axisa, axisb, axisc = axis, axis, axis
    a, b = np.moveaxis(a, axisa, -1), np.moveaxis(b, axisb, -1)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError("incompatible dimensions for cross product (dimension must be 3)")
    parts = [a[..., j] * b[..., k] - a[..., k] * b[..., j] for j, k in ((1, 2), (2, 0), (0, 1))]
    return np.moveaxis(np._concatenate([np.expand_dims(p, -1) for p in parts], -1), -1, axisc)


def _vector(a):
    a = np.atleast_1d(a)
    if a.ndim > 1 or len(a) == 0:
        raise ValueError("the operands must be one-dimensional and not empty")
    return a


def _heads(a, v, count):
    """The products of `v` with the last windows that start before `a` does."""

    def overlap(i):
        missing = count - i[0]
        return a[: len(v) - missing] @ v[missing:]

    with np.errstate(all="ignore"):
        return np._tabulate(count, np.result_type(a, v), overlap)


def _tails(a, v, count):
    """Those with the first windows that end after it."""

    def overlap(i):
        length = len(v) - 1 - i[0]
        return a[len(a) - length :] @ v[:length]

    with np.errstate(all="ignore"):
        return np._tabulate(count, np.result_type(a, v), overlap)


def _correlate(a, v, mode):
    """`a` is at least as long as `v`. Whole windows are a product, which is far quicker."""
    a, v = np.ascontiguousarray(a), np.ascontiguousarray(v)
    if mode not in ("valid", "same", "full"):
        raise ValueError("mode must be one of 'valid', 'same', or 'full'")
    with np.errstate(all="ignore"):
        whole = np.lib.stride_tricks.sliding_window_view(a, len(v)) @ v
    if mode == "valid":
        return whole
    before = len(v) - 1 if mode == "full" else len(v) // 2
    after = len(v) - 1 if mode == "full" else len(v) - 1 - before
    return np.concatenate([_heads(a, v, before), whole, _tails(a, v, after)])


def correlate(a, v, mode="valid"):
    a, v = _vector(a), _vector(v).conj()
    return _correlate(a, v, mode) if len(a) >= len(v) else _correlate(v, a, mode)[::-1].copy()


def convolve(a, v, mode="full"):
    a, v = _vector(a), _vector(v)
    return _correlate(a, v[::-1], mode) if len(a) >= len(v) else _correlate(v, a[::-1], mode)


def matvec(x1, x2, /):
    if np.ndim(x1) < 2 or np.ndim(x2) < 1:
        raise ValueError("matvec: an operand does not have enough dimensions")
    return (x1 @ np.asarray(x2)[..., None])[..., 0]


def vecmat(x1, x2, /):
    return matvec(np.matrix_transpose(x2), np.conj(x1))
