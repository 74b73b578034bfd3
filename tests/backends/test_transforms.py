"""The runtime's Fourier transforms, at the lengths and in the layouts where its method changes."""

import numpy as np
import pytest

import triode

# Each radix, a large odd one, primes beyond the butterflies, and rows that are split in two.
LENGTHS = [*range(13, 36), 127, 131, 254, 256, 509, 1000, 4096, 4099, 30030, 65536, 100003]


@triode.jit(fallback=False)
def along_rows(x, z):
    n = x.shape[1]
    return np.fft.fft(z), np.fft.ifft(z), np.fft.rfft(x), np.fft.irfft(z[:, : n // 2 + 1], n)


@triode.jit(fallback=False)
def along_columns(x, z):
    n = len(x)
    return np.fft.fft(z, axis=0), np.fft.rfft(x, axis=0), np.fft.irfft(z[: n // 2 + 1], n, axis=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("function", "rows"), [(along_rows, 1), (along_rows, 19), (along_columns, 19)]
)
def test_errors_stay_within_a_few_roundings(function, rows, dtype):
    rng = np.random.default_rng(0)
    for n in LENGTHS:
        x = rng.standard_normal((rows, n) if function is along_rows else (n, rows), dtype)
        z = x + 1j * rng.standard_normal(x.shape, dtype)
        precise = function.__wrapped__(x.astype(float), z.astype(complex))
        for ours, expected in zip(function(x, z), precise, strict=True):
            assert ours.real.dtype == dtype
            error = np.linalg.norm(ours - expected) / np.linalg.norm(expected)
            assert error < 8 * np.finfo(dtype).eps, n
