"""The nodes of a state. Any attribute may be set; document.py says which ones have an effect."""

from __future__ import annotations

import copy
import sys
import textwrap
from collections.abc import Iterable, Mapping
from types import FrameType
from typing import Any, ClassVar

from triode._dace.memlets import Range, as_range

Connectors = Iterable[str] | Mapping[str, object] | None


def _callers_line() -> tuple[str, int] | None:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").startswith("triode."):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else None


def _connectors(given: Connectors) -> dict[str, object]:
    return dict(given) if isinstance(given, Mapping) else dict.fromkeys(sorted(given or ()))


class CodeBlock:
    def __init__(self, code: Any, language: object = "Python") -> None:
        self.as_string = self.code = textwrap.dedent(str(code)).strip()
        self.language = getattr(code, "language", language)

    def __str__(self) -> str:
        return self.as_string


class Node:
    label: str

    def __init__(self, inputs: Connectors = None, outputs: Connectors = None) -> None:
        self.in_connectors, self.out_connectors = _connectors(inputs), _connectors(outputs)
        self.origin = _callers_line()
        """The file and the line that messages about it point to."""
        self.place: str | None = None
        """As a recipe names it, if the node stands for an operation of Triode's."""

    def add_in_connector(self, name: str, dtype: object = None, force: bool = False) -> bool:
        is_new = name not in self.in_connectors
        self.in_connectors.setdefault(name, dtype)
        return is_new

    def add_out_connector(self, name: str, dtype: object = None, force: bool = False) -> bool:
        is_new = name not in self.out_connectors
        self.out_connectors.setdefault(name, dtype)
        return is_new

    def add_scope_connectors(self, name: str) -> bool:
        return self.add_in_connector(f"IN_{name}") & self.add_out_connector(f"OUT_{name}")

    def remove_in_connector(self, name: str) -> None:
        self.in_connectors.pop(name, None)

    def remove_out_connector(self, name: str) -> None:
        self.out_connectors.pop(name, None)

    def next_connector(self) -> str:
        number = 1
        while f"IN_{number}" in self.in_connectors or f"OUT_{number}" in self.out_connectors:
            number += 1
        return str(number)

    def __repr__(self) -> str:
        return f"{type(self).__name__} ({self.label})"


class AccessNode(Node):
    def __init__(self, data: str, debuginfo: object = None) -> None:
        super().__init__()
        self.data = data
        self.setzero = False

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.data

    def desc(self, owner: Any) -> Any:
        return owner.sdfg.arrays[self.data]


class CodeNode(Node):
    def __init__(self, label: str, inputs: Connectors = None, outputs: Connectors = None) -> None:
        super().__init__(inputs, outputs)
        self.label = self.name = label


class Tasklet(CodeNode):
    def __init__(
        self,
        label: str,
        inputs: Connectors = None,
        outputs: Connectors = None,
        code: Any = "",
        language: object = "Python",
        **extras: object,
    ) -> None:
        super().__init__(label, inputs, outputs)
        self.code = CodeBlock(code, language)
        self.code_global = self.code_init = self.code_exit = ""
        vars(self).update(extras)

    @property
    def language(self) -> object:
        return self.code.language


class NestedSDFG(CodeNode):
    def __init__(
        self,
        label: str,
        sdfg: Any,
        inputs: Connectors,
        outputs: Connectors,
        symbol_mapping: Mapping[Any, object] | None = None,
        **_: object,
    ) -> None:
        super().__init__(label, inputs, outputs)
        self.sdfg = sdfg
        self.symbol_mapping = {str(name): value for name, value in (symbol_mapping or {}).items()}


class Map:
    def __init__(
        self,
        label: str,
        params: Iterable[object],
        ndrange: Any,
        schedule: object = None,
        **_: object,
    ) -> None:
        self.label = label
        self.params = list(map(str, params))
        self.range = as_range(ndrange) or Range([])
        self.schedule = schedule

    def get_param_num(self) -> int:
        return len(self.params)


class Consume:
    def __init__(
        self, label: str, pe_tuple: Any, condition: object = None, chunksize: int = 1, **_: object
    ) -> None:
        self.label = label
        self.pe_index, self.num_pes = pe_tuple
        self.condition = condition
        self.chunksize = chunksize


def _shared(name: str) -> Any:
    """An attribute that a scope's entry and exit have in common."""
    return property(
        lambda node: getattr(node.scope, name), lambda node, value: setattr(node.scope, name, value)
    )


class _ScopeNode(Node):
    def __init__(self, scope: Any, dynamic_inputs: Connectors = None) -> None:
        super().__init__(dynamic_inputs)
        self.scope = scope

    label, params, range, schedule = map(_shared, ("label", "params", "range", "schedule"))
    map = consume = property(
        lambda node: node.scope, lambda node, value: setattr(node, "scope", value)
    )


class EntryNode(_ScopeNode):
    pass


class ExitNode(_ScopeNode):
    pass


class MapEntry(EntryNode):
    pass


class MapExit(ExitNode):
    pass


class ConsumeEntry(EntryNode):
    pass


class ConsumeExit(ExitNode):
    pass


class LibraryNode(CodeNode):
    """Triode chooses the implementation itself."""

    properties: ClassVar[dict[str, object]] = {}
    """Those that say what it computes, with their defaults, in the constructor's order."""
    connectors: ClassVar[tuple[Connectors, Connectors]] = (), ()

    def __init__(self, name: str = "", *given: object, **named: object) -> None:
        super().__init__(name or type(self).__name__, *self.connectors)
        self.implementation = None
        vars(self).update(copy.deepcopy(self.properties))
        vars(self).update(zip(self.properties, given, strict=False), **named)


def _library_node(name: str, inputs: str, outputs: str, /, **properties: object) -> Any:
    members = {"properties": properties, "connectors": (inputs.split(), outputs.split())}
    return type(name, (LibraryNode,), members)


LIBRARY_NODES: dict[str, type[LibraryNode]] = {
    kind.__name__: kind
    for kind in (
        _library_node("Axpy", "_x _y", "_res", a=1),
        _library_node("BatchedMatMul", "_a _b", "_c", location=None, transA=False, transB=False),
        _library_node("Dot", "_x _y", "_result"),
        _library_node("Einsum", "", "", einsum_str="", alpha=1, beta=0),
        _library_node(
            "Gemm", "_a _b", "_c", location=None, transA=False, transB=False, alpha=1, beta=0
        ),
        _library_node("Gemv", "_A _x", "_y", location=None, transA=False, alpha=1, beta=0),
        _library_node("Ger", "_x _y _A", "_res", alpha=1),
        _library_node("MatMul", "_a _b", "_c", location=None, alpha=1, beta=0),
        _library_node("Reduce", "", "", wcr="lambda a, b: a", axes=None, identity=None),
        _library_node("TensorTranspose", "_inp_tensor", "_out_tensor", axes=[], alpha=1, beta=0),
        _library_node("Transpose", "_inp", "_out"),
    )
}
