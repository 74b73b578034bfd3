"""Filters that choose among the elements of a window. As in SciPy, a NaN has no defined rank."""

import math

import numpy as np

# A window of at most so many elements goes through a sorting network, which vectorises.
_LARGEST_NETWORK = 27


def _smaller(a, b):
    return np._where(b < a, b, a)


def _larger(a, b):
    return np._where(b > a, b, a)


def _extreme_line(choose):
    def line(a, size, axis, dtype, mode, cval, origin):
        kind = np.float64 if "constant" in mode else a.dtype
        padded = _padded_along(a, axis, size, origin, mode, cval, kind)

        def extreme(i):
            value = _along(padded, i, axis, 0)
            for k in range(1, size):
                value = choose(value, _along(padded, i, axis, k))
            return value

        return _converted(np._tabulate(a.shape, kind, extreme), dtype)

    return line


def minimum_filter1d(input, size, axis=-1, output=None, mode="reflect", cval=0.0, origin=0):
    return _by_line(_extreme_line(_smaller), input, size, axis, output, mode, cval, origin)


def maximum_filter1d(input, size, axis=-1, output=None, mode="reflect", cval=0.0, origin=0):
    return _by_line(_extreme_line(_larger), input, size, axis, output, mode, cval, origin)


class _Windows:
    """Of a `size`, or under a `footprint`."""

    def __init__(self, a, size, footprint, mode, cval, origin, axes, dtype):
        axes = _axes(axes, a)
        if footprint is None and size is None:
            raise RuntimeError("no footprint or filter size provided")
        if not isinstance(mode, str):
            raise RuntimeError("A sequence of modes is not supported")
        self.mask = None if footprint is None else _kernel(np.asarray(footprint, bool), axes, a)
        self.shape = tuple(_on_all_axes(size, axes, a, 1)) if footprint is None else self.mask.shape
        self.count = (
            math.prod(self.shape) if footprint is None else int(np.count_nonzero(self.mask))
        )
        widths = [_reach(*pair) for pair in zip(self.shape, _on_all_axes(origin, axes, a, 0))]
        self.padded = _padded(a, widths, mode, _converted(np.asarray(cval), np.dtype(dtype)), dtype)

    def elements(self, i):
        """A new vector."""
        values, count = np.empty(math.prod(self.shape), self.padded.dtype), 0
        for steps in np.ndindex(self.shape):
            if self.mask is None or self.mask[steps]:
                values[count] = _beside(self.padded, i, steps)
                count = np._index(count + 1)
        return values[: self.count]


def _extreme_filter(choose, input, size, footprint, output, mode, cval, origin, axes):
    a = _image(input)
    if footprint is None and size is not None:
        return _by_lines(_extreme_line(choose), a, axes, size, output, mode, cval, origin)
    windows = _Windows(a, None, footprint, mode, cval, origin, axes, a.dtype)
    if windows.count == 0:
        raise ValueError("All-zero footprint is not supported.")
    first = np.unravel_index(np.argmax(windows.mask), windows.shape)

    def extreme(i):
        value = _beside(windows.padded, i, first)
        for steps in np.ndindex(windows.shape):
            value = np._where(
                windows.mask[steps], choose(value, _beside(windows.padded, i, steps)), value
            )
        return value

    return _delivered(np._tabulate(a.shape, a.dtype, extreme), output, a)


def minimum_filter(
    input, size=None, footprint=None, output=None, mode="reflect", cval=0.0, origin=0, *, axes=None
):
    return _extreme_filter(_smaller, input, size, footprint, output, mode, cval, origin, axes)


def maximum_filter(
    input, size=None, footprint=None, output=None, mode="reflect", cval=0.0, origin=0, *, axes=None
):
    return _extreme_filter(_larger, input, size, footprint, output, mode, cval, origin, axes)


def _merged(a, b):
    """Batcher's odd-even merge of two sorted tuples."""
    if len(a) == 0 or len(b) == 0:
        return a + b
    if len(a) == 1 and len(b) == 1:
        return _smaller(a[0], b[0]), _larger(b[0], a[0])
    even, odd = _merged(a[::2], b[::2]), _merged(a[1::2], b[1::2])
    pairs = min(len(even) - 1, len(odd))
    exchanged = [_merged((odd[k],), (even[k + 1],)) for k in range(pairs)]
    return (
        even[0],
        *[value for pair in exchanged for value in pair],
        *even[pairs + 1 :],
        *odd[pairs:],
    )


def _sorted(values):
    half = len(values) // 2
    return values if half == 0 else _merged(_sorted(values[:half]), _sorted(values[half:]))


def _all_steps(shape):
    if len(shape) == 0:
        return ((),)
    return tuple([(k, *rest) for k in tuple(range(shape[0])) for rest in _all_steps(shape[1:])])


def _select(values, rank):
    """Hoare's selection, which reorders the values."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, left, right = values[rank], low, high
        while left <= right:
            while values[left] < pivot:
                left = np._index(left + 1)
            while values[right] > pivot:
                right = np._index(right - 1)
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = np._index(left + 1), np._index(right - 1)
        low, high = left if right < rank else low, right if rank < left else high
    return values[rank]


def _ranked(rank_for, input, size, footprint, output, mode, cval, origin, axes):
    a = _image(input)
    windows = _Windows(a, size, footprint, mode, cval, origin, axes, a.dtype)
    rank = rank_for(windows.count)
    if not 0 <= rank < windows.count:
        raise RuntimeError("rank not within filter footprint size")
    if footprint is None and windows.count <= _LARGEST_NETWORK:
        steps = _all_steps(windows.shape)
        choose = lambda i: _sorted(tuple([_beside(windows.padded, i, step) for step in steps]))[
            rank
        ]
    else:
        choose = lambda i: _select(windows.elements(i), rank)
    return _delivered(np._tabulate(a.shape, a.dtype, choose), output, a)


def rank_filter(
    input,
    rank,
    size=None,
    footprint=None,
    output=None,
    mode="reflect",
    cval=0.0,
    origin=0,
    *,
    axes=None,
):
    counted = lambda count: rank + count if rank < 0 else rank
    return _ranked(counted, input, size, footprint, output, mode, cval, origin, axes)


def median_filter(
    input, size=None, footprint=None, output=None, mode="reflect", cval=0.0, origin=0, *, axes=None
):
    return _ranked(
        lambda count: count // 2, input, size, footprint, output, mode, cval, origin, axes
    )


def percentile_filter(
    input,
    percentile,
    size=None,
    footprint=None,
    output=None,
    mode="reflect",
    cval=0.0,
    origin=0,
    *,
    axes=None,
):
    share = percentile + 100.0 if percentile < 0 else percentile
    if share < 0 or share > 100:
        raise RuntimeError("invalid percentile")
    counted = lambda count: min(int(float(count) * share / 100.0), count - 1)
    return _ranked(counted, input, size, footprint, output, mode, cval, origin, axes)


def generic_filter(
    input,
    function,
    size=None,
    footprint=None,
    output=None,
    mode="reflect",
    cval=0.0,
    origin=0,
    extra_arguments=(),
    *,
    axes=None,
):
    """The windows are visited in order, since the function may have effects."""
    a = _image(input)
    windows = _Windows(a, size, footprint, mode, cval, origin, axes, np.float64)
    values = np.empty(a.shape)
    for i in np.ndindex(a.shape):
        values[i] = function(windows.elements(i), *extra_arguments)
    return _delivered(values, output, a)
