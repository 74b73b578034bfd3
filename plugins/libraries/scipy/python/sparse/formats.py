"""The formats CSR, CSC, COO and DIA."""

import numpy as np


class _Compressed(_Sparse):
    @property
    def indices(self):
        return self._positions[0]

    @property
    def indptr(self):
        return self._positions[1]

    @property
    def nnz(self):
        return int(self.indptr[-1])

    def _oriented(self, line, place):
        return (line, place) if self.format == "csr" else (place, line)

    def _entries(self):
        count = self.nnz
        return *self._oriented(_lines_of(self.indptr), self.indices[:count]), self.data[:count]

    def transpose(self):
        other = "csc" if self.format == "csr" else "csr"
        return _made(other, self._is_array, self.shape[::-1], self.data, *self._positions)

    def _times(self, dense, dtype):
        pointers = self.indptr.reshape(self._oriented(*self.shape)[0] + 1)
        if self.format == "csr":
            return _gathered_product(self.data, self.indices, pointers, dense, dtype)
        result = np.zeros((self.shape[0], *dense.shape[1:]), dtype)
        _scattered_product(self.data, self.indices, pointers, dense, result)
        return result

    def _element(self, row, column):
        line, place = self._oriented(row, column)
        total = self.dtype.type(0)
        for k in _span(self.indptr, line):
            if _at(self.indices, k) == place:
                total += _at(self.data, k)
        return total

    def _diagonal(self, k, length):
        return np._tabulate(
            length, self.dtype, lambda i: self._element(i[0] - min(k, 0), i[0] + max(k, 0))
        )

    def __getitem__(self, key):
        if (
            not isinstance(key, tuple)
            or len(key) != 2
            or not all([isinstance(k, (int, np.integer)) for k in key])
        ):
            np._refuse("only one element of a sparse matrix can be read in compiled code")
        if any([k < -n or k >= n for k, n in zip(key, self.shape)]):
            raise IndexError("index out of range")
        return self._element(*[int(k) % n for k, n in zip(key, self.shape)])


class _Coordinates(_Sparse):
    format = "coo"

    @property
    def row(self):
        return self._positions[0]

    @property
    def col(self):
        return self._positions[1]

    @property
    def coords(self):
        return self._positions

    @property
    def nnz(self):
        return len(self.data)

    def _entries(self):
        return self.row, self.col, self.data

    def transpose(self):
        return _made("coo", self._is_array, self.shape[::-1], self.data, self.col, self.row)

    def _times(self, dense, dtype):
        if self._is_array and self.shape[0] == 1 and dense.ndim == 1:
            np._refuse("SciPy makes a scalar of this product; convert the matrix with tocsr()")
        result = np.zeros((self.shape[0], *dense.shape[1:]), dtype)
        for row, column, value in zip(*self._entries()):
            result[row] += value * dense[column]
        return result


class _Diagonals(_Sparse):
    """Row d of `data` holds the diagonal `offsets[d]`, each element under its column."""

    format = "dia"

    @property
    def offsets(self):
        return self._positions[0]

    def _columns(self, offset):
        """The first that a diagonal has an element in, and the one after its last."""
        first = max(offset, 0)
        return first, max(min(self.shape[0] + offset, self.shape[1], self.data.shape[1]), first)

    def _stored(self):
        """The row and the column of each element of `data`, and whether that lies in the matrix."""
        columns = np.arange(self.data.shape[1], dtype=self.offsets.dtype)
        rows = columns - self.offsets[:, None]
        inside = (rows >= 0) & (rows < self.shape[0]) & (columns < self.shape[1])
        return rows, np.broadcast_to(columns, rows.shape), inside

    @property
    def nnz(self):
        return int(np.count_nonzero(self._stored()[2]))

    def _entries(self):
        rows, columns, inside = self._stored()
        kept = inside & (self.data != 0)
        return rows[kept], columns[kept], self.data[kept]

    def transpose(self):
        data = np.zeros((len(self.offsets), max(self.shape)), self.dtype)
        for d in range(len(self.offsets)):
            offset = np._index(self.offsets[d])
            first, end = self._columns(offset)
            for column in range(first, end):
                data[d, column - offset] = self.data[d, column]
        return _made("dia", self._is_array, self.shape[::-1], data, -self.offsets)

    def _times(self, dense, dtype):
        result = np.zeros((self.shape[0], *dense.shape[1:]), dtype)
        for d in range(len(self.offsets)):
            offset = np._index(self.offsets[d])
            first, end = self._columns(offset)
            values = self.data[d, first:end][(slice(None), *[None] * (dense.ndim - 1))]
            if end > first:
                result[first - offset : end - offset] += values * dense[first:end]
        return result

    def _plus_diagonals(self, other):
        offsets = np.union1d(self.offsets, other.offsets)
        data = np.zeros((len(offsets), self.shape[1]), np.result_type(self.dtype, other.dtype))
        for term in (self, other):
            width = min(term.data.shape[1], self.shape[1])
            data[np.searchsorted(offsets, term.offsets), :width] += term.data[:, :width]
        return _made("dia", self._is_array, self.shape, data, offsets)


class csr_array(_Compressed):
    _stands_for = "scipy.sparse.csr_array"
    _is_array = True
    format = "csr"


class csr_matrix(_Compressed):
    _stands_for = "scipy.sparse.csr_matrix"
    _is_array = False
    format = "csr"


class csc_array(_Compressed):
    _stands_for = "scipy.sparse.csc_array"
    _is_array = True
    format = "csc"


class csc_matrix(_Compressed):
    _stands_for = "scipy.sparse.csc_matrix"
    _is_array = False
    format = "csc"


class coo_array(_Coordinates):
    _stands_for = "scipy.sparse.coo_array"
    _is_array = True


class coo_matrix(_Coordinates):
    _stands_for = "scipy.sparse.coo_matrix"
    _is_array = False


class dia_array(_Diagonals):
    _stands_for = "scipy.sparse.dia_array"
    _is_array = True


class dia_matrix(_Diagonals):
    _stands_for = "scipy.sparse.dia_matrix"
    _is_array = False
