"""The script overrides a setting of its parameters module before it defines the kernel."""

import numpy as np
import params

params.DT = 0.5


def kernel(x):
    return x * params.DT


def inputs():
    return (np.ones(2),)
