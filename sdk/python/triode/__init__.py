"""Triode compiles NumPy functions to threaded, vectorised native code."""

from typing import Any

from triode import _native, cuda, sharding
from triode._dace import importer as _importer
from triode._errors import CompileError
from triode._implements import implements
from triode._jit import jit
from triode._program import Program, load

__all__ = ["CompileError", "Program", "cuda", "implements", "jit", "load", "sharding"]
__version__: str = _native.version

_importer.serve_submodules()


def __getattr__(name: str) -> Any:
    """DaCe's names, for `import triode as dace`."""
    return _importer.member("dace", name)
