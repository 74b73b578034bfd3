"""A field of a structured array whose elements are not aligned, so that no view can stand for it.

Each use reads or writes its bytes. Whatever would need a view of it is refused.
"""

import operator

import numpy as np

# These only read their arguments, and give a new result.
_READING = {
    "abs": np.abs,
    "absolute": np.abs,
    "all": np.all,
    "any": np.any,
    "argmax": np.argmax,
    "argmin": np.argmin,
    "argsort": np.argsort,
    "array": np.array,
    "bincount": np.bincount,
    "clip": np.clip,
    "concatenate": np.concatenate,
    "copy": np.copy,
    "cos": np.cos,
    "cumsum": np.cumsum,
    "dot": np.dot,
    "exp": np.exp,
    "hypot": np.hypot,
    "isnan": np.isnan,
    "log": np.log,
    "max": np.max,
    "maximum": np.maximum,
    "mean": np.mean,
    "min": np.min,
    "minimum": np.minimum,
    "sin": np.sin,
    "sort": np.sort,
    "sqrt": np.sqrt,
    "stack": np.stack,
    "std": np.std,
    "sum": np.sum,
    "unique": np.unique,
    "var": np.var,
    "where": np.where,
}


def _values(value):
    if isinstance(value, (list, tuple)) and any(isinstance(v, PackedField) for v in value):
        return [_values(item) for item in value]
    return value.copy() if isinstance(value, PackedField) else value


class PackedField:
    _stands_for = "field that is not aligned"

    def __init__(self, raw, described):
        self._raw = raw
        self._described = described

    @staticmethod
    def numpy_any_function(name, *args, **kwargs):
        if name not in _READING or len(args) > (3 if name in ("clip", "where") else 2):
            np._refuse(f"np.{name} cannot be compiled for an unaligned field; copy it first")
        is_unary = name in ("abs", "absolute", "cos", "exp", "isnan", "log", "sin", "sqrt")
        if "out" in kwargs or "copy" in kwargs or (is_unary and len(args) > 1):
            np._refuse("a result cannot be written into an unaligned field; assign it")
        return _READING[name](*[_values(a) for a in args], **kwargs)

    @property
    def shape(self):
        return self._raw.shape[:-1]

    @property
    def ndim(self):
        return self._raw.ndim - 1

    def __len__(self):
        return self.shape[0]

    def __iter__(self):
        return _lazily(len(self), lambda k: self[k])

    def copy(self):
        return _typed(np.array(self._raw, order="C"), self._described)

    def __getitem__(self, key):
        part = PackedField(_selected(self._raw, key), self._described)
        parts = key if isinstance(key, tuple) else (key,)
        if part.ndim == 0:
            return part.copy()[()]
        return part.copy() if any(isinstance(p, (np.ndarray, list)) for p in parts) else part

    def __setitem__(self, key, value):
        raw = np.empty(self._raw[_among_elements(key)].shape, np.uint8)
        _fill(_typed(raw, self._described), value)
        self._raw[_among_elements(key)] = raw

    def _update(self, operation, other):
        self[...] = operation(self.copy(), _values(other))
        return self

    def __neg__(self):
        return -self.copy()

    def __add__(self, other):
        return self.copy() + _values(other)

    def __radd__(self, other):
        return other + self.copy()

    def __iadd__(self, other):
        return self._update(operator.iadd, other)

    def __sub__(self, other):
        return self.copy() - _values(other)

    def __rsub__(self, other):
        return other - self.copy()

    def __isub__(self, other):
        return self._update(operator.isub, other)

    def __mul__(self, other):
        return self.copy() * _values(other)

    def __rmul__(self, other):
        return other * self.copy()

    def __imul__(self, other):
        return self._update(operator.imul, other)

    def __truediv__(self, other):
        return self.copy() / _values(other)

    def __rtruediv__(self, other):
        return other / self.copy()

    def __itruediv__(self, other):
        return self._update(operator.itruediv, other)

    def __floordiv__(self, other):
        return self.copy() // _values(other)

    def __ifloordiv__(self, other):
        return self._update(operator.ifloordiv, other)

    def __mod__(self, other):
        return self.copy() % _values(other)

    def __imod__(self, other):
        return self._update(operator.imod, other)

    def __pow__(self, other):
        return self.copy() ** _values(other)

    def __ipow__(self, other):
        return self._update(operator.ipow, other)

    def __and__(self, other):
        return self.copy() & _values(other)

    def __iand__(self, other):
        return self._update(operator.iand, other)

    def __or__(self, other):
        return self.copy() | _values(other)

    def __ior__(self, other):
        return self._update(operator.ior, other)

    def __eq__(self, other):
        return self.copy() == _values(other)

    def __ne__(self, other):
        return self.copy() != _values(other)

    def __lt__(self, other):
        return self.copy() < _values(other)

    def __le__(self, other):
        return self.copy() <= _values(other)

    def __gt__(self, other):
        return self.copy() > _values(other)

    def __ge__(self, other):
        return self.copy() >= _values(other)

    def astype(self, dtype):
        return self.copy().astype(dtype)

    def max(self, axis=None):
        return self.copy().max(axis)

    def mean(self, axis=None):
        return self.copy().mean(axis)

    def min(self, axis=None):
        return self.copy().min(axis)

    def sum(self, axis=None):
        return self.copy().sum(axis)
