"""Finding positions, and sets."""

import collections

import numpy as np

_Counts = collections.namedtuple("UniqueCountsResult", "values counts")
_Inverse = collections.namedtuple("UniqueInverseResult", "values inverse_indices")


def _best_position(lane, better):
    """The first of the best elements, or the first NaN."""
    position, best = 0, lane[0]
    for k in range(1, len(lane)):
        if (better(lane[k], best) | np.isnan(lane[k])) & ~np.isnan(best):
            position, best = k, lane[k]
    return position


def _first_best_bool(lane, better):
    """It tries a few elements, and then stretches that double in length, until one has the best."""
    best, start = better(np.True_, np.False_), 16
    for k in range(min(start, len(lane))):
        if lane[k] == best:
            return k
    while start < len(lane):
        stretch = lane[start : 2 * start + 256]
        if np.any(stretch == best):
            return start + _best_position(stretch.astype(np.uint8), better)
        start = 2 * start + 256
    return 0


def _arg_best(a, axis, keepdims, better):
    a = np.asarray(a)
    axis = None if axis is None or a.ndim == 0 else np._index(axis)
    if np._count(a, axis) == 0:
        raise ValueError("attempt to get argmax or argmin of an empty sequence")
    is_dense = a.ndim <= 1 or axis is None or np._axis(axis, a.ndim) == np._order(a)[-1]
    find = _first_best_bool if a.dtype == bool and is_dense else _best_position
    return np._reduce_lanes(a, axis, keepdims, np.int64, lambda lane: find(lane, better))


def argmax(a, axis=None, out=None, *, keepdims=False):
    return np._into(out, _arg_best(a, axis, keepdims, np.greater))


def argmin(a, axis=None, out=None, *, keepdims=False):
    return np._into(out, _arg_best(a, axis, keepdims, np.less))


def _halvings(items):
    """How many steps a search takes. It is the same for all, so that they can run side by side."""
    steps = 0
    while (len(items) - 1) >> steps > 0:
        steps += 1
    return np._index(steps)


def _bisect(items, steps, x, side):
    def is_passed(k):
        item = np._unchecked(items, k)
        return np._before(item, x) if side == "left" else ~np._before(x, item)

    low, last = np.int64(0), np.int64(len(items) - 1)
    for step in range(steps):
        half = ((last >> step) + 1) >> 1
        low += half * is_passed(low + half)
    return low + is_passed(low) if len(items) > 0 else low


def searchsorted(a, v, side="left", sorter=None):
    a, v = np.asarray(a), np.asarray(v)
    if a.ndim != 1 or side not in ("left", "right"):
        raise ValueError("searchsorted needs one dimension, and a side of 'left' or 'right'")
    dtype = np.result_type(a, v)
    items = (a if sorter is None else a[sorter]).astype(dtype, copy=False)
    steps = _halvings(items)
    return np._scalar(
        np._tabulate(v.shape, np.int64, lambda i: _bisect(items, steps, v[i].astype(dtype), side))
    )


def digitize(x, bins, right=False):
    np._require_real(x)
    bins, side = np.asarray(bins), "left" if right else "right"
    if not np.any(bins[1:] < bins[:-1]):
        return searchsorted(bins, x, side)
    if np.any(bins[1:] > bins[:-1]):
        raise ValueError("bins must be monotonically increasing or decreasing")
    return len(bins) - searchsorted(bins[::-1], x, side)


def _run_starts(items, equal_nan):
    """Whether each of the sorted items, numbers or rows, differs from the one before."""
    first = np.ones(len(items), bool)
    first[1:] = np.any(items[1:] != items[:-1], tuple(range(1, items.ndim)))
    if equal_nan and items.ndim == 1:
        first[1:] &= ~np.isnan(items[:-1])
    return first


def unique(
    ar, return_index=False, return_inverse=False, return_counts=False, axis=None, *, equal_nan=True
):
    items = np.ravel(ar) if axis is None else np.moveaxis(ar, axis, 0)
    if items.ndim == 1 and not return_index and not return_inverse:
        items = np.sort(items)
    else:
        order = np.lexsort(np._lanes(items, range(1, items.ndim)).T[::-1])
        items = items[order]
    first = _run_starts(items, equal_nan)
    starts = np.flatnonzero(first)
    results = [items[starts] if axis is None else np.moveaxis(np._take(items, starts), 0, axis)]
    if return_index:
        results.append(order[starts])
    if return_inverse:
        inverse = np.empty(len(items), np.int64)
        inverse[order] = np.cumsum(first) - 1
        results.append(inverse.reshape(np.shape(ar)) if axis is None else inverse)
    if return_counts:
        results.append(np.diff(starts, append=len(items)))
    return np._one_or_all(results)


def unique_counts(x, /):
    return _Counts(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x, /):
    return _Inverse(*unique(x, return_inverse=True, equal_nan=False))


def _is_in_table(element, known, least, span):
    """The last entry stands for all that lies outside the range."""
    table = np.zeros(span + 2, bool)
    table[known.astype(np.int64) - least] = True

    def member(i):
        offset = (np.int64(element[i]) - least).astype(np.uint64)
        return np._unchecked(table, np.minimum(offset, np.uint64(span + 1)).astype(np.int64))

    return np._tabulate(element.shape, bool, member)


def _is_in_sorted(element, known):
    after = searchsorted(known, element, "right")

    def member(i):
        return np._unchecked(known, np.maximum(after[i] - 1, 0)) == element[i]

    return np._tabulate(element.shape, bool, member)


def isin(element, test_elements, *, invert=False):
    element, known = np.asarray(element), np.ravel(test_elements)
    if len(known) == 0:
        return np.full(element.shape, invert, bool)
    if np.result_type(element, known, np.int64) == np.int64:
        least, most = np.int64(known.min()), np.int64(known.max())
        if most // 2 - least // 2 < 3 * (element.size + len(known)):
            return np.asarray(_is_in_table(element, known, least, most - least) != invert)
    return np.asarray(_is_in_sorted(element, np.sort(known)) != invert)


def union1d(ar1, ar2):
    return unique(np.concatenate((ar1, ar2), None))


def intersect1d(ar1, ar2):
    items = unique(ar1)
    return items[isin(items, ar2)].astype(np.result_type(items, np.asarray(ar2)))


def setdiff1d(ar1, ar2):
    items = unique(ar1)
    return items[isin(items, ar2, invert=True)]


def setxor1d(ar1, ar2):
    return np.sort(np.concatenate((setdiff1d(ar1, ar2), setdiff1d(ar2, ar1))))
