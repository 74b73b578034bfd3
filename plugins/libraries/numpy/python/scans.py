"""Running totals and differences along an axis."""

import numpy as np


def _running_type(ufunc, a, dtype):
    if dtype is not None:
        return np.dtype(dtype)
    one = a.dtype.type(1)
    if ufunc is np.add or ufunc is np.multiply:
        return np.sum(one).dtype
    logical = ufunc is np.logical_and or ufunc is np.logical_or or ufunc is np.logical_xor
    if ufunc(one, one).dtype.kind == "b" and a.dtype.kind != "b" and not logical:
        raise TypeError("No loop matching the specified signature and casting was found for ufunc")
    return ufunc(one, one).dtype


def _ufunc_accumulate(ufunc, array, axis=0, dtype=None, out=None):
    a = np.asarray(array)
    if a.ndim == 0:
        raise TypeError("cannot accumulate on a scalar")
    if isinstance(axis, tuple) and len(axis) != 1:
        raise ValueError("accumulate does not allow multiple axes")
    axis = np._axis(axis[0] if isinstance(axis, tuple) else axis, a.ndim)
    given = a.astype(_running_type(ufunc, a, dtype), copy=False)
    result = np.empty_like(given)
    terms = np._part(given, axis, 1, None).copy() if np._is_watching() else None
    np._part(result, axis, 0, 1)[...] = np._part(given, axis, 0, 1)

    def scan(i):
        items, totals = given[i], result[i]
        for k in range(1, len(items)):
            totals[k] = ufunc(totals[k - 1], items[k])

    with np.errstate(all="ignore"):
        np._each(a.shape[:axis], scan)
    delivered = np._into(out, result)
    if terms is not None:
        # The same steps again, all at once, for the errors that NumPy raises at its end.
        ufunc(np._part(result, axis, 0, -1), terms)
    return delivered


def _ufunc_reduce(ufunc, array, axis=0, dtype=None, out=None, keepdims=False, initial=None):
    a = np.asarray(array)
    a = a.astype(_running_type(ufunc, a, dtype), copy=False)
    adds_logs = ufunc is np.logaddexp or ufunc is np.logaddexp2
    has_identity = adds_logs or ufunc is np.gcd or ufunc is np.hypot
    if initial is None and has_identity:
        initial = -np.inf if adds_logs else 0
    if len(np._axes(axis, a.ndim)) > 1 and not has_identity:
        raise ValueError("the operation is not reorderable, so at most one axis may be specified")
    if initial is None and np._count(a, axis) == 0:
        raise ValueError("zero-size array to a reduction operation which has no identity")

    def fold(lane):
        total = lane[0] if initial is None else a.dtype.type(initial)
        for item in lane[1:] if initial is None else lane:
            with np.errstate(over=np._overflow_mode(a.dtype)):
                total = ufunc(total, item)
        return total

    return np._into(
        out, np._reduce_lanes(a, axis, keepdims, a.dtype, fold, np._order_without(a, axis))
    )


def _fold_segments(ufunc, a, starts, ends, dtype):
    result = a[starts].astype(dtype)

    def fold(i):
        for k in range(starts[i] + 1, ends[i]):
            with np.errstate(over=np._overflow_mode(dtype)):
                result[i] = ufunc(result[i], a[k].astype(dtype))

    np._each(len(starts), fold)
    return result


def _sum_segments(a, starts, ends, dtype):
    """NumPy adds a pairwise sum of the others to each segment's first element."""

    def total(i):
        lane, first = a[(slice(None), *i[1:])], starts[i[0]]
        return np.sum(lane[first + 1 : ends[i[0]]], dtype=dtype, initial=lane[first])

    return np._tabulate((len(starts), *a.shape[1:]), dtype, total)


def _ufunc_reduceat(ufunc, array, indices, axis=0, dtype=None, out=None):
    a = np.moveaxis(array, axis, 0)
    starts = np._integers(indices)
    if starts.ndim != 1:
        raise ValueError("the indices of reduceat must be one-dimensional")
    if np.any((starts < 0) | (starts >= len(a))):
        raise IndexError("index out-of-bounds in reduceat")
    ends = np.append(starts[1:], len(a))
    kind = _running_type(ufunc, a, dtype)
    if ufunc is np.add and kind.kind in "fc":
        result = np.moveaxis(_sum_segments(a, starts, ends, kind), 0, axis)
    else:
        result = np.moveaxis(_fold_segments(ufunc, a, starts, ends, kind), 0, axis)
    # The operand has no say in where the reduced axis goes.
    others = np._reindex(array, np._replaced(result.shape, np._axis(axis, a.ndim), 1), lambda i: i)
    return np._into(out, np._arranged(result, np._order(others)))


def cumsum(a, axis=None, dtype=None, out=None):
    return np.add.accumulate(*np._along(a, axis), dtype, out)


def cumprod(a, axis=None, dtype=None, out=None):
    return np.multiply.accumulate(*np._along(a, axis), dtype, out)


def _cumulative(ufunc, identity, x, axis, dtype, include_initial):
    if axis is None and np.ndim(x) > 1:
        raise ValueError("For arrays which have more than one dimension, axis is required.")
    a, axis = np._along(x, axis)
    result = ufunc.accumulate(a, axis, dtype)
    if not include_initial:
        return result
    return np.concatenate((_margin(a, result.dtype.type(identity), axis), result), axis)


def cumulative_sum(x, /, *, axis=None, dtype=None, include_initial=False):
    return _cumulative(np.add, 0, x, axis, dtype, include_initial)


def cumulative_prod(x, /, *, axis=None, dtype=None, include_initial=False):
    return _cumulative(np.multiply, 1, x, axis, dtype, include_initial)


def _margin(a, value, axis):
    return np.broadcast_to(value, np._replaced(a.shape, axis, 1)) if np.ndim(value) == 0 else value


def diff(a, n=1, axis=-1, prepend=None, append=None):
    if n == 0:
        return a
    a = np.asarray(a)
    if n < 0 or a.ndim == 0:
        raise ValueError("diff requires a non-negative order, and at least one dimension")
    axis = np._axis(axis, a.ndim)
    if prepend is not None or append is not None:
        parts = [_margin(a, part, axis) for part in (prepend, a, append) if part is not None]
        a = np.concatenate(parts, axis)
    difference = np.not_equal if a.dtype.kind == "b" else np.subtract
    for _ in tuple(range(n)):
        a = difference(np._part(a, axis, 1, None), np._part(a, axis, 0, -1))
    return a


def ediff1d(ary):
    flat = np.ravel(ary)
    return flat[1:] - flat[:-1]


def unwrap(p, discont=None, axis=-1, *, period=2 * np.pi):
    phase = np.moveaxis(p, axis, -1)
    if np.result_type(phase, period).kind != "f":
        np._refuse("np.unwrap can be compiled for floats only; make the period a float")
    step, half = diff(phase), period / 2
    nearest = (step + half) % period - half
    nearest = np.where((nearest == -half) & (step > 0), half, nearest)
    jumps = np.where(abs(step) < (half if discont is None else discont), 0, nearest - step)
    result = phase.astype(np.result_type(phase, period))
    result[..., 1:] += cumsum(jumps, -1)
    return np.moveaxis(result, -1, axis)
