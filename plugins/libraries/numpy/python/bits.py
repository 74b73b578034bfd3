"""The bits of floats and of integers."""

import numpy as np


def _floats(x):
    x = np.asarray(x)
    np._require_real(x)
    return x, np.sqrt(np.ones((), x.dtype)).dtype


def _power_of_two(k):
    return np.asarray((k + 1023) << 52).view(np.float64)


def frexp(x, /):
    x, dtype = _floats(x)
    wide = np._frozen(x.astype(np.float64))
    # A subnormal number has no exponent to read until it is scaled.
    tiny = abs(wide) < 2.0**-1000
    with np.errstate(over="ignore"):
        scaled = np.where(tiny, wide * 2.0**100, wide)
    exponent = (scaled.view(np.int64) >> 52 & 0x7FF) - 1022
    with np.errstate(over="ignore"):
        mantissa = np.asarray(scaled.view(np.int64) - (exponent << 52)).view(np.float64)
    ordinary = np.isfinite(wide) & (wide != 0)
    exponent = np.where(ordinary, exponent - 100 * tiny, 0).astype(np.int32)
    half = exponent.astype(np.int64) // 2
    mantissa = np._with_slope_of(
        np.where(ordinary, mantissa, wide).astype(dtype),
        lambda: x * _power_of_two(-half) * _power_of_two(half - exponent),
    )
    return np._scalar(mantissa), np._scalar(exponent)


def ldexp(x1, x2, /):
    x, dtype = _floats(x1)
    mantissa, exponent = frexp(x.astype(np.float64))
    # Only the second product can round.
    total = np.clip(exponent + np.clip(np._integers(x2), -4000, 4000), -2000, 2000)
    result = mantissa * _power_of_two(total // 2) * _power_of_two(total - total // 2)
    return result.astype(dtype)


def spacing(x, /):
    x, dtype = _floats(x)
    x = x.astype(dtype)
    with np.errstate(under="ignore", invalid="ignore"):
        return np.nextafter(x, np.where(x < 0, -np.inf, np.inf).astype(dtype)) - x


def bitwise_count(x, /):
    x = np.asarray(x)
    if x.dtype.kind in "fc":
        raise TypeError("ufunc 'bitwise_count' is supported for integers only")
    bits = x.astype(np.uint64) if x.dtype.kind == "u" else abs(x.astype(np.int64)).astype(np.uint64)
    bits = bits - (bits >> 1 & 0x5555555555555555)
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    with np.errstate(over="ignore"):
        return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56).astype(
            np.uint8
        )


def _is_big(bitorder):
    if bitorder not in ("big", "little"):
        raise ValueError("'order' must be either 'little' or 'big'")
    return bitorder == "big"


def _copied_as(model, a):
    return a.copy("F" if np._is_fortran(model) else "C")


def packbits(a, /, axis=None, bitorder="big"):
    if np.asarray(a).dtype.kind in "fc":
        raise TypeError("Expected an input array of integer or boolean data type")
    a, axis = np._along(a, axis)
    lanes = np.moveaxis(a, axis, -1)
    count = (lanes.shape[-1] + 7) // 8
    bits = np.zeros((*lanes.shape[:-1], 8 * count), np.uint8)
    bits[..., : lanes.shape[-1]] = lanes != 0
    shifts = np.arange(8, dtype=np.uint8)[:: -1 if _is_big(bitorder) else 1]
    octets = bits.reshape(*lanes.shape[:-1], count, 8) << shifts
    return _copied_as(a, np.moveaxis(octets.sum(-1, np.uint8), -1, axis))


def unpackbits(a, /, axis=None, *, bitorder="big"):
    if np.asarray(a).dtype != np.uint8:
        raise TypeError("Expected an input array of unsigned byte data type")
    a, axis = np._along(a, axis)
    lanes = np.moveaxis(a, axis, -1)
    # Each byte of a word takes a copy of the element, and keeps one bit of that.
    ones = np.uint64(0x0101010101010101)
    chosen = np.uint64(0x0102040810204080 if _is_big(bitorder) else 0x8040201008040201)
    words = ((lanes.astype(np.uint64, order="C") * ones & chosen) + 127 * ones) >> 7 & ones
    bits = np.moveaxis(words.view(np.uint8), -1, axis)
    return bits if a.ndim == 1 else _copied_as(a, bits)
