"""The parameters of distributions, and the draw itself."""

import numpy as np

_MOST_POISSON_MEAN = 9.223372006484771e18


def _real(value):
    if isinstance(value, (int, float)):
        return np.float64(value)
    given = np.asarray(value)
    if given.dtype.kind == "c":
        raise TypeError("Cannot cast array data from complex to dtype('float64')")
    return np._scalar(given.astype(np.float64, copy=False))


def _count(value):
    if isinstance(value, float):
        return np.int64(int(value))
    return np._scalar(np._integers(value))


def _forbid(is_wrong, message):
    if is_wrong.any() if isinstance(is_wrong, np.ndarray) else is_wrong:
        raise ValueError(message)


def _not_negative(value, name):
    value = _real(value)
    _forbid(np.signbit(value) & (value == value), name + " < 0")
    return value


def _positive(value, name):
    value = _real(value)
    _forbid(value <= 0, name + " <= 0")
    return value


def _chance(value, name):
    value = _real(value)
    _forbid(~((value >= 0) & (value <= 1)), name + " < 0, " + name + " > 1 or " + name + " is NaN")
    return value


def _counted(value, name, least=0):
    value = _count(value)
    _forbid(value < least, f"{name} < {least}")
    return value


def _kahan_sum(terms):
    total, lost = np.float64(0), np.float64(0)
    with np.errstate(all="ignore"):
        for term in terms:
            corrected = term - lost
            larger = total + corrected
            total, lost = larger, (larger - total) - corrected
    return total


def _shape_for(size, parameters):
    shape = np.broadcast_shapes(*[np.shape(parameter) for parameter in parameters])
    if size is None:
        return shape
    wanted = np._shape(size)
    if np.broadcast_shapes(wanted, shape) != wanted:
        raise ValueError("Output size is not compatible with broadcast dimensions of inputs")
    return wanted


def _fill(state, name, result, *parameters):
    attributes = ("text", name), ("repeatable", "")
    np._node("draw", (*state, *parameters), (*state, result), *attributes, ordered=True)
    return result


def _drawn(state, name, shape, dtype, *parameters):
    spread = [p if np.ndim(p) == 0 else np.broadcast_to(p, shape) for p in parameters]
    return _fill(state, name, np.empty(shape, dtype), *spread)


def _as_asked(values, size):
    """One draw is one of Python's numbers, unless a size is given."""
    if size is None and np.ndim(values) == 0:
        return values.item()
    return np.asarray(values)


def _draw(state, name, size, *parameters, dtype=np.float64):
    return _as_asked(_drawn(state, name, _shape_for(size, parameters), dtype, *parameters), size)


def _scaled(state, name, size, location, scale, *parameters):
    """`location` may be None. It is applied here so that it fuses with whatever follows."""
    given = (scale, *parameters) if location is None else (location, scale, *parameters)
    standard = _drawn(state, name, _shape_for(size, given), np.float64, *parameters)
    with np.errstate(all="ignore"):
        values = scale * standard if location is None else location + scale * standard
    return _as_asked(np._arranged(values) if np.ndim(values) > 1 else values, size)
