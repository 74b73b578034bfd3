"""A negative Python float to the power 0.5 is complex."""


def kernel(a, b, c):
    return (-b + (b * b - 4 * a * c) ** 0.5) / (2 * a)


def inputs():
    return 1.0, 2.0, 5.0
