"""What sparse matrices of every format can do.

A format has `data`, `shape`, `_positions` (its other arrays), `_entries()`, `_times(dense, dtype)`
and `transpose()`. Each is one class for sparse arrays and one for sparse matrices, by `_is_array`.
"""

import numpy as np


def issparse(x):
    return isinstance(x, _Sparse)


def isspmatrix(x):
    return issparse(x) and not x._is_array


def _is_scalar(value):
    return not issparse(value) and np.ndim(value) == 0


def _made(format, is_array, shape, data, *positions):
    kinds = {
        "csr": (csr_matrix, csr_array),
        "csc": (csc_matrix, csc_array),
        "coo": (coo_matrix, coo_array),
        "dia": (dia_matrix, dia_array),
    }
    return kinds[format][is_array](None, _parts=(tuple(shape), data, *positions))


def _from_entries(format, is_array, shape, rows, columns, values):
    if format == "coo":
        return _made(format, is_array, shape, values, rows, columns)
    if format == "csr":
        return _made(format, is_array, shape, *_compressed(rows, columns, values, shape))
    if format != "csc":
        np._refuse("a sparse matrix can be converted here only to 'csr', 'csc' or 'coo'")
    return _made(format, is_array, shape, *_compressed(columns, rows, values, shape[::-1]))


class _Sparse:
    ndim = 2

    def __init__(self, arg1, shape=None, dtype=None, copy=False, *, _parts=None):
        if _parts is None:
            made = _constructed(self.format, self._is_array, arg1, shape, dtype)
            made = made.copy() if copy else made
            _parts = made.shape, made.data, *made._positions
        self.shape, self.data, self._positions = _parts[0], _parts[1], _parts[2:]

    @classmethod
    def _from_host(cls, matrix):
        parts = _ask_host("scipy.sparse.sparse_parts", matrix)
        if parts is None:
            np._refuse("a sparse array can be compiled only with two axes")
        return cls(None, _parts=(parts[0].shape[:2], *parts[1:]))

    def _to_host(self):
        name = self.format + ("_array" if self._is_array else "_matrix")
        return "scipy.sparse.new_sparse", (name, self.shape, self.data, *self._positions)

    def _with_data(self, data):
        positions = [part.copy() for part in self._positions]
        return _made(self.format, self._is_array, self.shape, data, *positions)

    @property
    def dtype(self):
        return self.data.dtype

    @property
    def size(self):
        return self.nnz

    @property
    def T(self):
        return self.transpose()

    @property
    def real(self):
        return self._with_data(self.data.real)

    @property
    def imag(self):
        return self._with_data(self.data.imag)

    def copy(self):
        return self._with_data(self.data.copy())

    def conj(self):
        return self._with_data(self.data.conj().copy())

    def conjugate(self):
        return self.conj()

    def astype(self, dtype):
        return self._with_data(self.data.astype(dtype))

    def asformat(self, format, copy=False):
        if format is None or format == self.format:
            return self.copy() if copy else self
        if (self.format, format) in (("csr", "csc"), ("csc", "csr")):
            lines = _transposed(self._lines(), self._oriented(*self.shape)[1])
            return _made(format, self._is_array, self.shape, *lines)
        entries = [part.copy() if format == "coo" else part for part in self._entries()]
        return _from_entries(format, self._is_array, self.shape, *entries)

    def tocsr(self, copy=False):
        return self.asformat("csr", copy)

    def tocsc(self, copy=False):
        return self.asformat("csc", copy)

    def tocoo(self, copy=False):
        return self.asformat("coo", copy)

    def toarray(self):
        rows, columns, values = self._entries()
        dense = np.zeros(self.shape, self.dtype, order="F" if self.format == "csc" else "C")
        np.add.at(dense, (rows, columns), values)
        return dense

    def todense(self):
        self._require_array("todense")
        return self.toarray()

    def _require_array(self, method):
        if not self._is_array:
            np._refuse(method + " of a sparse matrix is an np.matrix here; use a sparse array")

    def diagonal(self, k=0):
        length = max(min(self.shape[0] + min(k, 0), self.shape[1] - max(k, 0)), 0)
        return self._diagonal(k, length)

    def _diagonal(self, k, length):
        result = np.zeros(length, self.dtype)
        for row, column, value in zip(*self._entries()):
            if column - row == k:
                result[min(row, column)] += value
        return result

    def trace(self, offset=0):
        return self.diagonal(offset).sum()

    def sum(self, axis=None):
        if axis is None:
            return self._entries()[2].sum()
        self._require_array("a sum along an axis")
        across = self if np._axis(axis, 2) == 1 else self.T
        return across @ np.ones(across.shape[1], np.zeros(1, self.dtype).sum().dtype)

    def __matmul__(self, other):
        if issparse(other):
            return self._times_sparse(other)
        dense = np.asarray(other)
        if dense.ndim > 2:
            np._refuse("a sparse matrix can be multiplied only by a vector or a matrix")
        if dense.ndim == 0 or len(dense) != self.shape[1]:
            raise ValueError("matmul: dimension mismatch")
        with np.errstate(all="ignore"):
            return self._times(dense, np.result_type(self.dtype, dense))

    def __rmatmul__(self, other):
        return (self.T @ np.asarray(other).T).T

    def dot(self, other):
        return self * other if _is_scalar(other) else self @ other

    def _result_format(self, other):
        if self.format == "dia" and other.format != "coo":
            return other.format
        return "csc" if self.format == "csc" else "csr"

    def _times_sparse(self, other):
        if self.shape[1] != other.shape[0]:
            raise ValueError("matmul: dimension mismatch")
        if self.format == "dia" and other.format == "dia":
            np._refuse(
                "the product of two DIA matrices cannot be compiled; convert one with tocsr()"
            )
        format, shape = "csc" if self.format == "csc" else "csr", (self.shape[0], other.shape[1])
        a, b = self.asformat(format)._lines(), other.asformat(format)._lines()
        with np.errstate(all="ignore"):
            by_rows = format == "csr"
            lines = _product_of_lines(*((a, b, shape) if by_rows else (b, a, shape[::-1])))
        return _made(format, self._is_array, shape, *lines)

    def __mul__(self, other):
        if _is_scalar(other):
            return self._with_data(self.data * other)
        if self._is_array:
            np._refuse("'*' of a sparse array can be compiled only with a number; a product is '@'")
        return self @ other

    def __rmul__(self, other):
        return self * other if self._is_array or _is_scalar(other) else self.__rmatmul__(other)

    def __imul__(self, other):
        if not _is_scalar(other):
            np._refuse("a sparse matrix can be scaled in place only by a number")
        self.data *= other
        return self

    def __itruediv__(self, other):
        return self.__imul__(1.0 / other)

    def __truediv__(self, other):
        if not _is_scalar(other):
            np._refuse("a sparse matrix can be divided only by a number")
        return self._with_data(
            self.data.astype(np.result_type(self.data, np.float64)) * (1.0 / other)
        )

    def __neg__(self):
        return self._with_data(-self.data)

    def __add__(self, other):
        if _is_scalar(other):
            np._refuse("a number cannot be added to a sparse matrix in compiled code")
        if not issparse(other):
            self._require_array("the sum with an array")
            return self.toarray() + np.broadcast_to(other, self.shape)
        if self.shape != other.shape:
            raise ValueError("inconsistent shapes")
        if self.format == "dia" and other.format == "dia":
            return self._plus_diagonals(other)
        a, b = [term.asformat(self._result_format(other)) for term in (self, other)]
        with np.errstate(all="ignore"):
            lines = _sum_of_lines(a._lines(), b._lines(), a._oriented(*self.shape))
        return _made(a.format, self._is_array, self.shape, *lines)

    def __radd__(self, other):
        return self + other

    def __sub__(self, other):
        if not issparse(other):
            return self + -np.asarray(other)
        return self + -other.astype(np.result_type(self.dtype, other.dtype))

    def __rsub__(self, other):
        return -self + other
