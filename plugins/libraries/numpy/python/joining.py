"""Joining and splitting."""

import numpy as np


def stack(arrays, axis=0, out=None, *, dtype=None):
    return np.concatenate([np.expand_dims(a, axis) for a in arrays], axis, out, dtype=dtype)


def unstack(x, /, *, axis=0):
    return tuple(np.moveaxis(x, axis, 0))


def vstack(tup, *, dtype=None):
    return np.concatenate([np.atleast_2d(a) for a in tup], 0, dtype=dtype)


def hstack(tup, *, dtype=None):
    arrays = [np.atleast_1d(a) for a in tup]
    return np.concatenate(arrays, 0 if arrays and arrays[0].ndim == 1 else 1, dtype=dtype)


def dstack(tup):
    return np.concatenate([np.atleast_3d(a) for a in tup], 2)


def _column(a):
    return np.atleast_2d(a).T if np.ndim(a) < 2 else a


def column_stack(tup):
    return np.concatenate([_column(a) for a in tup], 1)


def append(arr, values, axis=None):
    return np.concatenate((arr, values), axis)


def _block_depth(blocks):
    if isinstance(blocks, tuple):
        raise TypeError("only lists can be used to arrange blocks")
    if not isinstance(blocks, list):
        return 0
    depths = [_block_depth(item) for item in blocks]
    if not depths or min(depths) != max(depths):
        raise ValueError("the lists of blocks must be of one depth, and not empty")
    return 1 + depths[0]


def _block_rank(blocks):
    return max(_block_rank(b) for b in blocks) if isinstance(blocks, list) else np.ndim(blocks)


def _assemble(blocks, depth, ndim):
    if depth == 0:
        return np.array(blocks, ndmin=ndim)
    return np.concatenate([_assemble(item, depth - 1, ndim) for item in blocks], -depth)


def block(arrays):
    depth = _block_depth(arrays)
    return _assemble(arrays, depth, max(depth, _block_rank(arrays)))


def _pieces(key):
    """The operands of np.r_ or np.c_, in their common type."""
    items = key if isinstance(key, tuple) else (key,)
    if np._is_text(items[0]):
        np._refuse("a string in np.r_ or np.c_ cannot be compiled; use np.concatenate")
    parts = [np._points(item) if isinstance(item, slice) else np._operand(item) for item in items]
    dtype = np.result_type(*parts)
    return [np.array(part, dtype, copy=None, ndmin=1) for part in parts]


def _subscript_r_(key):
    return np.concatenate(_pieces(key))


def _subscript_c_(key):
    return np.concatenate([_column(part) for part in _pieces(key)], -1)


def array_split(ary, indices_or_sections, axis=0):
    ary = np.asarray(ary)
    axis = np._axis(axis, ary.ndim)
    if np._is_sequence(indices_or_sections):
        cuts = [0, *indices_or_sections, None]
    else:
        sections = int(indices_or_sections)
        if sections <= 0:
            raise ValueError("number sections must be larger than 0.")
        each, extra = divmod(ary.shape[axis], sections)
        cuts = [k * each + min(k, extra) for k in range(sections + 1)]
    return [np._part(ary, axis, start, stop) for start, stop in zip(cuts, cuts[1:])]


def split(ary, indices_or_sections, axis=0):
    if not np._is_sequence(indices_or_sections) and np.shape(ary)[axis] % indices_or_sections:
        raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, axis)


def hsplit(ary, indices_or_sections):
    return split(ary, indices_or_sections, 1 if np.ndim(ary) > 1 else 0)


def dsplit(ary, indices_or_sections):
    if np.ndim(ary) < 3:
        raise ValueError("dsplit only works on arrays of 3 or more dimensions")
    return split(ary, indices_or_sections, 2)


def vsplit(ary, indices_or_sections):
    if np.ndim(ary) < 2:
        raise ValueError("vsplit only works on arrays of 2 or more dimensions")
    return split(ary, indices_or_sections, 0)
