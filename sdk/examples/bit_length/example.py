import numpy as np
import words


def example(n):
    return words.bit_length(np.arange(n).astype(np.uint64))
