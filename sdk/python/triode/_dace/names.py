"""Every name of DaCe's that Triode has, but for the transformations."""

import enum
from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt

from triode._dace.config import Config, set_temporary, temporary_config
from triode._dace.program import DaceProgram, method, program
from triode._dace.sdfg import SDFG, CompiledSDFG, auto_optimize
from triode._dace.types import (
    Array,
    Data,
    Intrinsic,
    Scalar,
    Spelt,
    dtype_to_typeclass,
    evaluate,
    symbol,
    typeclass,
)
from triode._errors import CompileError

DaceSyntaxError = InvalidSDFGError = CompileError

bool = bool_ = typeclass(np.bool_)
int8, int16, int32, int64 = (typeclass(f"i{size}") for size in (1, 2, 4, 8))
uint8, uint16, uint32, uint64 = (typeclass(f"u{size}") for size in (1, 2, 4, 8))
float16, float32, float64 = (typeclass(f"f{size}") for size in (2, 4, 8))
complex64, complex128 = typeclass(np.complex64), typeclass(np.complex128)


class _Choice(Spelt, enum.Enum):
    """Triode chooses storage and schedules itself, so these are accepted and have no effect."""

    @property
    def spelling(self) -> str:
        return f"dace.{type(self).__name__}.{self.name}"


def _choices(name: str, members: str) -> Any:
    return _Choice(name, members)  # type: ignore[call-arg]


AllocationLifetime = _choices("AllocationLifetime", "Scope State SDFG Global Persistent External")
DeviceType = _choices("DeviceType", "CPU GPU")
InstrumentationType = _choices("InstrumentationType", "No_Instrumentation Timer PAPI_Counters")
Language = _choices("Language", "Python CPP")
ScheduleType = _choices(
    "ScheduleType",
    "Default Sequential Unrolled CPU_Multicore CPU_Persistent GPU_Default GPU_Device "
    "GPU_ThreadBlock GPU_ThreadBlock_Dynamic GPU_Persistent",
)
StorageType = _choices(
    "StorageType", "Default Register CPU_Pinned CPU_Heap CPU_ThreadLocal GPU_Global GPU_Shared"
)


def _zeros(shape: Iterable[Any], dtype: Any = np.float64, **_: object) -> npt.NDArray[Any]:
    return np.zeros([evaluate(extent) for extent in shape], dtype)


def _scalar(dtype: Any = np.float32, **_: object) -> npt.NDArray[Any]:
    return np.zeros(1, dtype)


ndarray = Intrinsic("ndarray", _zeros)
define_local = Intrinsic("define_local", _zeros)
scalar = Intrinsic("scalar", _scalar)
define_local_scalar = Intrinsic("define_local_scalar", _scalar)
unroll = Intrinsic("unroll", iter)
nounroll = Intrinsic("nounroll", iter)
in_program = Intrinsic("in_program", lambda: False)
map = Intrinsic("map")
mapscope = Intrinsic("mapscope")
tasklet = Intrinsic("tasklet")
consume = Intrinsic("consume")
consumescope = Intrinsic("consumescope")
reduce = Intrinsic("reduce")
elementwise = Intrinsic("elementwise")
define_stream = Intrinsic("define_stream")
compiletime = constant = Intrinsic("compiletime")

# fmt: off
__all__ = [
    "AllocationLifetime", "Array", "CompiledSDFG", "Config", "DaceProgram", "DaceSyntaxError",
    "Data", "DeviceType", "InstrumentationType", "InvalidSDFGError", "Language", "SDFG", "Scalar",
    "ScheduleType", "StorageType", "auto_optimize", "bool", "bool_", "compiletime", "complex128",
    "complex64", "constant", "consume", "consumescope", "define_local", "define_local_scalar",
    "define_stream", "dtype_to_typeclass", "elementwise", "evaluate", "float16", "float32",
    "float64", "in_program", "int16", "int32", "int64", "int8", "map", "mapscope", "method",
    "ndarray", "nounroll", "program", "reduce", "scalar", "set_temporary", "symbol", "tasklet",
    "temporary_config", "typeclass", "uint16", "uint32", "uint64", "uint8", "unroll",
]
# fmt: on
