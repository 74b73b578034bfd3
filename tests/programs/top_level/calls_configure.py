"""The script configures its parameters module before it defines the kernel."""

import numpy as np
import params

params.configure(0.5)


def kernel(x):
    return x * params.DT


def inputs():
    return (np.ones(2),)
