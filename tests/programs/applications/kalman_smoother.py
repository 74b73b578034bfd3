"""Kalman filter and Rauch-Tung-Striebel smoother for a planar track with missing fixes."""

from collections import namedtuple

import numpy as np

Model = namedtuple("Model", ["F", "H", "Q", "R"])


def constant_velocity(dt, accel_std=0.5, noise_std=2.0):
    eye, zero = np.eye(2), np.zeros((2, 2))
    F = np.block([[eye, dt * eye], [zero, eye]])
    Q = accel_std**2 * np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], eye)
    return Model(F=F, H=np.hstack([eye, zero]), Q=Q, R=noise_std**2 * eye)


def predict(model, x, P):
    return model.F @ x, model.F @ P @ model.F.T + model.Q


def update(model, x, P, z):
    residual = z - model.H @ x
    S = model.H @ P @ model.H.T + model.R
    K = P @ model.H.T @ np.linalg.inv(S)
    loglik = -0.5 * (residual @ np.linalg.solve(S, residual) + np.log(np.linalg.det(2 * np.pi * S)))
    A = np.eye(len(x)) - K @ model.H
    return x + K @ residual, A @ P @ A.T + K @ model.R @ K.T, loglik


def kernel(fixes, dt):
    model = constant_velocity(dt)
    x, P = np.zeros(4), np.diag([100.0, 100.0, 10.0, 10.0])
    means, covariances = [], []
    loglik = 0.0
    for z in fixes:
        x, P = predict(model, x, P)
        if not np.isnan(z).any():
            x, P, term = update(model, x, P, z)
            loglik += term
        means.append(x)
        covariances.append(P)

    xs, Ps = np.array(means), np.array(covariances)
    for t in range(len(fixes) - 2, -1, -1):
        x_pred, P_pred = predict(model, xs[t], Ps[t])
        G = np.linalg.solve(P_pred, model.F @ Ps[t]).T
        xs[t] += G @ (xs[t + 1] - x_pred)
        Ps[t] += G @ (Ps[t + 1] - P_pred) @ G.T
    return xs, np.sqrt(np.diagonal(Ps, axis1=1, axis2=2)), loglik


def inputs(large=False):
    rng = np.random.default_rng(9)
    n, dt = (8000 if large else 250), 0.1
    velocity = np.cumsum(rng.normal(scale=0.5 * np.sqrt(dt), size=(n, 2)), axis=0)
    fixes = dt * np.cumsum(velocity, axis=0) + rng.normal(scale=2.0, size=(n, 2))
    fixes[rng.random(n) < 0.1] = np.nan
    return fixes, dt
