"""The module scipy.fftpack, which differs from scipy.fft in its names, scales and packing."""

import numpy as np
import scipy

fftfreq = np.fft.fftfreq
fftshift = np.fft.fftshift
ifftshift = np.fft.ifftshift


def fft(x, n=None, axis=-1, overwrite_x=False):
    return scipy.fft.fft(x, n, axis)


def fft2(x, shape=None, axes=(-2, -1), overwrite_x=False):
    return scipy.fft.fftn(x, shape, axes)


def fftn(x, shape=None, axes=None, overwrite_x=False):
    return scipy.fft.fftn(x, shape, axes)


def ifft(x, n=None, axis=-1, overwrite_x=False):
    return scipy.fft.ifft(x, n, axis)


def ifft2(x, shape=None, axes=(-2, -1), overwrite_x=False):
    return scipy.fft.ifftn(x, shape, axes)


def ifftn(x, shape=None, axes=None, overwrite_x=False):
    return scipy.fft.ifftn(x, shape, axes)


def next_fast_len(target):
    return scipy.fft.next_fast_len(target, True)


def rfft(x, n=None, axis=-1, overwrite_x=False):
    """The real and imaginary parts alternate, without those that are always zero."""
    n = np.shape(x)[axis] if n is None else n
    spectrum = np.moveaxis(scipy.fft.rfft(x, n, axis), axis, -1)
    packed = np.empty((*spectrum.shape[:-1], n), spectrum.real.dtype)
    packed[..., 0], packed[..., 1::2] = spectrum.real[..., 0], spectrum.real[..., 1:]
    packed[..., 2::2] = spectrum.imag[..., 1 : (n + 1) // 2]
    return np.moveaxis(packed, -1, axis)


def irfft(x, n=None, axis=-1, overwrite_x=False):
    if np.iscomplexobj(x):
        raise TypeError("x must be a real sequence")
    packed = np.moveaxis(scipy.fft._floats(x), axis, -1)
    n = packed.shape[-1] if n is None else n
    reals, imaginaries = packed[..., 1:n:2], packed[..., 2:n:2]
    spectrum = np.zeros((*packed.shape[:-1], n // 2 + 1), np.result_type(packed, 1j))
    spectrum.real[..., 0], spectrum.real[..., 1 : 1 + reals.shape[-1]] = packed[..., 0], reals
    spectrum.imag[..., 1 : 1 + imaginaries.shape[-1]] = imaginaries
    return np.moveaxis(np.fft.irfft(spectrum, n), -1, axis)


def _along_one(transform, unscaled):
    def apply(x, type=2, n=None, axis=-1, norm=None, overwrite_x=False):
        return transform(x, type, n, axis, _norm(norm, unscaled))

    return apply


def _along_several(transform, unscaled):
    def apply(x, type=2, shape=None, axes=None, norm=None, overwrite_x=False):
        return transform(x, type, shape, axes, _norm(norm, unscaled))

    return apply


def _norm(norm, unscaled):
    if norm not in (None, "ortho"):
        np._refuse("scipy.fftpack can be compiled only with a norm of None or 'ortho'")
    return unscaled if norm is None else norm


dct = _along_one(scipy.fft.dct, "backward")
dctn = _along_several(scipy.fft.dctn, "backward")
idct = _along_one(scipy.fft.idct, "forward")
idctn = _along_several(scipy.fft.idctn, "forward")
dst = _along_one(scipy.fft.dst, "backward")
dstn = _along_several(scipy.fft.dstn, "backward")
idst = _along_one(scipy.fft.idst, "forward")
idstn = _along_several(scipy.fft.idstn, "forward")
