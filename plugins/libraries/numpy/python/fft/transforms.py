"""Discrete Fourier transforms."""

import numpy as np


def _step(a, axis, given, wanted, inverse):
    """Unscaled. Each form is the length and the type of the axis, which is cut or padded to fit."""
    if min(given[0], wanted[0]) < 1:
        raise ValueError("Invalid number of FFT data points specified.")
    rows = np.moveaxis(a, axis, -1)
    if given[0] <= rows.shape[-1]:
        fitted = rows[..., : given[0]].astype(given[1], copy=False)
    else:
        fitted = np.zeros((*rows.shape[:-1], given[0]), given[1])
        fitted[..., : rows.shape[-1]] = rows
    axis %= a.ndim
    out = np.empty_like(a, wanted[1], shape=np._replaced(a.shape, axis, wanted[0]))
    direction = "inverse" if inverse else "forward"
    np._node("fft", (fitted,), (np.moveaxis(out, axis, -1),), ("direction", direction))
    return out


def _scale(n, norm, inverse):
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError('Invalid norm value; should be "backward", "ortho" or "forward".')
    return 1 / np.sqrt(n) if norm == "ortho" else None if inverse == (norm == "forward") else 1 / n


def _transform(a, steps, norm, inverse, real=None):
    """Each step is a length, or None, and an axis. The one numbered `real` has a real side."""
    a = np.asarray(a)
    if len(steps) == 0:
        return a
    if a.dtype == np.float16:
        np._refuse("a Fourier transform cannot be compiled for float16")
    if real is not None and not inverse and np.iscomplexobj(a):
        raise TypeError("rfft is not supported for complex input")
    samples, spectrum = np.result_type(a.real, 1.0), np.result_type(a, 1j)
    points = 1
    for number, (n, axis) in enumerate(steps):
        length = np.moveaxis(a, axis, -1).shape[-1]
        if n is None:
            n = 2 * (length - 1) if number == real and inverse else length
        n = np._index(n)
        if number != real:
            a = _step(a, axis, (n, spectrum), (n, spectrum), inverse)
        elif inverse:
            a = _step(a, axis, (n // 2 + 1, spectrum), (n, samples), inverse)
        else:
            a = _step(a, axis, (n, samples), (n // 2 + 1, spectrum), inverse)
        points *= n
    scale = _scale(points, norm, inverse)
    return a if scale is None else a * samples.type(scale)


def fft(a, n=None, axis=-1, norm=None):
    return _transform(a, [(n, axis)], norm, False)


def ifft(a, n=None, axis=-1, norm=None):
    return _transform(a, [(n, axis)], norm, True)


def rfft(a, n=None, axis=-1, norm=None):
    return _transform(a, [(n, axis)], norm, False, real=0)


def irfft(a, n=None, axis=-1, norm=None):
    return _transform(a, [(n, axis)], norm, True, real=0)


def _plan(a, s, axes):
    """A length, or None, and an axis for each step."""
    if axes is None:
        axes = range(np.ndim(a)) if s is None else range(-len(s), 0)
    lengths = [None] * len(axes) if s is None else s
    if len(lengths) != len(axes):
        raise ValueError("Shape and axes have different lengths.")
    return [(np.shape(a)[k] if n == -1 else n, k) for n, k in zip(lengths, axes)]


def fftn(a, s=None, axes=None, norm=None):
    return _transform(a, _plan(a, s, axes)[::-1], norm, False)


def ifftn(a, s=None, axes=None, norm=None):
    return _transform(a, _plan(a, s, axes)[::-1], norm, True)


def rfftn(a, s=None, axes=None, norm=None):
    return _transform(a, _plan(a, s, axes)[::-1], norm, False, real=0)


def irfftn(a, s=None, axes=None, norm=None):
    steps = _plan(a, s, axes)
    return _transform(a, steps, norm, True, real=len(steps) - 1)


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
