"""Sums with `where`, in NumPy's order."""

import numpy as np


def _sum_where(a, mask, across, along, initial, keepdims):
    """The axes `along` make one row, and NumPy sums each unbroken run of the mask in it pairwise.

    It adds those sums in order, going through the rows by the axes `across`.
    """
    kept = [k for k in range(a.ndim) if k not in across + along]
    shape = tuple(a.shape[k] for k in kept)
    values, masks = [
        m.transpose((*kept, *across, *along)).reshape(
            (*shape, np._count(a, across), np._count(a, along))
        )
        for m in (a, np.broadcast_to(mask, a.shape))
    ]

    def lane_total(i):
        total = initial
        for row, chosen in zip(values[i], masks[i]):
            start = 0
            for k in range(len(row) + 1):
                if k == len(row) or not chosen[k]:
                    if k > start:
                        total = np.sum(row[start:k], dtype=initial.dtype, initial=total)
                    start = k + 1
        return total

    order = [kept.index(k) for k in np._order(a, mask) if k in kept]
    totals = np._tabulate(shape, initial.dtype, lane_total, order)
    return np._scalar(np.expand_dims(totals, across + along) if keepdims else totals)
