"""Decaying two-dimensional viscous flow by a dealiased pseudo-spectral method with RK4."""

import numpy as np
from numpy.fft import fftfreq, irfft2, rfft2, rfftfreq


def rk4(rhs, y, dt):
    k1 = rhs(y)
    k2 = rhs(y + 0.5 * dt * k1)
    k3 = rhs(y + 0.5 * dt * k2)
    k4 = rhs(y + dt * k3)
    return y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def kernel(vorticity, steps, dt=0.01, nu=5e-3):
    n = vorticity.shape[0]
    kx, ky = np.meshgrid(fftfreq(n, 1 / n), rfftfreq(n, 1 / n), indexing="ij")
    k2 = kx**2 + ky**2
    inv_k2 = np.zeros_like(k2)
    inv_k2[k2 > 0] = 1 / k2[k2 > 0]
    dealias = (np.abs(kx) < n / 3) & (np.abs(ky) < n / 3)

    def velocity(w_hat):
        psi_hat = w_hat * inv_k2
        return irfft2(1j * ky * psi_hat), irfft2(-1j * kx * psi_hat)

    def rhs(w_hat):
        u, v = velocity(w_hat)
        advection = u * irfft2(1j * kx * w_hat) + v * irfft2(1j * ky * w_hat)
        return -rfft2(advection) * dealias - nu * k2 * w_hat

    w_hat = rfft2(vorticity) * dealias
    energy = np.empty(steps)
    for step in range(steps):
        w_hat = rk4(rhs, w_hat, dt)
        u, v = velocity(w_hat)
        energy[step] = 0.5 * np.mean(u**2 + v**2)
    return irfft2(w_hat), energy


def inputs(large=False):
    rng = np.random.default_rng(5)
    n, steps = (256, 30) if large else (64, 12)
    x = np.linspace(0, 2 * np.pi, n, endpoint=False)
    vorticity = np.zeros((n, n))
    for p in range(1, 4):
        for q in range(-3, 4):
            phase = rng.uniform(0, 2 * np.pi)
            vorticity += 0.4 * rng.normal() * np.cos(p * x[:, None] + q * x + phase)
    return vorticity, steps
