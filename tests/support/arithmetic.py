"""What every backend's scalar arithmetic is held to. The options are those of `triode.jit`."""

import itertools

import numpy as np
import pytest
from oracle import assert_same

import triode

DTYPES = ["bool", "int8", "uint8", "int16", "uint32", "int64", "uint64", "float32", "float64"]


def awkward(dtype):
    """Every pair of the values at which an operation is likeliest to differ."""
    if dtype == "bool":
        values = [False, True]
    elif np.dtype(dtype).kind == "f":
        values = [0.0, -0.0, 0.1, 1.0, -1.0, 2.5, -7.0, 100.0, np.inf, -np.inf, np.nan]
    else:
        info = np.iinfo(dtype)
        values = [0, 1, 2, 7, 65, info.max, info.min] + ([-1, -7] if info.min else [])
    return tuple(np.array(list(itertools.product(values, repeat=2)), dtype).T.copy())


def everything(a, b):
    results = [a + b, a * b, a / b, a // b, a % b, np.fmod(a, b), abs(a), a < b, a >= b, a != b]
    results += [np.maximum(a, b), np.minimum(a, b), np.fmax(a, b), np.fmin(a, b), a.astype(bool)]
    if a.dtype.kind != "b":
        results += [a - b, -a, np.sign(a), a**2, a**3, a.astype(np.float32)]
    if a.dtype.kind == "f":
        results += [np.exp(a), np.log(a), np.sin(a), np.cos(a), np.tanh(a), np.arctan2(a, b)]
        results += [np.hypot(a, b), np.rint(a), np.floor(a), np.signbit(a), a**b, a**-1, a**0.5]
    else:
        results += [a & b, a | b, a ^ b, ~a, a << b, a >> b, a.astype(np.int8)]
    return results


def check_primitives(dtype, **options):
    """Each element is held to its own magnitude, so that a large one hides no error."""
    with np.errstate(all="ignore"):
        expected = everything(*awkward(dtype))
    actual = triode.jit(everything, **options)(*awkward(dtype))
    for k, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        if theirs.dtype.kind == "f":
            rounding = 64 * np.finfo(theirs.dtype).eps
            np.testing.assert_allclose(ours, theirs, rounding, err_msg=f"result {k}", strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, err_msg=f"result {k}", strict=True)


def elementary(x, y):
    return {
        "exp": np.exp(x), "exp2": np.exp2(x), "expm1": np.expm1(x), "log": np.log(x),
        "log2": np.log2(x), "log10": np.log10(x), "log1p": np.log1p(x), "cbrt": np.cbrt(x),
        "sin": np.sin(x), "cos": np.cos(x), "tan": np.tan(x), "arcsin": np.arcsin(x),
        "arccos": np.arccos(x), "arctan": np.arctan(x), "sinh": np.sinh(x), "cosh": np.cosh(x),
        "tanh": np.tanh(x), "arcsinh": np.arcsinh(x), "arccosh": np.arccosh(x),
        "arctanh": np.arctanh(x), "arctan2": np.arctan2(x, y), "hypot": np.hypot(x, y),
        "power": x**y, "cube": x**3, "seventh": x**-7, "gravity": x**-1.5, "root": x**-0.5,
    }  # fmt: skip


def every_range(dtype, count=6000):
    """Random bits, ordinary values, the edges of overflow and of underflow, and special values."""
    rng, info = np.random.default_rng(1), np.finfo(dtype)
    limit = np.log(info.max)
    special = [
        0,
        0.5,
        1,
        1.5,
        2,
        3,
        8,
        np.inf,
        np.nan,
        info.max,
        info.tiny,
        info.smallest_subnormal,
    ]
    parts = [
        np.frombuffer(rng.bytes(count * info.bits // 8), dtype),
        rng.uniform(0, 2, count),
        rng.uniform(0, 30, count),
        rng.uniform(limit - 1, limit + 1, count // 10),
        2.0 ** rng.uniform(-60, 0, count),
        rng.choice(special, count),
    ]
    values = np.concatenate([np.asarray(part, dtype) for part in parts])
    return [
        np.copysign(rng.permutation(values), rng.normal(size=len(values))).astype(dtype)
        for _ in "xy"
    ]


def check_last_place(dtype, **options):
    """Holds the elementary functions to one unit in it. Returns their operands and results."""
    if np.finfo(np.longdouble).nmant < 63:
        pytest.skip("it needs a wider type to compare with")
    x, y = every_range(dtype)
    found = triode.jit(elementary, **options)(x, y)
    for name, true in elementary(x.astype(np.longdouble), y.astype(np.longdouble)).items():
        rounded = true.astype(dtype)
        plain = np.isfinite(rounded) & (true != 0)
        assert_same(found[name][~plain], rounded[~plain], name, exact=True)
        unit = np.spacing(np.minimum(abs(rounded), np.finfo(dtype).max / 1.5))
        errors = abs(found[name] - true)[plain] / unit[plain]
        assert errors.max() <= 1, f"{name} of {x[plain][errors.argmax()]!r}"
    return x, y, found


def check_exact_results(**options):
    def exact(n, m):
        return (
            np.cbrt(n**3),
            (n * n) ** 1.5,
            n**4,
            2.0**-m,
            np.log2(2.0**m),
            np.hypot(n * n - m * m, 2 * n * m),
        )

    n, m = np.arange(2000.0, 3000.0), np.arange(1000.0)
    wanted = n, n * n * n, n * n * n * n, np.ldexp(1.0, -np.arange(1000)), m, n * n + m * m
    assert_same(triode.jit(exact, **options)(n, m), wanted, exact=True)
