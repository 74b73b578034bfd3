"""Arrays and scalars of datetime64 and timedelta64. NaT is the least 64-bit integer."""

import operator

import numpy as np


def _as_ticks(value):
    """An integer counts as a duration of the generic unit."""
    if isinstance(value, _Ticks):
        return value
    if not isinstance(value, (int, float, list, tuple, np.ndarray, np.generic)):
        np._refuse("a datetime64 or a timedelta64 cannot be combined with this value")
    if not _is_whole(value):
        np._refuse("a datetime64 or a timedelta64 is combined here with its like, or an integer")
    return Durations(np.asarray(value).astype(np.int64)[()], "timedelta64")


def _is_whole(value):
    dtype = np.asarray(value).dtype
    return dtype.kind in "bi" or (dtype.kind == "u" and dtype.itemsize < 8)


def _in_one_unit(*values):
    """The finest of their units, and the ticks of each in it."""
    unit = ""
    for value in values:
        unit = _finer(unit, value._unit())
    return (unit, *[value._ticks_in(unit) for value in values])


def _of_one_family(*values):
    """A value whose dtype holds them all, and the ticks of each in it."""
    values = [_as_ticks(value) for value in values]
    if any(value._family != values[0]._family for value in values):
        np._refuse("a datetime64 cannot be compared or mixed with a timedelta64 or an integer")
    unit, *ticks = _in_one_unit(*values)
    return (_elements(ticks[0], _with_unit(values[0]._family, unit)), *ticks)


def _compared(comparison, a, b):
    _, x, y = _of_one_family(a, b)
    return comparison(x, y) & _is_time(x) & _is_time(y)


def _sum(a, b, sign):
    a, b = _as_ticks(a), _as_ticks(b)
    has_two_dates = isinstance(a, Dates) and isinstance(b, Dates)
    if has_two_dates if sign > 0 else isinstance(b, Dates) and not has_two_dates:
        raise TypeError(f"these operands have no sum or difference: {a._dtype} and {b._dtype}")
    unit, x, y = _in_one_unit(a, b)
    is_missing = ~(_is_time(x) & _is_time(y))
    x, y = _or_zero(x), _or_zero(y) * sign
    with np.errstate(over="ignore"):
        total = x + y
    has_wrapped = (((x ^ total) & (y ^ total)) < 0) | ~_is_time(total)
    _require_no_overflow(has_wrapped, f"in a sum of {a._family} and {b._family}")
    is_date = isinstance(a, Dates) != isinstance(b, Dates)
    family = "datetime64" if is_date else "timedelta64"
    return _elements(_unless(is_missing, total), _with_unit(family, unit))


def _sort_keys(ticks):
    """NaT wraps around, and comes last."""
    with np.errstate(over="ignore"):
        return ticks - 1


class _Ticks:
    def _unit(self):
        return _unit_in(self._dtype)

    def _ticks_in(self, unit):
        return _converted(self._storage, self._unit(), unit, isinstance(self, Dates))

    def _like(self, ticks):
        return _elements(ticks, self._dtype)

    def _is_scalar(self):
        return np.isscalar(self._storage)

    def _require_array(self):
        if self._is_scalar():
            np._refuse(f"this cannot be compiled for a scalar of {self._family}")

    @staticmethod
    def _moved(function, first, *args, **kwargs):
        if isinstance(first, _Ticks):
            return first._like(function(first._storage, *args, **kwargs))
        if not isinstance(first, (list, tuple)):
            np._refuse("a datetime64 or a timedelta64 cannot be this argument")
        model, *ticks = _of_one_family(*first)
        return model._like(function(ticks, *args, **kwargs))

    @staticmethod
    def numpy_any_function(name, *args, **kwargs):
        takes_dtype = name.endswith("_like") and len(args) > 1
        if name in _MOVING and not takes_dtype and "dtype" not in kwargs and "out" not in kwargs:
            return _Ticks._moved(_MOVING[name], *args, **kwargs)
        if name not in _TIME_FUNCTIONS:
            np._refuse(f"np.{name} cannot be compiled for datetime64 or timedelta64")
        return _TIME_FUNCTIONS[name](*args, **kwargs)

    @property
    def dtype(self):
        return DType(self._dtype)

    @property
    def shape(self):
        return self._storage.shape

    @property
    def ndim(self):
        return self._storage.ndim

    @property
    def size(self):
        return self._storage.size

    @property
    def T(self):
        return self._like(self._storage.T)

    def __len__(self):
        return len(self._storage)

    def __iter__(self):
        return _lazily(len(self), lambda k: self[k])

    def __getitem__(self, key):
        self._require_array()
        return self._like(self._storage[key])

    def __setitem__(self, key, value):
        self._require_array()
        value = datetime64(value) if isinstance(value, str) and isinstance(self, Dates) else value
        given = _as_ticks(value)
        if (given._family != self._family and given is value) or not self._unit():
            np._refuse(f"this value cannot be stored in an array of {self._dtype}")
        self._storage[key] = given._ticks_in(self._unit())

    def _updated(self, result):
        if self._is_scalar():
            return result
        if not isinstance(result, _Ticks) or result._family != self._family:
            raise TypeError(f"the result cannot be cast to {self._dtype}")
        self[...] = result
        return self

    def __add__(self, other):
        return _sum(self, other, 1)

    def __radd__(self, other):
        return _sum(other, self, 1)

    def __iadd__(self, other):
        return self._updated(self + other)

    def __sub__(self, other):
        return _sum(self, other, -1)

    def __rsub__(self, other):
        return _sum(other, self, -1)

    def __isub__(self, other):
        return self._updated(self - other)

    def __eq__(self, other):
        return _compared(operator.eq, self, other)

    def __ne__(self, other):
        return ~(self == other)

    def __lt__(self, other):
        return _compared(operator.lt, self, other)

    def __le__(self, other):
        return _compared(operator.le, self, other)

    def __gt__(self, other):
        return _compared(operator.gt, self, other)

    def __ge__(self, other):
        return _compared(operator.ge, self, other)

    def astype(self, dtype, *, copy=True):
        described = _description(dtype)
        if _is_plain(described):
            return self._storage.astype(described)
        if not _is_time_type(described) or not described.startswith(self._family):
            np._refuse(f"{self._dtype} cannot be converted to this dtype")
        unit = _unit_in(described) or self._unit()
        if unit == self._unit() and not copy:
            return self
        ticks = self._ticks_in(unit)
        ticks = ticks if self._is_scalar() else np.array(ticks)
        return _elements(ticks, _with_unit(self._family, unit))

    def view(self, dtype):
        return self._storage.view(np._plain_dtype(dtype))

    def copy(self):
        return self._like(self._storage.copy())

    def reshape(self, *shape):
        return self._like(self._storage.reshape(*shape))

    def ravel(self):
        return self._like(self._storage.ravel())

    def min(self, axis=None, *, keepdims=False):
        return self._like(np.min(self._storage, axis, keepdims=keepdims))

    def max(self, axis=None, *, keepdims=False):
        with np.errstate(over="ignore"):
            return self._like(np.max(_sort_keys(self._storage), axis, keepdims=keepdims) + 1)

    def argmin(self, axis=None):
        return np.argmin(self._storage, axis)

    def argmax(self, axis=None):
        return np.argmax(_sort_keys(self._storage), axis)

    def argsort(self, axis=-1, kind=None):
        return np.argsort(_sort_keys(self._storage), axis, kind)

    def searchsorted(self, v, side="left"):
        return _insertion_points(self, v, side)


class Dates(_Ticks):
    _family = "datetime64"


class Durations(_Ticks):
    _family = "timedelta64"

    def _from_real(self, real):
        is_held = _is_time(self._storage) & (np.abs(real) < 2.0**63)
        return self._like(_unless(~is_held, np._where(is_held, real, 0.0).astype(np.int64)))

    def __bool__(self):
        return bool(self._storage != 0)

    def __neg__(self):
        return self._like(_unless(~_is_time(self._storage), -_or_zero(self._storage)))

    def __abs__(self):
        return self._like(_unless(~_is_time(self._storage), np.abs(_or_zero(self._storage))))

    def __mul__(self, other):
        if isinstance(other, _Ticks):
            raise TypeError("two times cannot be multiplied")
        ticks = _or_zero(self._storage)
        if not _is_whole(other):
            return self._from_real(ticks * _real_factor(other))
        factor = _as_ticks(other)._storage
        room = _MOST_TICKS // np.maximum(np.abs(ticks), 1)
        _require_no_overflow(
            (ticks != 0) & ((factor > room) | (factor < -room)), "in a product of timedelta64"
        )
        return self._like(_unless(~_is_time(self._storage), ticks * factor))

    def __rmul__(self, other):
        return self * other

    def __imul__(self, other):
        return self._updated(self * other)

    def __truediv__(self, other):
        if isinstance(other, _Ticks):
            _, x, y = _of_one_family(self, other)
            return np._where(_is_time(x) & _is_time(y), x / y, np.nan)
        ticks = _or_zero(self._storage)
        if not _is_whole(other):
            return self._from_real(ticks / _real_factor(other))
        divisor = _as_ticks(other)._storage
        is_missing = ~_is_time(self._storage) | (divisor == 0)
        divisor = np._where(divisor == 0, 1, divisor)
        return self._like(_unless(is_missing, (ticks - np.fmod(ticks, divisor)) // divisor))

    def __floordiv__(self, other):
        if not isinstance(other, _Ticks):
            return self / other
        _, x, y = _of_one_family(self, other)
        return np._where(_is_time(x) & _is_time(y), _or_zero(x) // y, 0)

    def __mod__(self, other):
        if not isinstance(other, Durations):
            raise TypeError("the remainder of a timedelta64 needs another")
        model, x, y = _of_one_family(self, other)
        return model._like(_unless(~(_is_time(x) & _is_time(y)) | (y == 0), x % y))

    def _total(self, add, any_of):
        ticks = _or_zero(self._storage)
        _require_no_overflow(np.abs(add(ticks * 1.0)) >= 2.0**63, "in a sum of timedelta64")
        return self._like(_unless(any_of(~_is_time(self._storage)), add(ticks)))

    def sum(self, axis=None, *, keepdims=False):
        return self._total(
            lambda a: np.sum(a, axis, keepdims=keepdims),
            lambda a: np.any(a, axis, keepdims=keepdims),
        )

    def cumsum(self, axis=None):
        return self._total(lambda a: np.cumsum(a, axis), lambda a: np.cumsum(a, axis) > 0)

    def mean(self, axis=None, *, keepdims=False):
        return self.sum(axis, keepdims=keepdims) / np._count(self._storage, axis)


def _real_factor(value):
    if np.asarray(value).dtype.kind != "f":
        np._refuse("a timedelta64 is scaled here by an integer with a sign, or by a float")
    return np.asarray(value).astype(np.float64)[()]


def _scalar_time(family, value, unit):
    described = _with_unit(family, unit or "")
    if isinstance(value, _Ticks) and value._is_scalar():
        return value.astype(described)
    if isinstance(value, _Ticks) or not np.isscalar(value) or not _is_whole(value):
        np._refuse(f"np.{family} is compiled for one integer, time or constant text")
    if family == "datetime64" and not unit:
        raise ValueError("Converting an integer to a NumPy datetime requires a specified unit")
    _unit_in(described)
    return _elements(np.int64(value), described)


def datetime64(value, unit=None):
    if isinstance(value, str):
        ticks, own = _parsed_date(value)
        value = Dates(ticks, _with_unit("datetime64", own))
    return _scalar_time("datetime64", value, unit)


def timedelta64(value, unit=None):
    if isinstance(value, str) and value.lower() == "nat":
        value = _NOT_A_TIME
    elif isinstance(value, str):
        np._refuse("np.timedelta64 is compiled for no text but 'NaT'")
    return _scalar_time("timedelta64", value, unit)
