"""Calling the library nodes that LAPACK serves."""

import numpy as np

# Up to this order, elimination in generated loops is quicker than a call.
_TINY = 12


def _suits_lapack(a):
    return np._LAPACK and a.shape[-1] > _TINY


def _require_lapack():
    if not np._LAPACK:
        np._refuse("this needs LAPACK; install OpenBLAS and build Triode again")


def _double(a, dtype=np.float64):
    return a.astype(np.result_type(a, dtype, np.float64), copy=False)


def _results(a, dtype, *shapes):
    """New arrays, with these shapes for each matrix of `a`."""
    return [np.empty(a.shape[:-2] + shape, dtype) for shape in shapes]


def _factorise(kind, inputs, outputs, problem, *attributes):
    """Raises the problem, if there is one, unless it succeeds for every matrix."""
    verdicts = np.empty(inputs[0].shape[:-2], np.int64)
    np._node(kind, inputs, (*outputs, verdicts), *attributes)
    if problem is not None and np.any(verdicts != 0):
        raise np.linalg.LinAlgError(problem)


def _rounding():
    """An attribute that lets OpenBLAS use its own threads, whose number shows in the result."""
    return () if np._is_strict() else (("rounding", "any"),)


def _require_finite(a, problem):
    """LAPACK may never return from a matrix that is not."""
    if not np.all(np.isfinite(a)):
        raise np.linalg.LinAlgError(problem)
