"""Coordinate grids, and conversions between kinds of index."""

import math

import numpy as np


def _on_axis(vector, axis, ndim):
    return vector[np._replaced((None,) * ndim, axis, slice(None))]


def _open_grid(vectors):
    return tuple(_on_axis(vector, k, len(vectors)) for k, vector in enumerate(vectors))


def _full_grid(vectors, dtype):
    """As one expression, so that whoever takes a coordinate computes it, and nothing is stored."""
    axis = _on_axis(np.arange(len(vectors)), 0, len(vectors) + 1)
    grid = np.zeros((len(vectors), *[len(vector) for vector in vectors]), dtype)
    for k, coordinate in tuple(enumerate(_open_grid(vectors))):
        grid = np.where(axis == k, coordinate, grid)
    return grid


def meshgrid(*xi, copy=True, sparse=False, indexing="xy"):
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    grids = _open_grid([np.reshape(x, -1) for x in xi])
    if indexing == "xy" and len(xi) > 1:
        grids = tuple(grid.swapaxes(0, 1) for grid in grids)
    if not sparse:
        grids = np.broadcast_arrays(*grids)
    return tuple(grid.copy() for grid in grids) if copy else grids


def indices(dimensions, dtype=int, sparse=False):
    vectors = [np.arange(n).astype(dtype) for n in np._shape(dimensions)]
    return _open_grid(vectors) if sparse else _full_grid(vectors, dtype)


def fromfunction(function, shape, *, dtype=float, **kwargs):
    return function(*indices(shape, dtype), **kwargs)


def ix_(*args):
    vectors = [np.asarray(a) for a in args]
    if any(vector.ndim != 1 for vector in vectors):
        raise ValueError("Cross index must be 1 dimensional")
    return _open_grid([np.flatnonzero(v) if v.dtype.kind == "b" else v for v in vectors])


def _bounds(part):
    return 0 if part.start is None else part.start, part.stop, 1 if part.step is None else part.step


def _points(part):
    """What a slice stands for in np.r_: an imaginary step is a number of points."""
    start, stop, step = _bounds(part)
    if np.iscomplexobj(step):
        return np.linspace(start, stop, int(abs(step)))
    return np.arange(start, stop, step)


def _grid_axis(part, dtype):
    start, stop, step = _bounds(part)
    if np.iscomplexobj(step):
        count = int(abs(step))
        step = (stop - start) / max(count - 1, 1)
    elif dtype.kind == "f":
        count = math.ceil((stop - start) / step)
    else:
        count = -((start - stop) // step)
    return np._tabulate(count, dtype, lambda i: i[0]) * step + start


def _grid_axes(key):
    bounds = [abs(bound) for part in key for bound in _bounds(part)]
    dtype = np.result_type(0, *bounds)
    return [_grid_axis(part, dtype).astype(dtype, copy=False) for part in key]


def _lone_axis(part):
    return _grid_axes((part,))[0] if np.iscomplexobj(_bounds(part)[2]) else _points(part)


def _subscript_mgrid(key):
    if isinstance(key, slice):
        return _lone_axis(key)
    vectors = _grid_axes(key)
    return _full_grid(vectors, vectors[0].dtype)


def _subscript_ogrid(key):
    return _lone_axis(key) if isinstance(key, slice) else _open_grid(_grid_axes(key))


def _stride(shape, axis, order):
    if order not in ("C", "F"):
        raise ValueError("only 'C' or 'F' order is permitted")
    return math.prod(shape[axis + 1 :] if order == "C" else shape[:axis])


def unravel_index(indices, shape, order="C"):
    flat, shape = np._integers(indices), np._shape(shape)
    if np.any((flat < 0) | (flat >= math.prod(shape))):
        raise ValueError("index is out of bounds for array with this size")
    return tuple(flat // _stride(shape, k, order) % n for k, n in enumerate(shape))


def ravel_multi_index(multi_index, dims, mode="raise", order="C"):
    parts, dims = [np._integers(part) for part in multi_index], np._shape(dims)
    if len(parts) != len(dims):
        raise ValueError("parameter multi_index must have one item for each dimension")
    parts = [np._confine(part, n, mode) for part, n in zip(parts, dims)]
    for part, n in zip(parts, dims):
        if np.any((part < 0) | (part >= n)):
            raise ValueError("invalid entry in coordinates array")
    return sum(part * _stride(dims, k, order) for k, part in enumerate(parts))
