"""Steady heat conduction on a triangular mesh: linear elements and conjugate gradients."""

import numpy as np

REFERENCE_GRADIENTS = np.array([[-1.0, -1.0], [1.0, 0.0], [0.0, 1.0]])


def geometry(nodes, triangles):
    corners = nodes[triangles]
    jacobian = np.stack([corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]], axis=-1)
    return 0.5 * np.abs(np.linalg.det(jacobian)), REFERENCE_GRADIENTS @ np.linalg.inv(jacobian)


def conjugate_gradients(matvec, b, diagonal, tol=1e-13, max_iter=2000):
    x = np.zeros_like(b)
    r = b.copy()
    p = r / diagonal
    rz = r @ p
    for _ in range(max_iter):
        Ap = matvec(p)
        alpha = rz / np.dot(p, Ap)
        x += alpha * p
        r -= alpha * Ap
        if np.linalg.norm(r) < tol * np.linalg.norm(b):
            break
        z = r / diagonal
        rz, rz_old = r @ z, rz
        p = z + (rz / rz_old) * p
    return x


def kernel(nodes, triangles, conductivity, fixed, source=10.0):
    area, grads = geometry(nodes, triangles)
    stiffness = np.einsum("e,eid,ejd->eij", conductivity * area, grads, grads)

    def assemble(local):
        return np.bincount(triangles.ravel(), weights=local.ravel(), minlength=len(nodes))

    def matvec(u):
        out = assemble(np.einsum("eij,ej->ei", stiffness, u[triangles]))
        out[fixed] = u[fixed]
        return out

    load = assemble(np.repeat(source * area / 3, 3))
    load[fixed] = 0.0
    temperature = conjugate_gradients(matvec, load, assemble(np.einsum("eii->ei", stiffness)))
    flux = -conductivity[:, None] * np.einsum("eid,ei->ed", grads, temperature[triangles])
    return temperature, flux, load @ temperature


def inputs(large=False):
    rng = np.random.default_rng(11)
    n = 110 if large else 32
    x, y = np.meshgrid(np.linspace(0, 1, n), np.linspace(0, 1, n))
    nodes = np.column_stack([x.ravel(), y.ravel()])
    boundary = ((nodes == 0) | (nodes == 1)).any(axis=1)
    nodes[~boundary] += rng.uniform(-0.2, 0.2, nodes[~boundary].shape) / n
    sw = np.arange(n * n).reshape(n, n)[:-1, :-1].ravel()
    triangles = np.vstack([np.c_[sw, sw + 1, sw + n + 1], np.c_[sw, sw + n + 1, sw + n]])
    return nodes, triangles, rng.lognormal(0, 0.3, len(triangles)), np.flatnonzero(boundary)
