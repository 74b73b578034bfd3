"""Floating-point errors that the library's Python judges.

Those of a reduction or a product are told from its result, as the conditions for divide, over,
under and invalid.
"""

import numpy as np


def _overflow_mode(dtype):
    """Unlike an operator on scalars, a ufunc lets integers wrap in silence."""
    return None if dtype.kind in "fc" else "ignore"


def _reduction_faults(total, a, axis, keepdims, initial, where, multiplies):
    def throughout(holds):
        return np.all(holds(a), axis, keepdims=keepdims, where=where) & holds(initial)

    over = ~np.isfinite(total) & throughout(np.isfinite)
    under = multiplies and (abs(total) < np.finfo(total.dtype).tiny) & throughout(lambda x: x != 0)
    return False, over, under, np.isnan(total) & throughout(lambda x: x == x)


def _product_faults(product, a, b):
    # Each element depends on one row and one column. A NaN in them shows in their largest.
    left = np.max(abs(a if a.ndim > 1 else a[None]), -1, keepdims=True, initial=0)
    right = np.max(abs(b if b.ndim > 1 else b[:, None]), -2, keepdims=True, initial=0)
    size = np.reshape(abs(product), np.broadcast_shapes(left.shape, right.shape))
    tiny = np.finfo(size.dtype).tiny
    over = ~np.isfinite(size) & np.isfinite(left) & np.isfinite(right)
    vanishes = (left != 0) & (right != 0) & (left * 1.0 * right < tiny)
    under = (size < tiny) & ((size != 0) | vanishes)
    return False, over, under, np.isnan(size) & ~np.isnan(left) & ~np.isnan(right)
