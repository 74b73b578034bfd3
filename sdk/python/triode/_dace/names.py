"""Every name of DaCe's that Triode has, but for the transformations."""

import enum
from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt

from triode._dace.config import Config, set_temporary, temporary_config
from triode._dace.control import (
    BreakBlock,
    ConditionalBlock,
    ContinueBlock,
    ControlFlowRegion,
    InterstateEdge,
    LoopRegion,
    ReturnBlock,
)
from triode._dace.digraph import Edge, MultiConnectorEdge
from triode._dace.helpers import permute_map, tile
from triode._dace.memlets import Indices, Memlet, Range
from triode._dace.nodes import (
    LIBRARY_NODES,
    AccessNode,
    CodeBlock,
    CodeNode,
    ConsumeEntry,
    ConsumeExit,
    EntryNode,
    ExitNode,
    LibraryNode,
    Map,
    MapEntry,
    MapExit,
    NestedSDFG,
    Node,
    Tasklet,
)
from triode._dace.program import DaceProgram, method, program
from triode._dace.sdfg import SDFG, CompiledSDFG, auto_optimize
from triode._dace.state import ControlFlowBlock, SDFGState
from triode._dace.timing import InstrumentationReport
from triode._dace.types import (
    Array,
    ArrayReference,
    ArrayView,
    Data,
    Intrinsic,
    Scalar,
    Spelt,
    Stream,
    dtype_to_typeclass,
    equal_valued,
    evaluate,
    issymbolic,
    pystr_to_symbolic,
    symbol,
    typeclass,
)
from triode._errors import CompileError

DaceSyntaxError = InvalidSDFGError = InvalidSDFGEdgeError = InvalidSDFGNodeError = CompileError
Reference, Subset, View = ArrayReference, Range, ArrayView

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
    "AccessNode", "AllocationLifetime", "Array", "ArrayReference", "ArrayView", "BreakBlock",
    "CodeBlock", "CodeNode", "CompiledSDFG", "ConditionalBlock", "Config", "ConsumeEntry",
    "ConsumeExit", "ContinueBlock", "ControlFlowBlock", "ControlFlowRegion", "DaceProgram",
    "DaceSyntaxError", "Data", "DeviceType", "Edge", "EntryNode", "ExitNode", "Indices",
    "InstrumentationReport", "InstrumentationType", "InterstateEdge", "InvalidSDFGEdgeError",
    "InvalidSDFGError", "InvalidSDFGNodeError", "LIBRARY_NODES", "Language", "LibraryNode",
    "LoopRegion", "Map", "MapEntry", "MapExit", "Memlet", "MultiConnectorEdge", "NestedSDFG",
    "Node", "Range", "Reference", "ReturnBlock", "SDFG", "SDFGState", "Scalar", "ScheduleType",
    "StorageType", "Stream", "Subset", "Tasklet", "View", "auto_optimize", "bool", "bool_",
    "compiletime", "complex128", "complex64", "constant", "consume", "consumescope", "define_local",
    "define_local_scalar", "define_stream", "dtype_to_typeclass", "elementwise", "equal_valued",
    "evaluate", "float16", "float32", "float64", "in_program", "int16", "int32", "int64", "int8",
    "issymbolic", "map", "mapscope", "method", "ndarray", "nounroll", "permute_map", "program",
    "pystr_to_symbolic", "reduce", "scalar", "set_temporary", "symbol", "tasklet",
    "temporary_config", "tile", "typeclass", "uint16", "uint32", "uint64", "uint8", "unroll",
]
# fmt: on
