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
        i = np._unravelled(flat, outer)
        results[i] = func1d(lanes[i], *args, **kwargs)
    place = np._axis(axis, lanes.ndim)
    return np.moveaxis(results, range(len(outer), results.ndim), range(place, place + first.ndim))


def _output_types(otypes, first):
    """As given, or else as the results for the first elements have them."""
    if otypes is not None:
        return [np.dtype(code) for code in otypes]
    results = first()
    return [np.asarray(r).dtype for r in (results if isinstance(results, tuple) else (results,))]


def vectorize(pyfunc, otypes=None, doc=None):
    def vectorized(*args, **kwargs):
        arrays = np.broadcast_arrays(*args, *kwargs.values())
        shape, size = arrays[0].shape, arrays[0].size

        def apply(items):
            return pyfunc(*items[: len(args)], **dict(zip(kwargs, items[len(args) :])))

        if otypes is None and size == 0:
            raise ValueError("cannot call `vectorize` on size 0 inputs unless `otypes` is set")
        types = _output_types(otypes, lambda: apply([a[(0,) * a.ndim] for a in arrays]))
        outputs = [np.empty(shape, dtype) for dtype in types]
        # In order, because the function may have effects. It sees Python's numbers.
        for flat in range(size):
            i = np._unravelled(flat, shape)
            results = apply([a[i].item() for a in arrays])
            for output, result in zip(outputs, results if len(types) > 1 else (results,)):
                output[i] = result
        return np._one_or_all([np._arranged(output, np._order(*arrays)) for output in outputs])

    return vectorized


def piecewise(x, condlist, funclist, *args, **kw):
    x = np.asarray(x)
    single = np.isscalar(condlist) or (x.ndim > 0 and np.ndim(condlist[0]) == 0)
    masks = [np.asarray(mask, bool) for mask in ((condlist,) if single else tuple(condlist))]
    if len(funclist) == len(masks) + 1:
        masks = [*masks, ~np.any(np.stack(masks), 0)]
    if len(funclist) != len(masks):
        raise ValueError("there must be as many functions as conditions, or one more")
    y = np.zeros_like(x)
    for mask, function in zip(masks, funclist):
        if not callable(function):
            y[mask] = function
        elif np.any(mask):
            y[mask] = function(x[mask], *args, **kw)
    return y
