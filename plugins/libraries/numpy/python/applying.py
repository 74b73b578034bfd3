"""Functions that take a function."""

import numpy as np


def apply_along_axis(func1d, axis, arr, *args, **kwargs):
    lanes = np.moveaxis(arr, axis, -1)
    outer = lanes.shape[:-1]
    if 0 in outer:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    first = np.asarray(func1d(lanes[(0,) * len(outer)], *args, **kwargs))
    results = np.empty(outer + first.shape, first.dtype)
    results[(0,) * len(outer)] = first
    # In order, because the function may have effects.
    for flat in range(1, np._count(lanes, range(len(outer)))):
        i = tuple(flat // np._stride(outer, k, "C") % n for k, n in enumerate(outer))
        results[i] = func1d(lanes[i], *args, **kwargs)
    place = np._axis(axis, lanes.ndim)
    return np.moveaxis(results, range(len(outer), results.ndim), range(place, place + first.ndim))
