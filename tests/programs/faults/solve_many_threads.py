"""np.linalg.solve just past 270 by 270 with TRIODE_THREADS above the cores, or under ulimit -v."""

import numpy as np


def kernel(a, b):
    return np.linalg.solve(a, b)


def inputs():
    return np.eye(300) + 0.001, np.ones(300)
