"""Structured arrays and their records. The bytes of a record are the last axis of the storage.

A storage lies at a multiple of gcd(size of a record, 8). So a field is an ordinary view if its own
size divides its offset and that of the record. Any other is a PackedField.
"""

import math

import numpy as np


def _is_field_name(key):
    return isinstance(key, str)


def _among_elements(key):
    """The same subscript for a storage, which has one more axis."""
    parts = key if isinstance(key, tuple) else (key,)
    if isinstance(key, list) and any(isinstance(name, str) for name in key):
        np._refuse("a list of field names cannot be compiled; take each field by itself")
    return (*parts, slice(None))


def _selected(storage, key):
    """A selection that copies must keep the bytes of an element together."""
    parts = _among_elements(key)
    found = storage[parts]
    if found.ndim == 1 and any(part is ... for part in parts):
        np._refuse("a structured array without axes cannot be compiled")
    is_copy = any(isinstance(part, (np.ndarray, list)) for part in parts)
    return np.ascontiguousarray(found) if is_copy else found


def _typed(raw, described):
    """The elements that the last axis of `raw` holds the bytes of."""
    values = np._reinterpret(raw, np.int64 if _is_time_type(described) else described)[..., 0]
    return _elements(values, described) if _is_time_type(described) else values


class Records:
    def _is_scalar(self):
        return self._storage.ndim == 1

    def _fields(self):
        if not _is_record(self._dtype):
            np._refuse("an array of void without fields cannot be compiled")
        return self._dtype[2]

    def _field(self, name):
        """An array, even if this is one record."""
        found = [field for field in self._fields() if field[0] == name]
        if len(found) == 0:
            np._refuse(f"there is no field of name {name}")
        _, offset, own, shape = found[0]
        if not (_is_record(own) or _is_time_type(own) or _is_plain(own)):
            np._refuse(f"the field '{name}' is of {own}, which cannot be compiled")
        size, outer = _size_of(own), self._storage.shape[:-1]
        raw = np._reindex(
            self._storage,
            (*outer, *shape, size),
            lambda i: (*i[: len(outer)], offset + _position(i[len(outer) :], (*shape, size))),
            np._is_writeable(self._storage),
        )
        alignment = max([n for n in (1, 2, 4, 8) if size % n == 0]) if _is_record(own) else size
        is_aligned = offset % alignment == 0 and self._dtype[1] % alignment == 0
        if _is_record(own) and not is_aligned:
            np._refuse(f"the record '{name}' is not aligned; make the dtype with align=True")
        if _is_record(own):
            return Records(raw, own)
        return _typed(raw, own) if is_aligned else PackedField(raw, own)

    def _name_at(self, key):
        return key if _is_field_name(key) else self._fields()[np._constant(key)][0]

    @property
    def dtype(self):
        return DType(self._dtype)

    @property
    def shape(self):
        return self._storage.shape[:-1]

    @property
    def ndim(self):
        return self._storage.ndim - 1

    @property
    def size(self):
        return math.prod(self.shape)

    def __len__(self):
        return len(self._fields() if self._is_scalar() else self._storage)

    def __iter__(self):
        if self._is_scalar():
            return iter(tuple(self[field[0]] for field in self._fields()))
        return _lazily(len(self), lambda k: self[k])

    def __getitem__(self, key):
        if not self._is_scalar() and not _is_field_name(key):
            return Records(_selected(self._storage, key), self._dtype)
        field = self._field(self._name_at(key))
        return field[()] if field.ndim == 0 and not isinstance(field, Records) else field

    def __setitem__(self, key, value):
        if self._is_scalar() or _is_field_name(key):
            field = self._field(self._name_at(key))
            return field._assign(value) if isinstance(field, Records) else _fill(field, value)
        if not isinstance(value, Records):
            given = Records(np.zeros(self._dtype[1], np.uint8), self._dtype)
            given._assign(value)
            value = given
        return self._store(key, value)

    def _store(self, key, other):
        """The bytes between the fields stay, since in a view they hold other fields."""
        if not _are_alike(self._dtype, other._dtype):
            np._refuse("records of different dtypes cannot be assigned to each other here")
        # A mask may be one of the fields that are written.
        parts = tuple(k.copy() if isinstance(k, np.ndarray) else k for k in _among_elements(key))
        for first, end in _occupied_bytes(self._fields()):
            self._storage[..., first:end][parts] = other._storage[..., first:end]

    def _assign(self, value):
        if isinstance(value, Records):
            self._store(..., value)
            return
        if not isinstance(value, tuple):
            np._refuse("a record is assigned here from a tuple, or from another record")
        if len(value) != len(self._fields()):
            raise ValueError("could not assign a tuple to a structure with another length")
        for field, item in zip(self._fields(), value, strict=True):
            self[field[0]] = item

    def copy(self):
        return Records(np.array(self._storage, order="C"), self._dtype)

    def astype(self, dtype, *, copy=True):
        if not _are_alike(self._dtype, _description(dtype)):
            np._refuse("a structured array cannot be converted to another dtype here")
        return self.copy() if copy else self

    def argsort(self, *, kind=None, order):
        """The other fields break ties, as they come."""
        first = (order,) if isinstance(order, str) else tuple(order)
        names = (*first, *[field[0] for field in self._fields() if field[0] not in first])
        keys = [_values(self[name]) for name in names[::-1]]
        keys = [_sort_keys(key._storage) if isinstance(key, _Ticks) else key for key in keys]
        if self.ndim != 1 or any(key.ndim != 1 for key in keys):
            np._refuse("only a vector of records of numbers can be sorted here")
        return np.lexsort(tuple(keys))

    def sort(self, *, kind=None, order):
        self[...] = self[self.argsort(order=order)]

    @staticmethod
    def numpy_any_function(name, *args, **kwargs):
        if name not in _RECORD_FUNCTIONS:
            np._refuse(f"np.{name} cannot be compiled for a structured array; use its fields")
        return _RECORD_FUNCTIONS[name](*args, **kwargs)


def _leaf_ranges(fields, base):
    ranges = []
    for _, offset, own, shape in fields:
        first, size = np._constant(base + offset), np._constant(_size_of(own))
        count = np._constant(math.prod(shape))
        if _is_record(own):
            for k in tuple(range(count)):
                ranges += _leaf_ranges(own[2], first + k * size)
        else:
            ranges.append((first, first + count * size))
    return ranges


def _occupied_bytes(fields):
    """The longest ranges of a record's bytes that its fields cover."""
    ranges = _leaf_ranges(fields, 0)
    firsts = [a for a, _ in ranges if not any(c < a <= d for c, d in ranges)]
    ends = [b for _, b in ranges if not any(c <= b < d for c, d in ranges)]
    distinct = [a for k, a in enumerate(firsts) if a not in firsts[:k]]
    return tuple((a, min([b for b in ends if b >= a])) for a in distinct)


def _position(index, shape):
    position = 0
    for k, extent in zip(index, shape, strict=True):
        position = position * extent + k
    return position


def _fill(field, value):
    """As NumPy stores one Python number, which must fit."""
    field[() if field.ndim == 0 else ...] = _values(value)


def _joined_records(arrays):
    if any(not _are_alike(arrays[0]._dtype, part._dtype) or part.ndim == 0 for part in arrays):
        np._refuse("only structured arrays of one dtype can be concatenated here")
    joined = np.concatenate([part._storage for part in arrays])
    return Records(np.ascontiguousarray(joined), arrays[0]._dtype)


_RECORD_FUNCTIONS = {
    "argsort": lambda a, *, kind=None, order: a.argsort(order=order),
    "array": array,
    "asarray": asarray,
    "concatenate": _joined_records,
    "copy": lambda a: array(a),
    "empty_like": lambda a: zeros(a.shape, a.dtype),
    "shape": lambda a: a.shape,
    "sort": lambda a, *, kind=None, order: a[a.argsort(order=order)],
    "zeros_like": lambda a: zeros(a.shape, a.dtype),
}
