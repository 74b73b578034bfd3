"""Python's built-in functions, where they loop over an array."""


def _builtin_sum(items, start):
    total = start
    for item in items:
        total = total + item
    return total


def _builtin_min(items):
    if len(items) == 0:
        raise ValueError("min() iterable argument is empty")
    best = items[0]
    for item in items:
        best = item if item < best else best
    return best


def _builtin_max(items):
    if len(items) == 0:
        raise ValueError("max() iterable argument is empty")
    best = items[0]
    for item in items:
        best = item if item > best else best
    return best
