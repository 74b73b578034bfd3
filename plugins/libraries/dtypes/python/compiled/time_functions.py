"""NumPy's functions, for datetime64 and timedelta64."""

import operator

import numpy as np

# These move the elements of their first argument, and compute nothing from them.
_MOVING = {
    "broadcast_to": np.broadcast_to,
    "concatenate": np.concatenate,
    "copy": np.copy,
    "delete": np.delete,
    "expand_dims": np.expand_dims,
    "flip": np.flip,
    "hstack": np.hstack,
    "ravel": np.ravel,
    "repeat": np.repeat,
    "reshape": np.reshape,
    "roll": np.roll,
    "squeeze": np.squeeze,
    "stack": np.stack,
    "take": np.take,
    "tile": np.tile,
    "transpose": np.transpose,
    "vstack": np.vstack,
    "empty_like": np.zeros_like,
    "zeros_like": np.zeros_like,
}


def _extreme_of_two(pick, a, b):
    model, x, y = _of_one_family(a, b)
    return model._like(_unless(~(_is_time(x) & _is_time(y)), pick(x, y)))


def _dates_between(start, stop, step=1, dtype=None):
    bounds = [datetime64(bound) if isinstance(bound, str) else bound for bound in (start, stop)]
    if not all(isinstance(bound, _Ticks) for bound in bounds):
        np._refuse("np.arange is compiled for two bounds that are both dates or both durations")
    model = _of_one_family(*bounds)[0]
    if dtype is not None:
        np._refuse("np.arange of times cannot be compiled with a dtype; convert its bounds")
    unit, *ticks = _in_one_unit(*bounds, _as_ticks(step))
    if not (_is_time(ticks[0]) & _is_time(ticks[1]) & _is_time(ticks[2])) or ticks[2] == 0:
        raise ValueError("arange: cannot use NaT, or a step of zero")
    return _elements(np.arange(*ticks), _with_unit(model._family, unit))


def _chosen_times(condition, x, y):
    model, a, b = _of_one_family(x, y)
    return model._like(np.where(condition, a, b))


def _differences(a, n=1, axis=-1):
    before = (slice(None),) * np._axis(axis, a.ndim)
    for _ in tuple(range(n)):
        a = a[(*before, slice(1, None))] - a[(*before, slice(None, -1))]
    return a


def _insertion_points(a, v, side="left"):
    _, haystack, needles = _of_one_family(a, v)
    return np.searchsorted(_sort_keys(haystack), _sort_keys(needles), side)


def _distinct_times(ar, return_index=False, return_inverse=False, return_counts=False):
    found = np.unique(_sort_keys(ar._storage), return_index, return_inverse, return_counts)
    if isinstance(found, tuple):
        return (ar._like(found[0] + 1), *found[1:])
    return ar._like(found + 1)


_TIME_FUNCTIONS = {
    "abs": abs,
    "absolute": abs,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "negative": operator.neg,
    "arange": _dates_between,
    "argmax": lambda a, *args, **kwargs: a.argmax(*args, **kwargs),
    "argmin": lambda a, *args, **kwargs: a.argmin(*args, **kwargs),
    "argsort": lambda a, *args, **kwargs: a.argsort(*args, **kwargs),
    "array": array,
    "asarray": asarray,
    "cumsum": lambda a, axis=None: a.cumsum(axis),
    "datetime64": datetime64,
    "diff": _differences,
    "full": full,
    "isnat": lambda x: ~_is_time(x._storage),
    "max": lambda a, *args, **kwargs: a.max(*args, **kwargs),
    "maximum": lambda x1, x2: _extreme_of_two(np.maximum, x1, x2),
    "mean": lambda a, *args, **kwargs: a.mean(*args, **kwargs),
    "min": lambda a, *args, **kwargs: a.min(*args, **kwargs),
    "minimum": lambda x1, x2: _extreme_of_two(np.minimum, x1, x2),
    "searchsorted": _insertion_points,
    "shape": lambda a: a.shape,
    "sort": lambda a, axis=-1, kind=None: a._like(np.sort(_sort_keys(a._storage), axis, kind) + 1),
    "sum": lambda a, *args, **kwargs: a.sum(*args, **kwargs),
    "timedelta64": timedelta64,
    "unique": _distinct_times,
    "where": _chosen_times,
}
