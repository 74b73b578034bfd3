"""Boundaries, and the windows that filters look through.

A filter pads its input, and is then a stencil without special cases. The files of this folder are
joined into the module scipy.ndimage.
"""

import numpy as np

_MODES = {
    "reflect": "reflect",
    "grid-mirror": "reflect",
    "mirror": "mirror",
    "nearest": "nearest",
    "wrap": "wrap",
    "grid-wrap": "wrap",
    "constant": "constant",
    "grid-constant": "constant",
}


def _source(position, length, mode):
    """Where a position beyond the ends takes its value from."""
    if mode == "nearest":
        return min(max(position, 0), length - 1)
    if mode == "wrap":
        return position % length
    period = 2 * length if mode == "reflect" else max(2 * length - 2, 1)
    place = position % period
    return min(place, period - place - (1 if mode == "reflect" else 0))


def _border(a, axis, first, count, mode):
    def element(i):
        return np._unchecked(
            a, *np._replaced(i, axis, _source(first + i[axis], a.shape[axis], mode))
        )

    return np._tabulate(np._replaced(a.shape, axis, count), a.dtype, element)


def _padded(a, widths, mode, cval, dtype):
    """`widths` has a pair for each axis, or None where there is nothing to add."""
    if mode not in _MODES:
        raise RuntimeError("boundary mode not supported")
    pairs = [(0, 0) if pair is None else pair for pair in widths]
    result = np.empty([n + before + after for n, (before, after) in zip(a.shape, pairs)], dtype)
    inner = [slice(before, before + n) for n, (before, _) in zip(a.shape, pairs)]
    result[tuple(inner)] = a
    for axis, pair in tuple(enumerate(widths)):
        if pair is not None and a.size > 0:
            done = result[(*[slice(None)] * (axis + 1), *inner[axis + 1 :])]
            _fill_ends(done, axis, pair, a.shape[axis], _MODES[mode], cval)
    return result


def _fill_ends(a, axis, widths, length, mode, cval):
    before, after = widths
    middle = np._part(a, axis, before, before + length)
    for first, count in ((-before, before), (length, after)):
        values = cval if mode == "constant" else _border(middle, axis, first, count, mode)
        np._part(a, axis, before + first, before + first + count)[...] = values


def _reach(size, origin):
    """How far a window extends before its centre, and after it."""
    before = size // 2 + origin
    if before < 0 or before >= size:
        raise ValueError("invalid origin")
    return before, size - 1 - before


def _padded_along(a, axis, size, origin, mode, cval, dtype):
    return _padded(a, np._replaced([None] * a.ndim, axis, _reach(size, origin)), mode, cval, dtype)


def _along(padded, index, axis, step):
    return np._unchecked(padded, *np._replaced(index, axis, index[axis] + step))


def _beside(padded, index, steps):
    return np._unchecked(padded, *[k + step for k, step in zip(index, steps)])


def _weighted_sums(padded, weights, shape, dtype, least=None):
    """Weights that are no larger than `least` take no part, even beside a NaN."""

    def total(i):
        value = np.dtype(dtype).type(0)
        for steps in np.ndindex(weights.shape):
            term = weights[steps] * _beside(padded, i, steps)
            if least is not None:
                term = np._with_slope_of(
                    np._where(abs(weights[steps]) > least, term, 0), lambda t=term: t
                )
            value += term
        return value

    with np.errstate(all="ignore"):
        return np._tabulate(shape, dtype, total)


def _each(value, count):
    if not isinstance(value, (tuple, list)) and (value is None or not np._is_sequence(value)):
        return (value,) * count
    if len(value) != count:
        raise RuntimeError("sequence argument must have length equal to input rank")
    return tuple(value)


def _axes(axes, a):
    return np._axes(axes, a.ndim)


def _on_all_axes(values, axes, a, otherwise):
    values = _each(values, len(axes))
    return [values[axes.index(k)] if k in axes else otherwise for k in range(a.ndim)]


def _image(input):
    a = np.asarray(input)
    if a.dtype.kind == "c" or a.dtype == np.float16 or a.ndim == 0:
        np._refuse("a filter can be compiled only for an array of bools, integers or real floats")
    return a


def _type_of(output, a):
    return (
        a.dtype
        if output is None
        else output.dtype
        if isinstance(output, np.ndarray)
        else np.dtype(output)
    )


def _converted(values, dtype):
    """As C converts, which for a bool goes by way of a byte."""
    if dtype.kind == "f" or values.dtype == dtype:
        return values.astype(dtype, copy=False)
    with np.errstate(all="ignore"):
        whole = (
            values if values.dtype.kind != "f" or dtype == np.uint64 else values.astype(np.int64)
        )
        return whole.astype(np.uint8).astype(bool) if dtype.kind == "b" else whole.astype(dtype)


def _delivered(values, output, a):
    """`values` is a new array, or `a` itself."""
    if not isinstance(output, np.ndarray):
        return np.array(_converted(values, _type_of(output, a)), order="C")
    if output.shape != a.shape:
        raise RuntimeError("output shape not correct")
    output[...] = _converted(values, output.dtype)
    return output
