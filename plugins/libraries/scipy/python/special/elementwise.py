"""How a function of scalars becomes one of SciPy's ufuncs.

The files of this folder are joined into the module scipy.special.
"""

import numpy as np
from scipy.special import _scalar


def _type_for(operands):
    """Single precision is only a matter of the result: the work is done in double."""
    dtype = np.result_type(*operands)
    if dtype.kind == "c":
        np._refuse("this special function cannot be compiled for complex numbers")
    strong = [np.result_type(x) for x in operands if isinstance(x, (np.ndarray, np.generic))]
    if any([kind.itemsize <= 2 for kind in strong]):
        np._refuse("this cannot be compiled for so narrow a type; convert to float32 or float64")
    return np.float32 if dtype == np.float32 else np.float64


def _apply(function, out, *given, dtype=None):
    operands = [np._operand(value) for value in given]
    dtype = _type_for(operands) if dtype is None else dtype
    with np.errstate(all="ignore"):
        if all([np.ndim(x) == 0 for x in operands]):
            result = dtype(function(*[np.float64(dtype(x)) for x in operands]))
        else:
            spread = np.broadcast_arrays(*operands)
            at = lambda i: function(*[np.float64(dtype(x[i])) for x in spread])
            result = np._tabulate(spread[0].shape, dtype, at, np._order(*operands))
    if out is None:
        return result
    np.copyto(out, result)
    return out


def _unary(function):
    return lambda x, /, out=None: _apply(function, out, x)


def _binary(function):
    return lambda x1, x2, /, out=None: _apply(function, out, x1, x2)


def _ternary(function):
    return lambda x1, x2, x3, /, out=None: _apply(function, out, x1, x2, x3)


def _from_library(name):
    return lambda *operands: _scalar(name, *operands)
