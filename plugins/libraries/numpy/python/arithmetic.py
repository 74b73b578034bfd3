"""Elementwise functions made of several ufuncs."""

import numpy as np


def _clip_bound(a, bound):
    """A Python int beyond the array's type cannot take effect, so it is no error."""
    if a.dtype.kind in "iu" and a.itemsize < 8 and isinstance(bound, int):
        return max(bound, np.iinfo(a.dtype).min), min(bound, np.iinfo(a.dtype).max)
    if a.dtype.kind == "u" and isinstance(bound, int):
        return max(bound, 0), bound
    return bound, bound


def _method_clip(a, min=None, max=None, out=None):
    a = np.asarray(a)
    if min is None and max is None:
        return np.positive(a, out)
    low, high = _clip_bound(a, min)[0], _clip_bound(a, max)[1]
    if low is None or high is None:
        return np.minimum(a, high, out) if low is None else np.maximum(a, low, out)
    a = a.astype(np.result_type(a, np._operand(low), np._operand(high)), copy=False)
    if a.dtype == np.float16:
        return np.minimum(np.maximum(a, low), high, out)
    if np.ndim(low) + np.ndim(high) == 0:
        # Of two zeros these give the second, and between scalars NumPy keeps the element's.
        return np.minimum(high, np.maximum(low, a), out)
    return np.minimum(np.maximum(a, low), high, out)


def clip(a, a_min=None, a_max=None, out=None, *, min=None, max=None):
    if min is None and max is None:
        return _method_clip(a, a_min, a_max, out)
    if a_min is not None or a_max is not None:
        raise ValueError("`min` and `max` cannot be combined with `a_min` and `a_max`")
    return _method_clip(a, min, max, out)


def _round_real(a, decimals):
    if decimals == 0:
        return np.rint(a)
    order = np._fortran_or_c(a)
    # Beyond the powers of ten that are exact, NumPy goes on multiplying.
    scale = 10.0 ** min(abs(decimals), 22)
    if abs(decimals) > 22:
        for _ in range(22, min(abs(decimals), 309)):
            scale *= 10
    return np._arranged(
        np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale, order
    )


def _from_parts(real, imag, model):
    """Unlike real + 1j * imag, this keeps an infinity in one part out of the other."""
    result = np.empty_like(model)
    result.real[...] = real
    result.imag[...] = imag
    return np._scalar(result)


def around(a, decimals=0, out=None):
    a = np.asarray(a)
    if a.dtype.kind == "b" and decimals != 0:
        raise TypeError("bools cannot be rounded to decimals")
    if a.dtype.kind == "c":
        result = _from_parts(_round_real(a.real, decimals), _round_real(a.imag, decimals), a)
    elif a.dtype.kind in "iu":
        result = (
            np._scalar(np.copy(a)) if decimals >= 0 else _round_real(a, decimals).astype(a.dtype)
        )
    else:
        result = _round_real(a, decimals)
    return np._into(out, result)


def fix(x, out=None):
    return np.trunc(x, out)


def _divmod(x1, x2, /):
    return np.floor_divide(x1, x2), np.remainder(x1, x2)


def modf(x, /):
    whole = np.trunc(np.copysign(x, x))
    with np.errstate(invalid="ignore"):
        return np.copysign(np.where(np.isinf(x), 0, x - whole), whole), whole


def float_power(x1, x2, /):
    dtype = np.result_type(np._operand(x1), np._operand(x2), np.float64)
    return np.power(x1, x2, dtype=dtype)


def angle(z, deg=False):
    z = np.asarray(z)
    radians = np.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / np.pi) if deg else radians


def sinc(x):
    angle = np.pi * np.asarray(x)
    y = np.where(angle == 0, np.finfo(angle.dtype).eps, angle)

    def smooth():
        series = 1
        for k in (14, 12, 10, 8, 6, 4, 2):
            series = 1 - series * angle * angle / (k * (k + 1))
        return np.where(abs(angle) < 0.5, series, np.sin(y) / y)

    return np._with_slope_of(np.sin(y) / y, smooth)


def isposinf(x):
    return np.isinf(x) & ~np.signbit(x)


def isneginf(x):
    return np.isinf(x) & np.signbit(x)


def isreal(x):
    return np.imag(x) == 0


def iscomplex(x):
    return np.imag(np.asarray(x)) != 0


def nan_to_num(x, copy=True, nan=0.0, posinf=None, neginf=None):
    x = np.array(x, copy=copy)
    if x.dtype.kind in "fc":
        limits = np.finfo(x.dtype)
        for part in (x.real, x.imag) if x.dtype.kind == "c" else (x,):
            high = limits.max if posinf is None else posinf
            low = limits.min if neginf is None else neginf
            finite = np.where(np.isinf(part), np.where(part > 0, high, low), part)
            part[...] = np.where(np.isnan(part), nan, finite)
    return np._scalar(x)


def _floating(x):
    return x if np.result_type(x).kind == "c" else x * 1.0


def isclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False):
    a, b = np._operand(a), _floating(np._operand(b))
    with np.errstate(invalid="ignore"):
        near = np.less_equal(abs(a - b), atol + rtol * abs(b))
    close = near & np.isfinite(b) | np.equal(a, b)
    return close | np.isnan(a) & np.isnan(b) if equal_nan else close


def allclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False):
    return bool(np.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1, a2, equal_nan=False):
    a1, a2 = np.asarray(a1), np.asarray(a2)
    if a1.shape != a2.shape:
        return False
    return bool(np.all((a1 == a2) | np.isnan(a1) & np.isnan(a2) if equal_nan else a1 == a2))


def select(condlist, choicelist, default=0):
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError("select needs as many choices as conditions, and at least one")
    choices = [np._operand(choice) for choice in choicelist]
    result = np.asarray(default).astype(np.result_type(np._operand(default), *choices))
    for condition, choice in tuple(zip(condlist, choices))[::-1]:
        if np.asarray(condition).dtype.kind != "b":
            raise TypeError("invalid entry in condlist: should be boolean ndarray")
        result = np.where(condition, choice, result)
    return np._arranged(result)


def _ufunc_outer(ufunc, a, b, /, *, out=None, **options):
    return ufunc(np.asarray(a)[(..., *[None] * np.ndim(b))], np.asarray(b), out, **options)


def _method_conjugate(a):
    return np.conjugate(a) if a.dtype.kind == "c" else a


_method_conj = _method_conjugate
