"""Convolutions and correlations. This folder's files are joined into the module scipy.signal."""

import math

import numpy as np
from scipy import fft, ndimage

# With more weights than this, transforms are quicker than a stencil.
_LARGEST_STENCIL = 400
_BOUNDARIES = {
    "fill": "constant",
    "pad": "constant",
    "wrap": "wrap",
    "circular": "wrap",
    "symm": "reflect",
    "symmetric": "reflect",
}


def _operands(in1, in2, mode):
    a, b = np.asarray(in1), np.asarray(in2)
    if a.ndim != b.ndim or mode not in ("valid", "same", "full"):
        raise ValueError(
            "the inputs must have one rank, and mode must be 'valid', 'same' or 'full'"
        )
    dtype = np.result_type(a, b)
    if a.ndim == 0 or a.size == 0 or b.size == 0 or dtype.kind == "b" or dtype == np.float16:
        np._refuse("a convolution can be compiled only for arrays of numbers that are not empty")
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)


def _covers(a, b, axes):
    return all([a.shape[k] >= b.shape[k] for k in axes])


def _larger_first(a, b, mode, axes):
    if mode != "valid" or _covers(a, b, axes):
        return a, b
    if not _covers(b, a, axes):
        raise ValueError(
            "For 'valid' mode, one must be at least as large as the other in every dimension"
        )
    return b, a


def _slide(a, weights, mode, boundary, fill, lean):
    """With an even size, "same" has one more element before the centre if it leans by 1."""
    if mode == "same":
        widths = [((n - 1 + lean) // 2, (n - lean) // 2) for n in weights.shape]
    else:
        widths = [(n - 1, n - 1) if mode == "full" else None for n in weights.shape]
    padded = ndimage._padded(a, widths, boundary, fill, a.dtype)
    shape = [n - size + 1 for n, size in zip(padded.shape, weights.shape)]
    return ndimage._weighted_sums(padded, np.ascontiguousarray(weights), shape, a.dtype)


def _by_transform(a, b, mode, axes):
    """Along the other axes the two are broadcast."""
    full = [a.shape[k] + b.shape[k] - 1 for k in axes]
    is_real = a.dtype.kind != "c"
    lengths = [fft.next_fast_len(n, True) for n in full]
    forward, inverse = (np.fft.rfftn, np.fft.irfftn) if is_real else (np.fft.fftn, np.fft.ifftn)
    result = inverse(forward(a, lengths, axes) * forward(b, lengths, axes), lengths, axes)
    for axis in tuple(range(a.ndim)):
        n, size = a.shape[axis], b.shape[axis]
        whole = n + size - 1 if axis in axes else result.shape[axis]
        kept = n if mode == "same" else n - size + 1 if mode == "valid" and axis in axes else whole
        result = np._part(result, axis, (whole - kept) // 2, (whole - kept) // 2 + kept)
    return result.copy()


def fftconvolve(in1, in2, mode="full", axes=None):
    a, b = _operands(in1, in2, mode)
    axes = np._axes(axes, a.ndim)
    if any([1 in (a.shape[k], b.shape[k]) for k in axes]) and mode == "valid":
        axes = tuple([k for k in axes if a.shape[k] != 1 and b.shape[k] != 1])
    dtype = np.result_type(
        np.result_type(np.asarray(in1), 1.0), np.result_type(np.asarray(in2), 1.0)
    )
    if len(axes) == 0:
        np._refuse("fftconvolve cannot be compiled where there is no axis to transform")
    return _by_transform(*_larger_first(a.astype(dtype), b.astype(dtype), mode, axes), mode, axes)


def oaconvolve(in1, in2, mode="full", axes=None):
    return fftconvolve(in1, in2, mode, axes)


def convolve(in1, in2, mode="full", method="auto"):
    a, b = _operands(in1, in2, mode)
    axes = tuple(range(a.ndim))
    a, b = _larger_first(a, b, mode, axes)
    if method not in ("auto", "direct", "fft"):
        raise ValueError("Acceptable method flags are 'auto', 'direct', or 'fft'.")
    if mode == "full" and b.size > a.size:
        a, b = b, a
    if a.dtype.kind in "fc" and (
        method == "fft" or (method == "auto" and b.size > _LARGEST_STENCIL)
    ):
        return _by_transform(a, b, mode, axes)
    return _slide(a, np.flip(b), mode, "constant", 0, 1)


def correlate(in1, in2, mode="full", method="auto"):
    return convolve(in1, np.conj(np.flip(in2)), mode, method)


def _slide_2d(in1, in2, mode, boundary, fillvalue, lean):
    a, b = _operands(in1, in2, mode)
    if a.ndim != 2 or boundary not in _BOUNDARIES:
        raise ValueError("the inputs must be 2-D, and boundary must be 'fill', 'wrap' or 'symm'")
    a, b = _larger_first(a, b, mode, (0, 1))
    return _slide(a, np.flip(b), mode, _BOUNDARIES[boundary], fillvalue, lean)


def convolve2d(in1, in2, mode="full", boundary="fill", fillvalue=0):
    return _slide_2d(in1, in2, mode, boundary, fillvalue, 1)


def correlate2d(in1, in2, mode="full", boundary="fill", fillvalue=0):
    a, b = _operands(in1, in2, mode)
    result = _slide_2d(a, np.conj(np.flip(b)), mode, boundary, fillvalue, 0)
    # Where SciPy swaps its inputs, it takes the conjugate of the first one.
    return np.conj(result) if mode == "valid" and a.size < b.size else result


def medfilt(volume, kernel_size=None):
    a = np.atleast_1d(volume)
    sizes = ndimage._each(3 if kernel_size is None else kernel_size, a.ndim)
    if math.prod(sizes) % 2 != 1 or a.dtype.kind not in "iuf":
        raise ValueError("Each element of kernel_size should be odd, and the volume real.")
    return ndimage.median_filter(a, sizes, mode="constant")


def medfilt2d(input, kernel_size=3):
    if np.ndim(input) != 2:
        raise ValueError("medfilt2d takes a 2-D array")
    return medfilt(input, kernel_size)


def hilbert(x, N=None, axis=-1):
    if np.iscomplexobj(x):
        raise ValueError("x must be real.")
    spectrum = np.moveaxis(np.fft.fft(x, N, axis), axis, -1)
    n = spectrum.shape[-1]
    spectrum[..., 1 : (n + 1) // 2] *= 2
    spectrum[..., n // 2 + 1 :] = 0
    return np.moveaxis(np.fft.ifft(spectrum), -1, axis)
