"""What CPython runs. In compiled code, the plugin `bits` takes this module's place."""

import numpy as np


def count(words):
    """The number of bits that are set in a 1-d array of uint64."""
    return np.int64(sum(int(word).bit_count() for word in words))
