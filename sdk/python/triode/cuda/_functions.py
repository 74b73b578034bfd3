"""Functions of device arrays, under NumPy's names."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from triode.cuda import _work
from triode.cuda._array import Array, on_device, operand


class _Elementwise(Protocol):
    def __call__(self, *operands: object, out: Array | None = None) -> Array: ...


def _elementwise(name: str, primitive: str) -> _Elementwise:
    def function(*operands: object, out: Array | None = None) -> Array:
        target = None if out is None else on_device(out)._target()
        result = _work.apply(primitive, [operand(value) for value in operands], target)
        return Array(result) if out is None else out

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"numpy.{name} of device arrays and numbers."
    return function


maximum = _elementwise("maximum", "max")
minimum = _elementwise("minimum", "min")
ceil = _elementwise("ceil", "ceil")
floor = _elementwise("floor", "floor")
exp = _elementwise("exp", "exp")
log = _elementwise("log", "log")
log10 = _elementwise("log10", "log10")
sqrt = _elementwise("sqrt", "sqrt")
sin = _elementwise("sin", "sin")
cos = _elementwise("cos", "cos")
tan = _elementwise("tan", "tan")
sinh = _elementwise("sinh", "sinh")
cosh = _elementwise("cosh", "cosh")
tanh = _elementwise("tanh", "tanh")
arcsin = _elementwise("arcsin", "asin")
arccos = _elementwise("arccos", "acos")
arctan = _elementwise("arctan", "atan")
arctan2 = _elementwise("arctan2", "atan2")
arcsinh = _elementwise("arcsinh", "asinh")
arccosh = _elementwise("arccosh", "acosh")
arctanh = _elementwise("arctanh", "atanh")
_absolute = _elementwise("absolute", "abs")


def fabs(values: object, out: Array | None = None) -> Array:
    """numpy.fabs of a device array."""
    array = on_device(values)
    if array.dtype.kind == "c":
        raise TypeError("fabs is not defined for complex numbers; use abs")
    if array.dtype.kind != "f":
        array = array.astype(np.promote_types(array.dtype, np.float32))
    return _absolute(array, out=out)


def sum(values: object) -> Array:
    return on_device(values).sum()


def min(values: object) -> Array:
    return on_device(values).min()


def max(values: object) -> Array:
    return on_device(values).max()


def dot(a: object, b: object) -> Array:
    return on_device(a).dot(b)
