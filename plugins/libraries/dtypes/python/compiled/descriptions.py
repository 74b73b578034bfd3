"""Dtypes as values, and the NumPy functions that are given one.

A description is the `_dtype` of an element type: a text, or for a record its text, its size and a
(name, offset, description, shape) for each field.
"""

import math

import numpy as np

_FAMILIES = {"M8": "datetime64", "m8": "timedelta64"}


class DType:
    _stands_for = "numpy.dtype"

    def __init__(self, described):
        self._described = described

    @staticmethod
    def _from_host(dtype):
        return DType(_ask_host("dtypes.describe", dtype))

    @property
    def names(self):
        if not _is_record(self._described):
            return None
        return tuple(field[0] for field in self._described[2])

    @property
    def itemsize(self):
        return _size_of(self._described)

    @property
    def kind(self):
        if _is_record(self._described):
            return "V"
        return "M" if self._described.startswith("datetime64") else "m"

    def __eq__(self, other):
        return other is not None and _are_alike(self._described, _description(other))

    def __ne__(self, other):
        return not self == other

    @staticmethod
    def numpy_any_function(name, *args, **kwargs):
        if name not in _MAKERS:
            np._refuse(f"np.{name} cannot be compiled for this dtype")
        return _MAKERS[name](*args, **kwargs)


def _is_record(described):
    return isinstance(described, tuple)


def _is_time_type(described):
    return not _is_record(described) and described.startswith(("datetime64", "timedelta64"))


def _is_plain(described):
    return not _is_record(described) and described.startswith(
        ("bool", "int", "uint", "float", "complex")
    )


def _size_of(described):
    if _is_record(described):
        return described[1]
    return 8 if _is_time_type(described) else np.dtype(described).itemsize


def _are_alike(a, b):
    if not _is_record(a) or not _is_record(b):
        return a == b
    return (
        a[1] == b[1]
        and len(a[2]) == len(b[2])
        and all(
            f[:2] == g[:2] and f[3] == g[3] and _are_alike(f[2], g[2])
            for f, g in zip(a[2], b[2], strict=True)
        )
    )


def _packed_record(entries):
    fields, texts, size = [], [], 0
    for entry in entries:
        name, shape = entry[0], np._shape(entry[2]) if len(entry) > 2 else ()
        if not isinstance(name, str) or not name:
            np._refuse("a field of a dtype that is written here needs a plain name")
        if any(name == field[0] for field in fields):
            raise ValueError(f"field '{name}' occurs more than once")
        own = _description(entry[1])
        shape = tuple(np._constant(n) for n in shape)
        spelt = own[0] if _is_record(own) else f"'{own}'"
        texts.append(f"({name!r}, {spelt}, ({''.join([f'{n},' for n in shape])}))")
        fields.append((name, size, own, shape))
        size += _size_of(own) * math.prod(shape)
    return f"[{', '.join(texts)}]", size, tuple(fields)


def _description(dtype):
    if isinstance(dtype, DType):
        return dtype._described
    if isinstance(dtype, list) and len(dtype) > 0:
        return _packed_record(dtype)
    if isinstance(dtype, str):
        family, bracket, rest = dtype.lstrip("<=").partition("[")
        family = _FAMILIES.get(family, family)
        if family in ("datetime64", "timedelta64"):
            return _with_unit(family, _unit_in(bracket + rest))
    return np._plain_dtype(dtype).name


def _elements(storage, described):
    if _is_record(described):
        return Records(storage, described)
    return (Dates if described.startswith("datetime64") else Durations)(storage, described)


def dtype(dtype):
    return DType(_description(dtype))


def zeros(shape, dtype, order="C"):
    described = _description(dtype)
    if not _is_record(described):
        return _elements(np.zeros(shape, np.int64, order), described)
    if order != "C" or len(np._shape(shape)) == 0:
        np._refuse("a structured array is made here in C's order, with at least one axis")
    return Records(np.zeros((*np._shape(shape), described[1]), np.uint8), described)


def full(shape, fill_value, dtype=None, order="C"):
    result = zeros(shape, fill_value.dtype if dtype is None else dtype, order)
    result[...] = fill_value
    return result


def array(object, dtype=None, order="K", copy=True, ndmin=0):
    if ndmin != 0 or order not in ("K", None) or copy is False:
        np._refuse("these options of np.array cannot be compiled for this dtype")
    if isinstance(object, (Records, _Ticks)) and not object._is_scalar():
        return object.astype(object.dtype if dtype is None else dtype, copy=copy is True)
    if not isinstance(object, (list, tuple)):
        return astype(np.asarray(object), dtype)
    if dtype is not None and _is_record(_description(dtype)):
        if not isinstance(object, list) or any(isinstance(item, list) for item in object):
            np._refuse("a structured array is made here from one list of tuples")
        result = zeros(len(object), dtype)
        for k, item in enumerate(object):
            result[k] = item
        return result
    items = [datetime64(item) if isinstance(item, str) else item for item in object]
    if not any(isinstance(item, _Ticks) for item in items):
        return astype(np.array(items), dtype)
    together = _Ticks._moved(np.array, items)
    return together if dtype is None else together.astype(dtype)


def asarray(a, dtype=None, order=None, copy=None):
    return array(a, dtype, order, copy)


def astype(self, dtype, order="K", copy=True):
    """Of plain integers."""
    described = _description(dtype)
    if not _is_time_type(described) or self.dtype.kind not in "iu" or not _unit_in(described):
        np._refuse("only integers can be converted to this dtype, and it needs a unit of time")
    return _elements(self.astype(np.int64, order), described)


_MAKERS = {
    "dtype": dtype,
    "zeros": zeros,
    "empty": zeros,
    "full": full,
    "array": array,
    "asarray": asarray,
    "ndarray.astype": astype,
}
