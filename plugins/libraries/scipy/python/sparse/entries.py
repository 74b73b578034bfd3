"""Work on the entries of sparse matrices, as vectors of rows, columns and values.

The files of this folder are joined into the module scipy.sparse. Like SciPy, a product trusts the
indices of a matrix, which were checked when it was made.
"""

import numpy as np


def _at(vector, k):
    return np._unchecked(vector, k)


def _put(vector, k, value):
    np._reindex(vector, (), lambda _: (np._index(k),))[()] = value


def _span(pointers, line):
    return range(np._index(_at(pointers, line)), np._index(_at(pointers[1:], line)))


def _lines_of(pointers):
    """The line of each entry of a compressed matrix."""
    lines = np.empty(pointers[-1], pointers.dtype)
    for line in range(len(pointers) - 1):
        for k in _span(pointers, line):
            _put(lines, k, np.int64(line))
    return lines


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
