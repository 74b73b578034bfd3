"""A sparse matrix in compressed rows, times a vector."""

import numpy as np


def kernel(starts, columns, values, x):
    y = np.empty(starts.size - 1, values.dtype)
    for row in range(y.size):
        begin, end = starts[row], starts[row + 1]
        y[row] = values[begin:end] @ x[columns[begin:end]]
    return y


def inputs(n):
    rng = np.random.default_rng(8)
    rows = 20 * n if n > 1 else n
    starts = np.concatenate([[0], np.cumsum(rng.integers(0, 40, rows))]).astype(np.int32)
    columns = rng.integers(0, max(rows, 1), starts[-1], dtype=np.int32)
    return starts, columns, rng.random(starts[-1]), rng.random(rows)
