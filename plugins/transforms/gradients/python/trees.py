"""Nested arguments and results: tuples, lists, dicts and dataclasses. None is an empty one."""

import numpy as np

import triode

_NOT_A_TREE = (
    "a derivative is of arrays and numbers, or of tuples, lists, dicts and dataclasses of them"
)


def _mapped(function, tree, other=None):
    """The same tree with function(leaf, the other's leaf) for each leaf."""
    if tree is None:
        return None
    if isinstance(tree, dict):
        if other is not None and (not isinstance(other, dict) or len(other) != len(tree)):
            raise TypeError("a derivative must have the same structure as its value")
        return {
            key: _mapped(function, tree[key], None if other is None else other[key]) for key in tree
        }
    if _is_number(tree) or isinstance(tree, str):
        return function(tree, other)
    if not isinstance(tree, (tuple, list)):
        if not hasattr(tree, "__dataclass_fields__"):
            raise TypeError(triode._NOT_A_TREE)
        names = tree.__match_args__
        fields = [
            None if x is None else {name: getattr(x, name) for name in names} for x in (tree, other)
        ]
        return tree.__class__(**_mapped(function, *fields))
    if other is not None and (not isinstance(other, (tuple, list)) or len(other) != len(tree)):
        raise TypeError("a derivative must have the same structure as its value")
    items = triode._unrolled(
        len(tree), lambda k: (_mapped(function, tree[k], None if other is None else other[k]),)
    )
    if isinstance(tree, list):
        return [item[0] for item in items]
    items = tuple([item[0] for item in items])
    return tree._make(items) if hasattr(tree, "_fields") else items


def _is_number(leaf):
    return isinstance(leaf, (np.ndarray, np.generic, bool, int, float, complex))


def _is_inexact(leaf):
    return _is_number(leaf) and np.asarray(leaf).dtype.kind in "fc"


def _leaves(tree, other=None, convert=None):
    """Its floating-point and complex leaves, or convert(leaf, the other's leaf) for each."""
    found = []

    def collect(leaf, partner):
        if _is_inexact(leaf):
            found.append(leaf if convert is None else convert(leaf, partner))

    _mapped(collect, tree, other)
    return tuple(found)


def _rebuilt(tree, leaves, otherwise=None):
    """The tree with these in the place of those, and otherwise(leaf) for any other leaf."""
    left = list(leaves)

    def take(leaf, _):
        if _is_inexact(leaf):
            return left.pop(0)
        return leaf if otherwise is None else otherwise(leaf)

    return _mapped(take, tree)


def _like(leaf, derivative):
    """A tangent or a cotangent in the leaf's own type. None stands for zero."""
    value = np.asarray(leaf)
    if derivative is None:
        return np.zeros_like(value)
    if not _is_number(derivative):
        raise TypeError("a derivative must have the same structure as its value")
    given = np.asarray(derivative)
    if given.ndim != value.ndim or given.shape != value.shape:
        raise ValueError("a derivative must have the same shape as its value")
    if given.dtype.kind == "c" and value.dtype.kind != "c":
        raise TypeError("the derivative of a real value must be real")
    return given.astype(value.dtype, copy=False)


def _zero(leaf):
    return np._scalar(np.zeros(np.shape(leaf))) if _is_number(leaf) else None
