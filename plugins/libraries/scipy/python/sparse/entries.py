"""Work on the entries of sparse matrices, as vectors of rows, columns and values.

The files of this folder are joined into the module scipy.sparse. Like SciPy, a product trusts the
indices of a matrix, which were checked when it was made.
"""

import numpy as np


def _at(vector, k):
    return np._unchecked(vector, k)


def _span(pointers, line):
    return range(np._index(_at(pointers, line)), np._index(_at(pointers, line + 1)))


def _lines_of(pointers):
    """The line of each entry of a compressed matrix."""
    lines = np.empty(pointers[-1], pointers.dtype)
    for line in range(len(pointers) - 1):
        for k in _span(pointers, line):
            lines[k] = line
    return lines


def _grouped(lines, count, dtype):
    """The stable order of the entries by their lines, and where each line then starts."""
    pointers = np.zeros(count + 1, dtype)
    for line in lines:
        pointers[line + 1] += 1
    pointers = np.cumsum(pointers, dtype=dtype)
    order, free = np.empty(len(lines), np.int64), pointers.copy()
    for k in range(len(lines)):
        order[free[lines[k]]] = k
        free[lines[k]] += 1
    return order, pointers


def _compressed(lines, places, values, shape, keeps_zeros=True):
    """Values, indices and pointers, with each line in order and repeated places added up."""
    if len(values) >= 2**31 and lines.dtype == np.int32:
        _beyond_limit("these indices of a sparse matrix need more than 32 bits")
    by_place = _grouped(places, shape[1], lines.dtype)[0]
    by_line, starts = _grouped(lines[by_place], shape[0], lines.dtype)
    order = by_place[by_line]
    data, indices, pointers = values[order], places[order], np.zeros_like(starts)
    count = 0
    for line in range(shape[0]):
        total, end = data.dtype.type(0), np._index(starts[line + 1])
        for k in _span(starts, line):
            total += data[k]
            if k + 1 == end or indices[k + 1] != indices[k]:
                data[count], indices[count] = total, indices[k]
                count = np._index(count + (keeps_zeros or total != 0))
                total = data.dtype.type(0)
        pointers[line + 1] = count
    return data[:count].copy(), indices[:count].copy(), pointers


def _gathered_product(data, indices, pointers, dense, dtype):
    """A compressed matrix's lines times a vector, or times each column of a matrix."""

    def total(i):
        value = dtype.type(0)
        for k in _span(pointers, i[0]):
            value += _at(data, k) * np._unchecked(dense, _at(indices, k), *i[1:])
        return value

    return np._tabulate((len(pointers) - 1, *dense.shape[1:]), dtype, total)


def _scattered_product(data, indices, pointers, dense, result):
    for line in range(len(pointers) - 1):
        for k in _span(pointers, line):
            result[_at(indices, k)] += _at(data, k) * dense[line]


def _sparse_product(a, b, dtype):
    """The entries of the product of two matrices by rows, with repeats."""
    lengths = np.diff(b.indptr)
    count = int(lengths[a.indices[: a.nnz]].sum(dtype=np.int64))
    rows, columns = [np.empty(count, np.result_type(a.indices, b.indices)) for _ in (0, 1)]
    values, at = np.empty(count, dtype), 0
    for row in range(a.shape[0]):
        for k in _span(a.indptr, row):
            for m in _span(b.indptr, _at(a.indices, k)):
                rows[at], columns[at], values[at] = row, b.indices[m], a.data[k] * b.data[m]
                at = np._index(at + 1)
    return rows, columns, values
