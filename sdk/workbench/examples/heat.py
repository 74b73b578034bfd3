"""Heat on a plate, as plain loops. The tutorial starts here."""

import numpy as np


def heat(u, steps):
    n, m = u.shape
    v = u.copy()
    for _ in range(steps):
        for j in range(1, m - 1):
            for i in range(1, n - 1):
                v[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
        u[1:-1, 1:-1] = v[1:-1, 1:-1]


def inputs():
    u = np.zeros((1000, 1000))
    u[400:600, 400:600] = 100.0
    return u, 20
