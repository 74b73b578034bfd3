import numpy as np


def quarters(n):
    return np.arange(n) / 4
