"""A Python int compares exactly with a float."""


def kernel(stamp, limit):
    return stamp > limit


def inputs():
    return 1_700_000_000_000_000_001, 1.7e18
