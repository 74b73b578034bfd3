"""Builds compressed matrices, with their entries in SciPy's order.

Each is a tuple of values, indices and pointers, and a line is a row of CSR or a column of CSC.
"""

import numpy as np


def _room(count, dtype, index_type):
    if count >= 2**31 and index_type == np.int32:
        _beyond_limit("these indices of a sparse matrix need more than 32 bits")
    return np.empty(count, dtype), np.empty(count, index_type)


def _is_kept(value):
    """An entry that is zero may still have a derivative."""
    return np._is_differentiated() or bool(value != 0)


def _grouped(lines, places, values, count):
    """A counting sort, which keeps the order within a line."""
    data, indices = _room(len(values), values.dtype, lines.dtype)
    # The start of each line lies one place late, and moves to its end as the line is filled.
    pointers = np.zeros(count + 2, lines.dtype)
    lengths, free = pointers[2:], pointers[1:]
    for line in lines:
        _put(lengths, line, _at(lengths, line) + 1)
    np.cumsum(pointers, dtype=lines.dtype, out=pointers)
    for k in range(len(lines)):
        at = _at(free, lines[k])
        _put(data, at, _at(values, k))
        _put(indices, at, _at(places, k))
        _put(free, lines[k], at + 1)
    return data, indices, pointers[:-1]


def _transposed(matrix, places):
    data, indices, pointers = matrix
    lines = _lines_of(pointers)
    return _grouped(indices[: len(lines)], lines, data[: len(lines)], places)


def _is_canonical(matrix):
    """Whether the places rise along each line. They may fall only where a line starts."""
    _, indices, pointers = matrix
    used = indices[: pointers[-1]]
    falls = np.count_nonzero(used[1:] <= used[:-1])
    for line in range(len(pointers) - 1):
        start = np._index(pointers[line])
        if 0 < start < pointers[line + 1]:
            falls -= _at(indices, start) <= _at(indices, start - 1)
    return falls == 0


def _compressed(lines, places, values, shape):
    """With each line in order, and repeated places added up."""
    matrix = _grouped(lines, places, values, shape[0])
    if _is_canonical(matrix):
        return matrix
    data, indices, starts = _transposed(_transposed(matrix, shape[1]), shape[0])
    pointers, count = np.zeros_like(starts), 0
    for line in range(shape[0]):
        first = count
        for k in _span(starts, line):
            if count > first and _at(indices, count - 1) == _at(indices, k):
                data[count - 1] += _at(data, k)
            else:
                data[count], indices[count] = _at(data, k), _at(indices, k)
                count = np._index(count + 1)
        pointers[line + 1] = count
    return data[:count], indices[:count], pointers


def _accumulated(shape, most, dtype, index_type, visit_line):
    """`visit_line(line, add)` gives its terms. A line lists its places from the last one met."""
    data, indices = _room(most, dtype, index_type)
    pointers, count = np.zeros(shape[0] + 1, index_type), 0
    totals, is_met = np.zeros(shape[1], dtype), np.zeros(shape[1], bool)
    met, length = np.empty(shape[1] + 1, index_type), np.zeros(1, np.int64)

    def add(place, term):
        met[length[0]] = place
        length[0] += ~_at(is_met, place)
        totals[place], is_met[place] = _at(totals, place) + term, True

    for line in range(shape[0]):
        length[0] = 0
        visit_line(line, add)
        for k in range(np._index(length[0]) - 1, -1, -1):
            place = _at(met, k)
            if _is_kept(_at(totals, place)):
                data[count], indices[count] = _at(totals, place), place
                count = np._index(count + 1)
            totals[place], is_met[place] = 0, False
        pointers[line + 1] = count
    return data[:count], indices[:count], pointers


def _product_of_lines(a, b, shape):
    """Gustavson's algorithm."""

    def visit_line(line, add):
        for k in _span(a[2], line):
            for m in _span(b[2], _at(a[1], k)):
                add(_at(b[1], m), _at(a[0], k) * _at(b[0], m))

    most = 0
    for line in range(shape[0]):
        terms = 0
        for k in _span(a[2], line):
            terms = np._index(terms + len(_span(b[2], _at(a[1], k))))
        most = np._index(most + min(terms, shape[1]))
    types = np.result_type(a[0], b[0]), np.result_type(a[1], b[1])
    return _accumulated(shape, most, *types, visit_line)


def _merged(a, b, shape, most, dtype, index_type):
    data, indices = _room(most, dtype, index_type)
    pointers, count, zero = np.zeros(shape[0] + 1, index_type), 0, dtype.type(0)
    for line in range(shape[0]):
        j, j_end = np._index(_at(a[2], line)), np._index(_at(a[2], line + 1))
        k, k_end = np._index(_at(b[2], line)), np._index(_at(b[2], line + 1))
        while j < j_end or k < k_end:
            left = np._index(_at(a[1], j)) if j < j_end else shape[1]
            right = np._index(_at(b[1], k)) if k < k_end else shape[1]
            total = dtype.type(_at(a[0], j)) if left <= right else zero
            total += dtype.type(_at(b[0], k)) if right <= left else zero
            _put(data, count, total)
            _put(indices, count, np.int64(min(left, right)))
            j, k = np._index(j + (left <= right)), np._index(k + (right <= left))
            count = np._index(count + _is_kept(total))
        pointers[line + 1] = count
    return data[:count], indices[:count], pointers


def _sum_of_lines(a, b, shape):
    def visit_line(line, add):
        for term in (a, b):
            for k in _span(term[2], line):
                add(_at(term[1], k), _at(term[0], k))

    most = int(a[2][-1]) + int(b[2][-1])
    types = np.result_type(a[0], b[0]), np.result_type(a[1], b[1])
    if _is_canonical(a) and _is_canonical(b):
        return _merged(a, b, shape, most, *types)
    return _accumulated(shape, most, *types, visit_line)
