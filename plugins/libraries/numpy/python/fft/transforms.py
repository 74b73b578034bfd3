"""Discrete Fourier transforms, in double precision."""

import numpy as np


def _fourier(a, given, wanted, inverse):
    """Each is the length and the type of the last axis, which is cut or padded to fit."""
    if min(given[0], wanted[0]) < 1:
        raise ValueError("Invalid number of FFT data points specified.")
    if given[0] <= a.shape[-1]:
        fitted = a[..., : given[0]].astype(given[1], copy=False)
    else:
        fitted = np.zeros((*a.shape[:-1], given[0]), given[1])
        fitted[..., : a.shape[-1]] = a
    lanes = np.empty((*a.shape[:-1], wanted[0]), wanted[1])
    np._node("fft", (fitted,), (lanes,), ("direction", "inverse" if inverse else "forward"))
    return lanes


def _scale(n, norm, inverse):
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError('Invalid norm value; should be "backward", "ortho" or "forward".')
    return 1 / np.sqrt(n) if norm == "ortho" else None if inverse == (norm == "forward") else 1 / n


def _result(lanes, axis, scale, dtype):
    lanes = np.moveaxis(lanes, -1, axis)
    return (lanes if scale is None else lanes * scale).astype(dtype, order="C", copy=False)


def _transform(a, n, axis, norm, inverse, half=False):
    a = np.moveaxis(a, axis, -1)
    n = a.shape[-1] if n is None else np._index(n)
    forms = ((n, float), (n // 2 + 1, complex)) if half else ((n, complex), (n, complex))
    lanes = _fourier(a, *forms, inverse)
    return _result(lanes, axis, _scale(n, norm, inverse), np.result_type(a, 1j))


def fft(a, n=None, axis=-1, norm=None):
    return _transform(a, n, axis, norm, False)


def ifft(a, n=None, axis=-1, norm=None):
    return _transform(a, n, axis, norm, True)


def rfft(a, n=None, axis=-1, norm=None):
    if np.iscomplexobj(a):
        raise TypeError("rfft is not supported for complex input")
    return _transform(a, n, axis, norm, False, half=True)


def irfft(a, n=None, axis=-1, norm=None):
    a = np.moveaxis(a, axis, -1)
    n = 2 * (a.shape[-1] - 1) if n is None else np._index(n)
    lanes = _fourier(a, (n // 2 + 1, complex), (n, float), True)
    return _result(lanes, axis, _scale(n, norm, True), np.result_type(a.real, 1.0))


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


def _opposite(norm):
    return "forward" if norm in (None, "backward") else "backward" if norm == "forward" else norm


def hfft(a, n=None, axis=-1, norm=None):
    return irfft(np.conj(a), n, axis, _opposite(norm))


def ihfft(a, n=None, axis=-1, norm=None):
    return rfft(a, n, axis, _opposite(norm)).conj()
