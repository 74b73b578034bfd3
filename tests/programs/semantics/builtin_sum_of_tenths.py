"""The built-in sum of Python floats is compensated, so ten tenths make exactly 1."""


def kernel(weights):
    if sum(weights) != 1.0:
        return -1
    return len(weights)


def inputs():
    return ([0.1] * 10,)
