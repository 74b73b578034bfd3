"""Conjugate gradients with a diagonal preconditioner, for diffusion on a square grid."""

import numpy as np
import scipy.sparse as sp


def kernel(matrix, b, tolerance, most_steps):
    scale = 1 / matrix.diagonal()
    x, r = np.zeros_like(b), b.copy()
    z = scale * r
    p, fit = z.copy(), r @ z
    for _ in range(most_steps):
        q = matrix @ p
        step = fit / (p @ q)
        x += step * p
        r -= step * q
        if np.linalg.norm(r) < tolerance:
            break
        z = scale * r
        fit, previous = r @ z, fit
        p = z + fit / previous * p
    return x


def inputs(large=False):
    n = 300 if large else 9
    rng = np.random.default_rng(0)
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n))
    matrix = sp.kronsum(line, line) + sp.diags_array(rng.uniform(0, 0.01, n * n))
    return sp.csr_array(matrix), rng.normal(size=n * n), 1e-9, 200 if large else 12
