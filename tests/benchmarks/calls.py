"""Single calls of NumPy, each as the text of an expression over the operands below."""

import math
import re

import numpy as np
from suite import define


def side(n):
    return math.isqrt(n)


def prime_below(n):
    return next(k for k in range(n, 1, -1) if all(k % d for d in range(2, math.isqrt(k) + 1)))


# Each takes a generator and the number of elements, which a matrix may fall a little short of.
OPERANDS = {
    "n": lambda r, n: n,
    "x": lambda r, n: r.random(n) + 0.01,
    "y": lambda r, n: r.standard_normal(n),
    "f": lambda r, n: r.random(n, np.float32) + np.float32(0.01),
    "g": lambda r, n: r.standard_normal(n, np.float32),
    "z": lambda r, n: r.standard_normal(n) + 1j * r.standard_normal(n),
    "c": lambda r, n: OPERANDS["z"](r, n).astype(np.complex64),
    "i": lambda r, n: r.integers(0, n, n),
    "j": lambda r, n: r.integers(1, 1000, n, np.int32),
    "u": lambda r, n: r.integers(0, 256, n, np.uint8),
    "wide": lambda r, n: r.integers(0, 2**60, n),
    "mask": lambda r, n: r.random(n) < 0.5,
    "rare": lambda r, n: r.random(n) < 0.01,
    "never": lambda r, n: np.zeros(n, bool) | False,
    "edges": lambda r, n: np.sort(r.random(min(n, 1000))),
    "taps": lambda r, n: r.random(min(n, 15)),
    "prime": lambda r, n: OPERANDS["z"](r, prime_below(n)),
    "A": lambda r, n: r.standard_normal((side(n), side(n))),
    "F": lambda r, n: r.standard_normal((side(n), side(n)), np.float32),
    "I": lambda r, n: r.integers(0, 1000, (side(n), side(n))),
    "P": lambda r, n: r.standard_normal((n // 3, 3)),
    "R": lambda r, n: r.standard_normal((max(n // 20, 1), 20)),
    "v": lambda r, n: r.standard_normal(side(n)),
}

GROUPS = {
    "creation": """
        np.zeros(n); np.ones(n); np.empty_like(x).shape; np.full(n, 2.5, np.float32); np.arange(n)
        np.linspace(0, 1, n); np.zeros_like(A); x.copy(); np.eye(len(A)); x.astype(np.float32)
        j.astype(np.float64); x.astype(np.int64)""",
    "arithmetic": """
        x + y; f * g; x / y; 2.0 * x; -y; abs(g); i + i; j * j; u + u; i // 7; j % 10; i // j
        j // j[0]; x % 0.1; z * z; z / z; abs(z); abs(c); c * c; x < y; mask & rare; ~mask; u >> 2
        np.maximum(x, y); np.clip(y, -1, 1); np.where(mask, x, y); np.sign(y); np.floor(y)
        np.round(y, 2); np.isnan(y); np.isclose(x, y); A + v; A * v[:, None]; P - P[0]; A + A.T""",
    "functions": """
        np.sqrt(x); np.exp(y); np.exp(g); np.log(x); np.log(f); np.sin(y); np.sin(g); np.cos(y)
        np.tan(y); np.tanh(y); np.tanh(g); np.arctan2(x, y); np.arcsin(x / 2); np.log1p(x)
        np.expm1(y); np.log10(x); np.sinh(y); np.cbrt(y); np.hypot(x, y); np.exp(z); x**2; x**3
        x**1.7; f**1.7; x**y; x**v[0]; j**2""",
    "reductions": """
        x.sum(); f.sum(); i.sum(); u.sum(); z.sum(); mask.sum(); np.count_nonzero(mask); x.mean()
        y.std(); x.prod(); y.max(); g.min(); j.max(); u.max(); y.argmax(); g.argmin(); j.argmax()
        mask.argmax(); mask.any(); never.any(); mask.all(); np.nansum(y); np.array_equal(x, y)
        A.max(); A.sum(0); A.sum(1); F.mean(0); A.max(0); A.max(1); A.argmax(0); A.argmax(1)
        P.sum(0); P.sum(1); R.var(1); np.linalg.norm(x); np.linalg.norm(P, axis=1); np.trace(A)""",
    "scans": """
        np.cumsum(x); np.cumsum(i); np.cumsum(mask); np.cumsum(A, 0); np.cumsum(A, 1)
        np.maximum.accumulate(y); np.diff(x); np.gradient(x)""",
    "sorting": """
        np.sort(x); np.sort(g); np.sort(i); np.sort(j); np.sort(u); np.sort(A); np.sort(A, 0)
        np.sort(R); np.argsort(x); np.argsort(g); np.argsort(j, kind="stable"); np.argsort(A)
        np.median(x); np.median(g); np.median(A, 1); np.median(R, 1); np.percentile(y, 90.0)
        np.partition(x, n // 2)[n // 2]; np.unique(j); np.unique(x); np.isin(i, j)
        np.isin(wide, wide[::2]); np.isin(x, edges); np.searchsorted(edges, x)""",
    "selection": """
        x[i]; np.take(f, i); x[mask]; x[rare]; np.nonzero(mask); np.flatnonzero(rare)
        np.nonzero(A > 1); P[mask[: len(P)]]; np.bincount(u); np.bincount(j, x)
        np.histogram(x, 100); np.interp(x, edges, edges); np.repeat(x, 3); np.tile(x, 2)
        np.concatenate((x, y)); np.stack((x, y), 1); np.roll(x, 5); np.pad(A, 1); A.T.copy()
        x[::-1].copy(); np.triu(A)""",
    "products": """
        x @ y; f @ g; A @ v; v @ A; F @ F[0]; A @ A; F @ F; A.T @ A; I @ I[0]; np.outer(v, v)
        np.einsum("ij,ij->i", A, A); np.cross(P, P[::-1]); np.convolve(x, taps); np.polyval(taps, x)
        np.linalg.solve(A, v); np.linalg.inv(A); np.cov(R.T)""",
    "transforms": """
        np.fft.fft(z); np.fft.fft(c); np.fft.fft(prime); np.fft.rfft(x); np.fft.rfft(f)
        np.fft.irfft(z); np.fft.fft(A); np.fft.fft2(A); np.fft.rfft2(F)""",
}
CALLS = {
    text.strip(): group for group, texts in GROUPS.items() for text in re.split("[;\n]", texts)[1:]
}


def function_and_inputs(text, size):
    names = [name for name in OPERANDS if re.search(rf"(?<![.\w\"]){name}\b(?![\"=])", text)]
    random = np.random.default_rng(0)
    function = define(", ".join(names), [f"return {text}"], {"np": np})
    return function, [OPERANDS[name](random, size) for name in names]
