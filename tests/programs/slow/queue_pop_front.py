"""A list used as a queue, as in a breadth-first search."""

import numpy as np


def kernel(x):
    queue, total = [0], 0.0
    for i in range(len(x)):
        queue.append(i)
    while len(queue) > 0:
        total += x[queue.pop(0)]
    return total


def inputs():
    return (np.ones(100_000),)
