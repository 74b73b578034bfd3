import numpy as np


def smooth(signal, weight):
    if np.isnan(signal).any():
        raise ValueError("the signal has a gap")
    inner = (1 - weight) * signal[1:-1] + weight * (signal[:-2] + signal[2:]) / 2
    return inner, inner.max()
