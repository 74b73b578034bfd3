"""Discrete Fourier transforms, in double precision.

A transform of length n takes time in proportion to n times the sum of its prime factors.
"""

import numpy as np


def _smallest_factor(n):
    p = 2
    while n % p != 0:
        p = p + 1 if p * p < n else n
    return p


def _pass(source, target, roots, stride, radix):
    """A step of Stockham's algorithm: `stride` transforms each become `radix` shorter ones."""
    part = len(roots) // radix
    for j in range(part // stride):
        for r in range(radix):
            for q in range(stride):
                total = source[j * stride + q]
                for k in range(1, radix):
                    total += source[j * stride + q + k * part] * roots[k * r % radix * part]
                target[(j * radix + r) * stride + q] = total * roots[j * r * stride]


def _transform_lane(lane, roots):
    stride = 1
    while stride < len(lane):
        radix = _smallest_factor(len(lane) // stride)
        _pass(lane.copy(), lane, roots, stride, radix)
        stride *= radix


def _fitted(a, n):
    """The last axis cut or padded to n elements."""
    if n < 1:
        raise ValueError("Invalid number of FFT data points specified.")
    lanes = np.zeros((*a.shape[:-1], n), np.complex128)
    lanes[..., : a.shape[-1]] = a[..., :n]
    return lanes


def _scale(n, norm, inverse):
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError('Invalid norm value; should be "backward", "ortho" or "forward".')
    return 1 / np.sqrt(n) if norm == "ortho" else 1.0 if inverse == (norm == "forward") else 1 / n


def _transform(lanes, norm, inverse):
    n = lanes.shape[-1]
    roots = np.exp((2j if inverse else -2j) * np.pi * (np.arange(n) / n))
    np._each(lanes.shape[:-1], lambda i: _transform_lane(lanes[i], roots))
    return lanes * _scale(n, norm, inverse)


def _restored(lanes, axis, dtype):
    return np.moveaxis(lanes, -1, axis).astype(dtype, order="C", copy=False)


def _complex_transform(a, n, axis, norm, inverse):
    a = np.moveaxis(a, axis, -1)
    lanes = _transform(_fitted(a, a.shape[-1] if n is None else n), norm, inverse)
    return _restored(lanes, axis, np.result_type(a, 1j))


def fft(a, n=None, axis=-1, norm=None):
    return _complex_transform(a, n, axis, norm, False)


def ifft(a, n=None, axis=-1, norm=None):
    return _complex_transform(a, n, axis, norm, True)


def rfft(a, n=None, axis=-1, norm=None):
    if np.iscomplexobj(a):
        raise TypeError("rfft is not supported for complex input")
    whole = np.moveaxis(fft(a, n, axis, norm), axis, -1)
    return _restored(whole[..., : whole.shape[-1] // 2 + 1], axis, whole.dtype)


def irfft(a, n=None, axis=-1, norm=None):
    a = np.moveaxis(a, axis, -1)
    n = 2 * (a.shape[-1] - 1) if n is None else n
    lanes = _fitted(a[..., : n // 2 + 1], n)
    # Each missing frequency would add the conjugate of its mirror image, and so as much again
    # to the real part.
    lanes[..., 1 : (n + 1) // 2] *= 2
    return _restored(_transform(lanes, norm, True).real, axis, np.result_type(a.real, 1.0))


def _plan(a, s, axes):
    """A length, or None, and an axis for each step."""
    if axes is None:
        axes = range(np.ndim(a)) if s is None else range(-len(s), 0)
    lengths = [None] * len(axes) if s is None else s
    if len(lengths) != len(axes):
        raise ValueError("Shape and axes have different lengths.")
    return [(np.shape(a)[k] if n == -1 else n, k) for n, k in zip(lengths, axes)]


def _chain(transform, a, steps, norm):
    for n, axis in steps:
        a = transform(a, n, axis, norm)
    return a


def fftn(a, s=None, axes=None, norm=None):
    return _chain(fft, a, _plan(a, s, axes)[::-1], norm)


def ifftn(a, s=None, axes=None, norm=None):
    return _chain(ifft, a, _plan(a, s, axes)[::-1], norm)


def rfftn(a, s=None, axes=None, norm=None):
    steps = _plan(a, s, axes)
    return _chain(fft, rfft(a, *steps[-1], norm), steps[-2::-1], norm)


def irfftn(a, s=None, axes=None, norm=None):
    steps = _plan(a, s, axes)
    return irfft(_chain(ifft, a, steps[:-1], norm), *steps[-1], norm)


def fft2(a, s=None, axes=(-2, -1), norm=None):
    return fftn(a, s, axes, norm)


def ifft2(a, s=None, axes=(-2, -1), norm=None):
    return ifftn(a, s, axes, norm)


def rfft2(a, s=None, axes=(-2, -1), norm=None):
    return rfftn(a, s, axes, norm)


def irfft2(a, s=None, axes=(-2, -1), norm=None):
    return irfftn(a, s, axes, norm)
