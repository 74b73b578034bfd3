"""any stops at the first success, so only one slot is claimed."""

import numpy as np


def claim(slots, k, owner):
    if slots[k] == 0:
        slots[k] = owner
        return True
    return False


def kernel(slots, owners):
    placed = 0
    for owner in owners:
        if any(claim(slots, k, owner) for k in range(len(slots))):
            placed += 1
    return placed


def inputs():
    return np.zeros(50, np.int64), np.arange(1, 21)
