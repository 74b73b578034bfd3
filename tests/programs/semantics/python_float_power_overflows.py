"""A Python float power that overflows raises OverflowError."""


def kernel(x, n):
    return x**n


def inputs():
    return 10.0, 400
