import numpy as np


def spread(a, weights):
    centred = a - a.mean(axis=0)
    total = 0.0
    for i in range(len(a)):
        total += weights[i] * np.exp(-(centred[i] ** 2).sum())
    return total / len(a)
