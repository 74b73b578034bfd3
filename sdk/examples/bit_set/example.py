import numpy as np
from bitsets import BitSet


def example(n):
    words = np.arange(n).astype(np.uint64)
    return (BitSet(words) & BitSet(words[::-1])).size
