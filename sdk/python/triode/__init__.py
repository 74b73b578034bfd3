"""Triode compiles NumPy functions to threaded, vectorised native code."""

from triode import _native, cuda, sharding
from triode._errors import CompileError
from triode._implements import implements
from triode._jit import jit
from triode._program import Program, load

__all__ = ["CompileError", "Program", "cuda", "implements", "jit", "load", "sharding"]
__version__: str = _native.version
