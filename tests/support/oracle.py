"""Runs a function under NumPy and under Triode, and compares all that can be observed."""

import dataclasses
import importlib.util
import linecache
import sys
import warnings
import zlib
from pathlib import Path

import numpy as np

import triode

PROGRAMS = Path(__file__).parents[1] / "programs"
FDTD = PROGRAMS.parents[1] / "sdk" / "examples" / "fdtd" / "fdtd.py"

# The unoptimised graph tests the front end; the shuffled one, that every map is really a map.
MODES = {
    "interpreter": {"backend": "interpreter", "optimize": False},
    "shuffled": {"backend": "shuffled"},
    "cpu": {"backend": "cpu"},
}
# These need a device, which gpu.py provides.
GPU_MODES = {"cuda": {"backend": "cuda"}, "cuda -O0": {"backend": "cuda", "optimize": False}}


def load(path):
    """Imports a program from its file."""
    name = f"{path.parent.name}_{path.stem}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def define(parameters, statements, scope):
    """Makes a function whose source Triode can find, as it can a notebook cell's."""
    source = "\n    ".join([f"def case({parameters}):", *statements]) + "\n"
    path = f"<case {zlib.crc32(source.encode())}>"
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    exec(compile(source, path, "exec"), scope)
    return scope["case"]


def programs(folder):
    return sorted((PROGRAMS / folder).glob("*.py"))


def assert_same_bits(actual, expected, what):
    """The sign of a zero counts. Any NaN will do for a NaN, since processors differ in them."""
    for part in (np.real, np.imag) if expected.dtype.kind == "c" else (np.real,):
        a, e = part(actual), part(expected)
        differs = ~((a == e) & (np.signbit(a) == np.signbit(e)) | np.isnan(a) & np.isnan(e))
        if differs.any():
            first = tuple(np.argwhere(differs)[0].tolist())
            raise AssertionError(
                f"{what}: {differs.sum()} of {differs.size} elements differ in their bits; "
                f"at {first}, {actual[first]!r} instead of {expected[first]!r}"
            )


def assert_same(actual, expected, what="result", *, exact=False, scale=0):
    """Types, dtypes and shapes exactly; floats to within rounding of `scale` or their largest."""
    assert type(actual) is type(expected), f"{what}: {type(actual)} instead of {type(expected)}"
    if dataclasses.is_dataclass(expected):
        assert_same(vars(actual), vars(expected), what, exact=exact)
    elif isinstance(expected, dict):
        assert_same(list(actual.items()), list(expected.items()), what, exact=exact)
    elif expected is None or isinstance(expected, str | int):
        assert actual == expected, f"{what}: {actual!r} instead of {expected!r}"
    elif isinstance(expected, tuple | list):
        assert len(actual) == len(expected), f"{what}: length"
        for k, (a, e) in enumerate(zip(actual, expected, strict=True)):
            assert_same(a, e, f"{what}[{k}]", exact=exact, scale=scale)
    elif isinstance(expected, np.ndarray | np.generic | float | complex):
        actual, expected = np.asarray(actual), np.asarray(expected)
        assert actual.dtype == expected.dtype, f"{what}: {actual.dtype} instead of {expected.dtype}"
        assert actual.shape == expected.shape, f"{what}: {actual.shape} instead of {expected.shape}"
        if expected.dtype.kind not in "fc":
            np.testing.assert_array_equal(actual, expected, err_msg=what)
        elif exact:
            assert_same_bits(actual, expected, what)
        elif not np.array_equal(actual, expected):
            tolerance = {16: 2e-3, 32: 1e-5, 64: 1e-10}[np.finfo(expected.dtype).bits]
            scale = np.abs(expected[np.isfinite(expected)]).max(initial=scale)
            np.testing.assert_allclose(actual, expected, tolerance, tolerance * scale, err_msg=what)
    elif hasattr(expected, "indptr"):
        parts = [(m.shape, m.data, m.indices, m.indptr) for m in (actual, expected)]
        assert_same(*parts, what, exact=exact)
    else:
        raise TypeError(f"{what}: cannot compare values of {type(expected)}")


def outcome(function, arguments):
    """What the call returns, or the exception that it raises."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(*arguments)
    except Exception as error:
        return error


def builtin_type(error):
    """The nearest built-in class, since NumPy and Triode both have subclasses of their own."""
    return next(t for t in type(error).__mro__ if t.__module__ == "builtins")


def agree(function, inputs, mode="cpu", *, raises=None, exact=False, **options):
    """Compares the results, and the arguments afterwards. `inputs` makes equal ones each time.

    NumPy must raise if `raises` names a type, and must not otherwise. `exact` compares bits.
    """
    compiled = triode.jit(function, **(MODES | GPU_MODES)[mode], **{"fallback": False} | options)
    ours, theirs = inputs(), inputs()
    expected = outcome(function, theirs)
    if raises is None:
        assert not isinstance(expected, Exception), f"NumPy raised {expected!r}; pass raises="
        assert_same(compiled(*ours), expected, exact=exact)
    else:
        assert isinstance(expected, raises), f"NumPy gave {expected!r}, not {raises.__name__}"
        actual = outcome(compiled, ours)
        assert isinstance(actual, Exception), f"NumPy raised {expected!r}, and Triode did not"
        if builtin_type(actual) is not builtin_type(expected):
            raise AssertionError(f"{actual!r} instead of {expected!r}") from actual
        # Only a strict program says what has been written when it raises.
        if options.get("fp") == "fast":
            return
    assert_same(ours, theirs, "arguments", exact=exact)
