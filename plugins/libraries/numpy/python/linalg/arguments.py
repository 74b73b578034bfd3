"""Reading stacks of matrices. As in NumPy, the work is done in double precision."""

import numpy as np


def _matrices(a):
    a = np.asarray(a)
    if a.ndim < 2:
        raise np.linalg.LinAlgError("Array must be at least two-dimensional")
    return a


def _squares(a):
    a = _matrices(a)
    if a.shape[-1] != a.shape[-2]:
        raise np.linalg.LinAlgError("Last 2 dimensions of the array must be square")
    return a


def _result_type(*arrays):
    if any(a.dtype == np.float16 for a in arrays):
        raise TypeError("array type float16 is unsupported in linalg")
    return np.result_type(*[np._inexact(a.dtype) for a in arrays])


def _real_type(a):
    return np.finfo(_result_type(a)).dtype


def _working_copy(a):
    return np.array(a, np.result_type(a, np.float64), order="C")


def _delivered(result, dtype, a):
    """A result for the stack `a`. Its matrices are in C's order, and lie as those of `a` do."""
    stack = [k for k in np._order(a) if k < a.ndim - 2]
    order = (*stack, *range(len(stack), result.ndim))
    return np._arranged(result.astype(dtype, copy=False), order)


def _adjoint(a):
    return a.mT.conj()


def _for_each(a, attempt, problem):
    """Calls attempt(index) for every matrix in parallel, and raises afterwards if one is false."""
    with np.errstate(all="ignore"):
        if not np.all(np._tabulate(a.shape[:-2], bool, attempt)):
            raise np.linalg.LinAlgError(problem)
