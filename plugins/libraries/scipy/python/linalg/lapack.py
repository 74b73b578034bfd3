"""Calling LAPACK, in the precision of the operands as SciPy does.

The files of this folder are joined into the module scipy.linalg.
"""

import numpy as np

LinAlgError = np.linalg.LinAlgError

_PREFIXES = {"float32": "s", "float64": "d", "complex64": "c", "complex128": "z"}
_CODES = {"A": 65, "C": 67, "I": 73, "L": 76, "N": 78, "T": 84, "U": 85, "V": 86}


def _operand(given):
    if isinstance(given, str):
        return np.full(1, _CODES[given], np.uint8)
    if isinstance(given, tuple):
        return given[0].T
    return given.T if isinstance(given, np.ndarray) else np.full(1, given, np.int32)


def _lapack(name, dtype, *given):
    """Gives its verdict. An array in a tuple is written. Matrices are in Fortran's order."""
    np.linalg._require_lapack()
    if np._is_differentiated() and name in _IN_LOOPS:
        return _IN_LOOPS[name](*[part[0] if isinstance(part, tuple) else part for part in given])
    verdict = np.zeros(1, np.int32)
    given = (*given, (verdict,))
    lengths = [np.int64(1) for part in given if isinstance(part, str)]
    letters = "".join(["w" if isinstance(part, tuple) else "r" for part in given]) + "v" * len(
        lengths
    )
    operands = [_operand(part) for part in given]
    written = [array for array, part in zip(operands, given) if isinstance(part, tuple)]
    np._settle()
    routine = ("lapack", _PREFIXES[dtype.name] + name + "_")
    np._node("c_call", (*operands, *lengths), written, routine, ("arguments", letters))
    return verdict[0]


def _checked(a, check_finite):
    return np.asarray_chkfinite(a) if check_finite else np.asarray(a)


def _matrix(a, check_finite):
    a = _checked(a, check_finite)
    if a.ndim != 2:
        np._refuse("scipy.linalg can be compiled only for single matrices")
    return a


def _square(a, check_finite):
    a = _matrix(a, check_finite)
    if a.shape[0] != a.shape[1]:
        raise ValueError("expected square matrix")
    return a


def _right_side(b, rows, check_finite):
    b = _checked(b, check_finite)
    if b.ndim not in (1, 2):
        np._refuse("scipy.linalg can be compiled only for one vector or matrix on the right")
    if len(b) != rows:
        raise ValueError("the shapes of the matrix and the right-hand side are incompatible")
    return b


def _common(*arrays):
    return np.result_type(np.float32, *arrays)


def _writable(a, dtype):
    return np.array(a, dtype, order="F")


def _readable(a, dtype):
    return np.asfortranarray(a.astype(dtype, copy=False))


def _columns(b):
    return 1 if b.ndim == 1 else b.shape[1]


def _leading(a):
    return max(len(a), 1)


def _triangle(lower):
    return "L" if lower else "U"


def _transposition(trans):
    return {"N": "N", "T": "T", "C": "C"}[trans] if isinstance(trans, str) else "NTC"[trans]
