"""Making sparse matrices."""

import numpy as np


def _index_vectors(given, is_array):
    """A sparse array keeps indices of 64 bits, and a sparse matrix narrows them if it can."""
    vectors = [np.asarray(part) for part in given]
    if any([part.ndim != 1 or part.dtype.kind not in "iu" for part in vectors]):
        np._refuse("the indices of a sparse matrix can be compiled only as vectors of integers")
    is_wide = is_array and any([part.dtype.itemsize == 8 for part in vectors])
    if not is_wide and any([np.any(abs(part) >= 2**31) for part in vectors]):
        _beyond_limit("these indices of a sparse matrix need more than 32 bits")
    return [part.astype(np.int64 if is_wide else np.int32, copy=False) for part in vectors]


def _require_within(positions, count):
    if np.any((positions < 0) | (positions >= count)):
        raise ValueError("an index is negative, or exceeds the matrix's dimensions")


def _extent(positions):
    return int(positions.max()) + 1


def _from_coordinates(format, is_array, data, positions, shape):
    rows, columns = _index_vectors(positions, is_array)
    shape = (_extent(rows), _extent(columns)) if shape is None else np._shape(shape)
    if data.shape != rows.shape or data.shape != columns.shape:
        raise ValueError("all index and data arrays must have the same length")
    _require_within(rows, shape[0])
    _require_within(columns, shape[1])
    return _from_entries(format, is_array, shape, rows, columns, data)


def _from_pointers(format, is_array, data, positions, shape):
    indices, pointers = _index_vectors(positions, is_array)
    step = 1 if format == "csr" else -1
    lines, places = (
        (len(pointers) - 1, _extent(indices)) if shape is None else np._shape(shape)[::step]
    )
    if (
        len(pointers) != lines + 1
        or data.shape != indices.shape
        or pointers[0] != 0
        or pointers[-1] > len(data)
    ):
        raise ValueError("the index pointers do not suit the shape, the indices and the data")
    if np.any(np.diff(pointers) < 0):
        raise ValueError("the index pointers must not fall")
    count = int(pointers[-1])
    _require_within(indices[:count], places)
    return _made(format, is_array, (lines, places)[::step], data[:count], indices[:count], pointers)


def _from_diagonals(is_array, data, offsets, shape):
    data, offsets = np.atleast_2d(data), np.atleast_1d(offsets).astype(np.int32)
    if shape is None or data.ndim != 2 or offsets.shape != (len(data),):
        raise ValueError("expected a shape, and a row of data for each offset")
    if np.count_nonzero(offsets[:, None] == offsets) != len(offsets):
        raise ValueError("offset array contains duplicates")
    return _made("dia", is_array, np._shape(shape), data, offsets)


def _constructed(format, is_array, given, shape, dtype):
    if issparse(given):
        made = given.asformat(format)
        return made if dtype is None else made.astype(dtype)
    if not isinstance(given, tuple):
        dense = np.asarray(given, dtype) if is_array else np.atleast_2d(np.asarray(given, dtype))
        if dense.ndim != 2 or shape is not None:
            np._refuse("a sparse matrix can be compiled only from a dense one of two axes, alone")
        rows, columns = [part.astype(np.int32) for part in np.nonzero(dense)]
        return _from_entries(format, is_array, dense.shape, rows, columns, dense[rows, columns])
    if np.ndim(given[0]) == 0:
        none = np.zeros(0, np.int32)
        return _from_entries(format, is_array, np._shape(given), none, none, np.zeros(0, dtype))
    data = np.asarray(given[0], dtype)
    if format == "dia":
        return _from_diagonals(is_array, data, given[1], shape)
    if len(given) == 2:
        return _from_coordinates(format, is_array, data, given[1], shape)
    if format == "coo":
        raise TypeError("invalid input format")
    return _from_pointers(format, is_array, data, given[1:], shape)


def _banded(is_array, diagonals, offsets, shape, format, dtype):
    is_one = np.ndim(offsets) == 0
    diagonals = [np.atleast_1d(part) for part in ((diagonals,) if is_one else tuple(diagonals))]
    offsets = np._items(offsets)
    if len(diagonals) != len(offsets) or diagonals[0].ndim != 1:
        raise ValueError("Different number of diagonals and offsets.")
    rows, columns = (
        (len(diagonals[0]) + abs(offsets[0]),) * 2 if shape is None else np._shape(shape)
    )
    common = np.result_type(*diagonals)
    data = np.zeros((len(offsets), columns), np._inexact(common) if dtype is None else dtype)
    for d, (values, offset) in tuple(enumerate(zip(diagonals, offsets))):
        length = min(rows + offset, columns - offset, rows, columns)
        if length < 0:
            raise ValueError("an offset is out of bounds")
        data[d, max(offset, 0) : max(offset, 0) + length] = values[:length]
    return _from_diagonals(is_array, data, offsets, (rows, columns)).asformat(format)


def diags_array(diagonals, /, *, offsets=0, shape=None, format=None, dtype=None):
    return _banded(True, diagonals, offsets, shape, format, dtype)


def diags(diagonals, offsets=0, shape=None, format=None, dtype=None):
    return _banded(False, diagonals, offsets, shape, format, dtype)


def spdiags(data, diags, m, n=None, format=None):
    return _from_diagonals(False, np.asarray(data), diags, m if n is None else (m, n)).asformat(
        format
    )


def _unit(is_array, m, n, k, dtype, format):
    n = m if n is None else n
    return _from_diagonals(
        is_array, np.ones((1, max(min(m + k, n), 0)), dtype), k, (m, n)
    ).asformat(format)


def eye_array(m, n=None, *, k=0, dtype=float, format=None):
    return _unit(True, m, n, k, dtype, format)


def eye(m, n=None, k=0, dtype=float, format=None):
    return _unit(False, m, n, k, dtype, format)


def identity(n, dtype=float, format=None):
    return eye(n, n, 0, dtype, format)


def kron(A, B, format=None):
    if format not in ("csr", "csc", "coo") or not issparse(A) or not issparse(B):
        np._refuse(
            "kron can be compiled for sparse operands, with the format 'csr', 'csc' or 'coo'"
        )
    shape = A.shape[0] * B.shape[0], A.shape[1] * B.shape[1]
    if max(shape) >= 2**31:
        _beyond_limit("these indices of a sparse matrix need more than 32 bits")
    outer, inner = A._entries(), B._entries()
    rows, columns = [np.add.outer(outer[k] * B.shape[k], inner[k]).ravel() for k in (0, 1)]
    values = np.outer(outer[2], inner[2]).ravel()
    return _from_entries(format, A._is_array or B._is_array, shape, rows, columns, values)


def kronsum(A, B, format=None):
    if A.shape[0] != A.shape[1] or B.shape[0] != B.shape[1]:
        raise ValueError("A and B must be square")
    dtype, is_array = np.result_type(A.dtype, B.dtype), A._is_array or B._is_array
    units = [_unit(is_array, part.shape[0], None, 0, dtype, None) for part in (B, A)]
    return (kron(units[0], A, "coo") + kron(B, units[1], "coo")).asformat(format)
