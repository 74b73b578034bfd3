"""Reading arguments, and shaping results.

The files of this folder are joined into one module. They reach each other's names through `np`,
and must not define one that hides a built-in.
"""

import math

import numpy as np

import triode


def _with_slope_of(value, formula):
    """For a value that takes a shortcut somewhere: its derivatives are those of formula()."""
    if not np._is_differentiated():
        return value
    with np.errstate(all="ignore"):
        return triode._with_derivative(value, formula())


def _frozen(value):
    """No derivative passes through it."""
    return triode.stop_gradient(value) if np._is_differentiated() else value


def isscalar(element):
    return isinstance(element, (int, float, complex, np.generic)) or np._is_text(element)


def iscomplexobj(x):
    return np.asarray(x).dtype.kind == "c"


def isrealobj(x):
    return not iscomplexobj(x)


def _is_sequence(value):
    return not isscalar(value) and not (isinstance(value, np.ndarray) and value.ndim == 0)


def _items(value):
    """A scalar counts as one item."""
    return tuple(value) if _is_sequence(value) else (value,)


def _operand(value):
    """Like asarray, but a Python number stays weak."""
    return value if isscalar(value) else np.asarray(value)


def _scalar(a):
    return a[()] if np.ndim(a) == 0 else a


def _inexact(dtype):
    return dtype if dtype.kind in "fc" else np.float64


def _integers(a):
    a = np.asarray(a)
    if a.dtype.kind in "fc" and a.size > 0:
        raise TypeError("Cannot cast array data to dtype('int64') according to the rule 'safe'")
    return a.astype(np.int64, copy=False)


def _require_real(a):
    if iscomplexobj(a):
        np._refuse("this cannot be compiled for complex numbers; pass their real parts")


def _along(a, axis):
    """The array and a plain axis, where None means the array flattened."""
    if axis is None:
        return np.ravel(a), 0
    a = np.atleast_1d(a)
    return a, np._axis(axis, a.ndim)


def _replaced(items, k, item):
    return (*items[:k], item, *items[k + 1 :])


def _part(a, axis, start, stop):
    return a[(*[slice(None)] * axis, slice(start, stop))]


def _count(a, axis):
    return math.prod([a.shape[k] for k in np._axes(axis, a.ndim)])


def _lanes(a, axis):
    """The array with the given axes merged into its last."""
    if axis is None:
        return np.ravel(a)
    merged = np._axes(axis, a.ndim)
    kept = [k for k in range(a.ndim) if k not in merged]
    return a.transpose((*kept, *merged)).reshape((*[a.shape[k] for k in kept], _count(a, axis)))


def _order_without(a, axis):
    """The order in memory of the axes that a reduction keeps, as its result numbers them."""
    merged = np._axes(axis, a.ndim)
    kept = [k for k in range(a.ndim) if k not in merged]
    return [kept.index(k) for k in np._order(a) if k not in merged]


def _fortran_or_c(a):
    """The order of a result that follows its operand only if that is in Fortran's order."""
    return range(a.ndim - 1, -1, -1) if np._is_fortran(a) else range(a.ndim)


def _reduce_lanes(a, axis, keepdims, dtype, function, order=None):
    """Applies a function from vectors to numbers along the given axes."""
    lanes = _lanes(a, axis)
    result = np._tabulate(lanes.shape[:-1], dtype, lambda i: function(lanes[i]), order)
    return _scalar(np.expand_dims(result, np._axes(axis, a.ndim)) if keepdims else result)
