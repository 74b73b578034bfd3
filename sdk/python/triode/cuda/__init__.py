"""Device arrays, and kernels written in CUDA C++. docs/cuda.md is the manual."""

from triode._errors import CudaError
from triode.cuda._array import Array, asarray, empty, from_dlpack, full, to_device, zeros
from triode.cuda._functions import (
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    ceil,
    cos,
    cosh,
    dot,
    exp,
    fabs,
    floor,
    log,
    log10,
    max,
    maximum,
    min,
    minimum,
    sin,
    sinh,
    sqrt,
    sum,
    tan,
    tanh,
)
from triode.cuda._memory import Memory, allocate, copy, pinned, pool_usage, trim_pool
from triode.cuda._module import Cubin, Kernel, Module, compile
from triode.cuda._streams import Event, Stream, device, synchronize

__all__ = ["Array", "Cubin", "CudaError", "Event", "Kernel", "Memory", "Module", "Stream", "allocate", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "asarray", "ceil", "compile", "copy", "cos", "cosh", "device", "dot", "empty", "exp", "fabs", "floor", "from_dlpack", "full", "log", "log10", "max", "maximum", "min", "minimum", "pinned", "pool_usage", "sin", "sinh", "sqrt", "sum", "synchronize", "tan", "tanh", "to_device", "trim_pool", "zeros"]
