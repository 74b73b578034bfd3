"""The module scipy.fft, on NumPy's transforms."""

import numpy as np


def _along_one(transform):
    def apply(x, n=None, axis=-1, norm=None, overwrite_x=False, workers=None):
        return transform(_floats(x), n, axis, norm)

    return apply


def _along_several(transform, usual_axes):
    def apply(x, s=None, axes=usual_axes, norm=None, overwrite_x=False, workers=None):
        return transform(
            _floats(x),
            None if s is None else np._items(s),
            None if axes is None else np._items(axes),
            norm,
        )

    return apply


def _floats(x):
    x = np.asarray(x)
    return x.astype(
        np.result_type(x, np.float32) if x.dtype.kind in "fc" else np.float64, copy=False
    )


fft = _along_one(np.fft.fft)
ifft = _along_one(np.fft.ifft)
rfft = _along_one(np.fft.rfft)
irfft = _along_one(np.fft.irfft)
hfft = _along_one(np.fft.hfft)
ihfft = _along_one(np.fft.ihfft)
fft2 = _along_several(np.fft.fftn, (-2, -1))
fftn = _along_several(np.fft.fftn, None)
ifft2 = _along_several(np.fft.ifftn, (-2, -1))
ifftn = _along_several(np.fft.ifftn, None)
rfft2 = _along_several(np.fft.rfftn, (-2, -1))
rfftn = _along_several(np.fft.rfftn, None)
irfft2 = _along_several(np.fft.irfftn, (-2, -1))
irfftn = _along_several(np.fft.irfftn, None)
fftfreq = np.fft.fftfreq
rfftfreq = np.fft.rfftfreq
fftshift = np.fft.fftshift
ifftshift = np.fft.ifftshift


def next_fast_len(target, real=False):
    if target < 0:
        raise ValueError("Target length must be positive")
    length = np._index(target)
    while length > 6 and _without_small_factors(length, real) > 1:
        length = np._index(length + 1)
    return length


def _without_small_factors(n, real):
    for prime in (2, 3, 5) if real else (2, 3, 5, 7, 11):
        while n % prime == 0:
            n //= prime
    return n


def _cosine_sums(x, kind):
    """The unscaled cosine transform of the last axis, by an FFT of that length or twice it."""
    n = x.shape[-1]
    if kind == 1:
        return np.fft.rfft(np.concatenate((x, x[..., n - 2 : 0 : -1]), -1)).real
    turns = np.exp(-0.5j * np.pi / n * np.arange(n))
    if kind == 2:
        shuffled = np.concatenate((x[..., ::2], x[..., 1::2][..., ::-1]), -1)
        return 2 * (np.fft.fft(shuffled) * turns).real
    if kind == 3:
        shuffled = 2 * np.fft.fft(x * turns).real - x[..., :1]
        result, half = np.empty(x.shape), (n + 1) // 2
        result[..., ::2], result[..., 1::2] = shuffled[..., :half], shuffled[..., half:][..., ::-1]
        return result
    return 2 * (np.fft.fft(x * turns, 2 * n)[..., :n] * (turns * np.exp(-0.25j * np.pi / n))).real


def _sine_sums(x, kind):
    n = x.shape[-1]
    if kind == 1:
        shifted = np.concatenate((np.zeros((*x.shape[:-1], 1)), x), -1)
        return -2 * np.fft.rfft(shifted, 2 * n + 2)[..., 1 : n + 1].imag
    signs = 1 - np.arange(n) % 2 * 2
    if kind == 2:
        return _cosine_sums(x * signs, 2)[..., ::-1]
    return _cosine_sums(x[..., ::-1], kind) * signs


def _real_transform(x, is_sine, kind, n, axis, norm, is_inverse):
    x = _floats(x)
    if x.dtype.kind == "c":
        real, imaginary = [
            _real_transform(part, is_sine, kind, n, axis, norm, is_inverse)
            for part in (x.real, x.imag)
        ]
        return real + 1j * imaginary
    given = np.moveaxis(x, axis, -1)
    n = given.shape[-1] if n is None else n
    if kind not in (1, 2, 3, 4) or n < 1 or norm not in (None, "backward", "ortho", "forward"):
        raise ValueError("invalid type, number of data points or norm")
    if kind == 1 and n == 1 and not is_sine:
        raise RuntimeError("zero-length FFT requested")
    kind = (1, 3, 2, 4)[kind - 1] if is_inverse else kind
    values = np.zeros((*given.shape[:-1], n))
    values[..., : min(n, given.shape[-1])] = given[..., :n]
    # To be orthogonal, a transform weights the terms that lie on its axes of symmetry.
    ends = (
        (() if is_sine else (0, -1)) if kind == 1 else () if kind == 4 else (-1 if is_sine else 0,)
    )
    for end in ends if norm == "ortho" and kind != 2 else ():
        values[..., end] *= np.sqrt(2)
    values = (_sine_sums(values, kind) if is_sine else _cosine_sums(values, kind)).copy()
    for end in ends if norm == "ortho" and kind != 3 else ():
        values[..., end] /= np.sqrt(2)
    scale = np.fft._scale(2 * (n if kind != 1 else n + 1 if is_sine else n - 1), norm, is_inverse)
    return np.moveaxis(values if scale is None else values * scale, -1, axis).astype(
        x.dtype, order="C"
    )


def _real_along_one(is_sine, is_inverse):
    def apply(x, type=2, n=None, axis=-1, norm=None, overwrite_x=False, workers=None):
        return _real_transform(x, is_sine, type, n, axis, norm, is_inverse)

    return apply


def _real_along_several(is_sine, is_inverse):
    def apply(x, type=2, s=None, axes=None, norm=None, overwrite_x=False, workers=None):
        shape, axes = [None if given is None else np._items(given) for given in (s, axes)]
        for n, axis in tuple(np.fft._plan(x, shape, axes)):
            x = _real_transform(x, is_sine, type, n, axis, norm, is_inverse)
        return x

    return apply


dct = _real_along_one(False, False)
dctn = _real_along_several(False, False)
idct = _real_along_one(False, True)
idctn = _real_along_several(False, True)
dst = _real_along_one(True, False)
dstn = _real_along_several(True, False)
idst = _real_along_one(True, True)
idstn = _real_along_several(True, True)
