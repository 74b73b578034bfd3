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

    def _lines(self):
        return self.data, self.indices, self.indptr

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

    @property
    def nnz(self):
        return sum(len(range(*self._columns(int(offset)))) for offset in self.offsets)

    def _entries(self):
        values, rows = _room(self.data.size, self.dtype, self.offsets.dtype)
        columns, count = np.empty_like(rows), 0
        for d in range(len(self.offsets)):
            offset = np._index(self.offsets[d])
            for column in range(*self._columns(offset)):
                value = np._unchecked(self.data, d, column)
                values[count], rows[count], columns[count] = value, column - offset, column
                count = np._index(count + _is_kept(value))
        return rows[:count], columns[:count], values[:count]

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
            self._add_product(d, dense, result)
        return result

    def _add_product(self, d, dense, result):
        offset = np._index(self.offsets[d])
        first, end = [np._index(column) for column in self._columns(offset)]
        first_row = np._index(first - offset)

        def add(i):
            total = np._reindex(result, (), lambda _: (first_row + i[0], *i[1:]))
            value = np._unchecked(self.data, d, first + i[0])
            total[()] += value * np._unchecked(dense, first + i[0], *i[1:])

        np._each((end - first, *dense.shape[1:]), add)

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
