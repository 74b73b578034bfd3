// Built-ins that are loops, and so are best written in Python.

#include <string_view>

namespace triode::python {

extern const std::string_view prelude;
const std::string_view prelude = R"(
import numpy as np


def sum(items, total):
    for item in items:
        total = total + item
    return total


def prod(items, total):
    for item in items:
        total = total * item
    return total


def min(items):
    if len(items) == 0:
        raise ValueError("min() iterable argument is empty")
    best = items[0]
    for item in items:
        best = item if item < best else best
    return best


def max(items):
    if len(items) == 0:
        raise ValueError("max() iterable argument is empty")
    best = items[0]
    for item in items:
        best = item if item > best else best
    return best


def any(items):
    for item in items:
        if item:
            return True
    return False


def all(items):
    for item in items:
        if not item:
            return False
    return True


def contains(items, wanted):
    for item in items:
        if item == wanted:
            return True
    return False


def stack(items):
    if len(items) == 0:
        raise ValueError("need at least one array to join")
    return np.asarray(items)


def concatenate(items):
    rows = stack(items)
    if rows.ndim == 1:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    return rows.reshape(rows.shape[0] * rows.shape[1], *rows.shape[2:])


def vstack(items):
    rows = stack(items)
    if rows.ndim == 1:
        return rows[:, None]
    return rows if rows.ndim == 2 else concatenate(rows)
)";

}  // namespace triode::python
