"""Norms of vectors and matrices."""

import numpy as np


def _vector_norm(x, order, axis, keepdims):
    if np._is_text(order):
        raise ValueError("Invalid norm order for vectors")
    if order is None or order == 2:
        return np.sqrt(np.sum(np._squared_magnitude(x), axis, keepdims=keepdims))
    size = abs(x)
    if order == np.inf:
        return size.max(axis, keepdims=keepdims, initial=0)
    if order == -np.inf:
        return size.min(axis, keepdims=keepdims)
    if order == 0:
        return np.sum(size != 0, axis, size.dtype, keepdims=keepdims)
    if order == 1:
        return size.sum(axis, keepdims=keepdims)
    power = size.dtype.type(order)
    return np.sum(size**power, axis, keepdims=keepdims) ** (1 / power)


def _matrix_norm(x, order):
    """Of the last two axes."""
    if order is None or order == "fro":
        return _vector_norm(x, None, (-2, -1), False)
    if order == "nuc":
        return np.linalg.svdvals(x).sum(-1)
    if np._is_text(order) or abs(order) not in (1, 2, np.inf):
        raise ValueError("Invalid norm order for matrices.")
    sizes = np.linalg.svdvals(x) if abs(order) == 2 else abs(x).sum(-2 if abs(order) == 1 else -1)
    return sizes.max(-1, initial=0) if order > 0 else sizes.min(-1)


def _inexact_array(x):
    x = np.asarray(x)
    return x.astype(np._inexact(x.dtype), copy=False)


def norm(x, ord=None, axis=None, keepdims=False):
    x = _inexact_array(x)
    axes = np._axes(axis, x.ndim)
    if x.dtype.kind == "f" and ord is None and axis is None and not keepdims:
        if x.ndim == 1:
            return np.sqrt(np.dot(x, x))
        if x.ndim in (2, 3) and not np._is_watching():
            in_memory = x.transpose(np._order(x))
            return np.sqrt(np.einsum("ij,ij" if x.ndim == 2 else "ijk,ijk", in_memory, in_memory))
    if len(axes) == 1 or (ord is None and axis is None):
        return _vector_norm(x, ord, axes, keepdims)
    if len(axes) != 2:
        raise ValueError("Improper number of dimensions to norm.")
    result = _matrix_norm(np.moveaxis(x, axes, (-2, -1)), ord)
    return np.expand_dims(result, axes) if keepdims else result


def vector_norm(x, /, *, axis=None, keepdims=False, ord=2):
    x = _inexact_array(x)
    axes = np._axes(axis, x.ndim)
    if len(axes) == 1:
        return _vector_norm(x, ord, axis, keepdims)
    # NumPy merges the axes into a first one, which decides the order of the sum.
    rest = [k for k in range(x.ndim) if k not in axes]
    merged = (
        np.ravel(x)
        if axis is None
        else x.transpose((*axes, *rest)).reshape((np._count(x, axes), *[x.shape[k] for k in rest]))
    )
    result = _vector_norm(merged, ord, 0, False)
    return np._scalar(np.expand_dims(result, axes)) if keepdims else result


def matrix_norm(x, /, *, keepdims=False, ord="fro"):
    return norm(x, ord, (-2, -1), keepdims)


def _condition_by_inverse(x, p):
    singular = np.linalg.slogdet(x).sign == 0
    inverse = np.linalg.inv(
        np.where(singular[..., None, None], np.eye(x.shape[-1], dtype=x.dtype), x)
    )
    product = matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p)
    return np._scalar(np.where(singular, np.inf, product))


def cond(x, p=None):
    x = np.linalg._matrices(x)
    if x.shape[-2] * x.shape[-1] == 0:
        raise np.linalg.LinAlgError("cond is not defined on empty arrays")
    with np.errstate(all="ignore"):
        if p is not None and p != 2 and p != -2:
            return _condition_by_inverse(np.linalg._squares(x), p)
        values = np.linalg.svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
        return np._scalar(np.where(np.isnan(ratio), np.inf, ratio))
