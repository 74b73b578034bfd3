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


def assert_same(actual, expected, what="result"):
    """Types, dtypes and shapes exactly; floats to within rounding of the largest magnitude."""
    assert type(actual) is type(expected), f"{what}: {type(actual)} instead of {type(expected)}"
    if dataclasses.is_dataclass(expected):
        assert_same(vars(actual), vars(expected), what)
    elif isinstance(expected, dict):
        assert_same(list(actual.items()), list(expected.items()), what)
    elif expected is None or isinstance(expected, str):
        assert actual == expected, what
    elif isinstance(expected, tuple | list):
        assert len(actual) == len(expected), f"{what}: length"
        for k, (a, e) in enumerate(zip(actual, expected, strict=True)):
            assert_same(a, e, f"{what}[{k}]")
    elif isinstance(expected, np.ndarray | np.generic | int | float | complex):
        actual, expected = np.asarray(actual), np.asarray(expected)
        assert actual.dtype == expected.dtype, f"{what}: {actual.dtype} instead of {expected.dtype}"
        assert actual.shape == expected.shape, f"{what}: {actual.shape} instead of {expected.shape}"
        if np.array_equal(actual, expected):
            return
        if expected.dtype.kind in "fc":
            tolerance = 1e-5 if np.finfo(expected.dtype).bits == 32 else 1e-10
            scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            np.testing.assert_allclose(actual, expected, tolerance, tolerance * scale, err_msg=what)
        else:
            np.testing.assert_array_equal(actual, expected, err_msg=what)
    else:
        raise TypeError(f"{what}: cannot compare values of {type(expected)}")


def agree(function, inputs, mode="cpu", **options):
    """`inputs` makes the same fresh arguments each time. If NumPy raises, so must Triode."""
    compiled = triode.jit(function, **(MODES | GPU_MODES)[mode], **options)
    theirs = inputs()
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = function(*theirs)
    except Exception as error:
        public = next(t for t in type(error).__mro__ if t.__module__ == "builtins")
        try:
            compiled(*inputs())
        except public:
            return
        raise AssertionError(f"NumPy raised {error!r}, and Triode did not") from None
    ours = inputs()
    assert_same(compiled(*ours), expected)
    assert_same(ours, theirs, "arguments")
