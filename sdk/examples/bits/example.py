import bits
import numpy as np


def hamming_distance(a, b):
    return bits.count(a ^ b)


def example(n):
    words = np.arange(n).astype(np.uint64)
    return hamming_distance(words, words[::-1])
