"""A function whose operations have changed since its recipe was saved."""

import numpy as np


def rings(radius, data):
    return np.histogram(radius, 20, weights=data)[0] / np.histogram(radius, 20)[0]
