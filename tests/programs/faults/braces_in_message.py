"""Literal braces in a message stay text: NumPy says "{} 60.0"."""

import numpy as np


def kernel(x):
    assert x[0] < 50, f"{{}} {x[0]}"


def inputs():
    return (np.full(3, 60.0),)
