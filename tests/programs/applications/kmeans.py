"""Lloyd's k-means clustering of standardised data, seeded by farthest-point traversal."""

import numpy as np


def standardise(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def squared_distances(X, centres):
    return ((X[:, np.newaxis, :] - centres[np.newaxis, :, :]) ** 2).sum(axis=-1)


def farthest_points(X, k):
    chosen = [0]
    nearest = np.full(len(X), np.inf)
    while len(chosen) < k:
        nearest = np.minimum(nearest, np.linalg.norm(X - X[chosen[-1]], axis=1))
        chosen.append(int(np.argmax(nearest)))
    return X[chosen]


def kernel(data, k, max_iter=25, tol=1e-6):
    X = standardise(data)
    centres = farthest_points(X, k)
    inertia = []
    for _ in range(max_iter):
        d2 = squared_distances(X, centres)
        labels = d2.argmin(axis=1)
        inertia.append(d2[np.arange(len(X)), labels].sum())

        previous = centres.copy()
        for j in range(k):
            members = X[labels == j]
            if len(members) > 0:
                centres[j] = members.mean(axis=0)
        if np.linalg.norm(centres - previous) < tol:
            break
    return centres, labels, np.bincount(labels, minlength=k), np.array(inertia)


def inputs(large=False):
    rng = np.random.default_rng(2)
    n, dim, k = (30000, 8, 12) if large else (2000, 6, 8)
    means = rng.normal(scale=1.5, size=(k, dim))
    data = means[rng.integers(k, size=n)] + rng.standard_normal((n, dim))
    return data, k
