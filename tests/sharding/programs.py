"""Programs that ranks can share with no array replicated. Their sizes divide evenly by nothing."""

import numpy as np
from oracle import FDTD, load
from oracle import PROGRAMS as FOLDER

LATTICE = load(FOLDER / "applications/lattice_boltzmann.py")


def relax(u, f, tolerance):
    """Jacobi's iteration, until it converges."""
    for sweep in range(500):
        new = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - f[1:-1, 1:-1])
        change = np.max(np.abs(new - u[1:-1, 1:-1]))
        u[1:-1, 1:-1] = new
        if change < tolerance:
            return sweep, change
    return -1, change


def conjugate_gradients(a, b, steps):
    x = np.zeros_like(b)
    r = b.copy()
    p = r.copy()
    old = r @ r
    for _ in range(steps):
        ap = a @ p
        alpha = old / (p @ ap)
        x += alpha * p
        r -= alpha * ap
        new = r @ r
        p = r + new / old * p
        old = new
    return x


def products(a, b):
    return a @ b, a.T @ a


def advect(u, shift, steps):
    """Periodic along both axes."""
    for _ in range(steps):
        u = 0.5 * u + 0.2 * np.roll(u, 1, 0) + 0.2 * np.roll(u, -2, 1) + 0.1 * np.roll(u, shift, 0)
    return u, u[1:-1]


def staggered_wave(h, u, v, steps):
    """The fields have different lengths, and there is a source, a probe and a wall."""
    trace = np.zeros(steps)
    for t in range(steps):
        u[1:-1] -= 0.3 * (h[1:] - h[:-1])
        v[:, 1:-1] -= 0.3 * (h[:, 1:] - h[:, :-1])
        h -= 0.3 * (u[1:] - u[:-1] + v[:, 1:] - v[:, :-1])
        h[3, 17] += np.sin(0.4 * t)
        h[-1] = h[-2]
        trace[t] = h[15, 4]
    return trace


def statistics(table):
    scores = (table - table.mean(axis=0)) / table.std(axis=0)
    return scores, scores.max(axis=1), np.all(table > 0), (table > 0.5).sum(), table.T * 2


def norms(u, v):
    u += v / np.linalg.norm(u)
    return np.vdot(u, v), u.ravel() @ v.reshape(-1), u.reshape(-1).max()


def spectrum(u):
    return np.fft.fft(u, axis=1), np.sort(u, axis=1)


def spectral_heat(u, damping, steps):
    for _ in range(steps):
        u[...] = np.fft.ifft2(np.fft.fft2(u) * damping).real
    return np.fft.ifft2(u).imag


def pencils(u):
    return np.fft.irfftn(np.fft.rfftn(u) / 2, u.shape, (0, 1, 2))


def columns(u):
    middle = np.partition(u, 4, axis=0)[4]
    u.sort(axis=0)
    return np.fft.rfft(u, axis=0), middle


def laplacian(u):
    out = 4 * u
    out[1:] -= u[:-1]
    out[:-1] -= u[1:]
    out[:, 1:] -= u[:, :-1]
    out[:, :-1] -= u[:, 1:]
    return out


def grid_gradients(b, steps):
    """Conjugate gradients without a matrix."""
    x, r, p = np.zeros_like(b), b.copy(), b.copy()
    residual = np.sum(r * r)
    for _ in range(steps):
        image = laplacian(p)
        length = residual / np.vdot(p, image)
        x += length * p
        r -= length * image
        previous, residual = residual, r.ravel() @ r.ravel()
        p = r + residual / previous * p
    return x


def noisy_walk(u, steps):
    rng = np.random.default_rng(5)
    for _ in range(steps):
        u[1:] += u[:-1] * rng.normal(size=u[1:].shape) * rng.random()
    return u * rng.integers(5)


def random(*shapes):
    rng = np.random.default_rng(3)
    return tuple(rng.random(shape) for shape in shapes)


def positive_system():
    root, b = random((37, 37), 37)
    return root @ root.T + 37 * np.eye(37), b, 8


PROGRAMS = {
    "fdtd": (load(FDTD).kernel, lambda: load(FDTD).inputs(17, 9)),
    "relax": (relax, lambda: (*random((23, 19), (23, 19)), 2e-2)),
    "conjugate_gradients": (conjugate_gradients, positive_system),
    "products": (products, lambda: random((43, 601), (601, 29))),
    "advect": (advect, lambda: (*random((23, 19)), -3, 4)),
    "staggered_wave": (staggered_wave, lambda: (*random((23, 19), (24, 19), (23, 20)), 6)),
    "statistics": (statistics, lambda: random((41, 17))),
    "norms": (norms, lambda: random((19, 16), (19, 16))),
    "noisy_walk": (noisy_walk, lambda: (*random((23, 19)), 3)),
    "lattice_boltzmann": (LATTICE.kernel, lambda: (*LATTICE.inputs()[:2], 6)),
    "grid_gradients": (grid_gradients, lambda: (*random((23, 19)), 8)),
    "spectral_heat": (spectral_heat, lambda: (*random((19, 16), (19, 16)), 3)),
    "pencils": (pencils, lambda: random((19, 16, 18))),
    "columns": (columns, lambda: random((19, 16))),
    "spectrum": (spectrum, lambda: random((19, 16))),
}
