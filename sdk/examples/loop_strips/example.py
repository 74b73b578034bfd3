import numpy as np


def squares(n):
    x = np.empty(n)
    for i in range(n):
        x[i] = i * i
    return x
