import activations
import numpy as np


def example(n):
    return activations.normalised(activations.squareplus(np.linspace(-1, 1, n)))
