"""Writes a model as the JSON of a .sdfg file, with only what affects its meaning.

The format plugin `sdfg` reads that, so graphs that are built here and graphs that DaCe has saved
go through the same code.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from triode._dace import control, nodes, types
from triode._dace.memlets import Memlet, Range, as_range
from triode._dace.model import Model
from triode._dace.state import SDFGState
from triode._errors import CompileError

Json = dict[str, Any]

_DESCRIPTORS = (types.Scalar, types.Stream, types.ArrayView, types.ArrayReference, types.Array)
_BLOCKS = (control.BreakBlock, control.ContinueBlock, control.ReturnBlock, control.LoopRegion)
_MOST_DEPTH = 64


def _kind(value: object, kinds: tuple[type, ...], otherwise: str = "") -> str:
    return next((kind.__name__ for kind in kinds if isinstance(value, kind)), otherwise)


def _choice(value: object) -> str:
    return str(getattr(value, "name", value))


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if value is None or isinstance(value, bool) else str(value)


class Writer:
    """Of one SDFG. `outside` has the symbols that its parent could give it."""

    def __init__(self, model: Model, outside: frozenset[str] = frozenset(), depth: int = 0) -> None:
        if depth > _MOST_DEPTH:
            raise CompileError(f"SDFGs are nested more than {_MOST_DEPTH} deep, or in themselves")
        self._model = model
        self._depth = depth
        self.mentioned: set[str] = set()
        """The words of its formulas and its code."""
        self.assigned = {
            name
            for block in (model, *model.all_control_flow_blocks())
            for name in _assigned_in(block)
        }
        self._visible = (outside | self.assigned | set(model.symbols) | set(model.constants)) - set(
            model.arrays
        )

    def document(self) -> Json:
        model = self._model
        graph = self._region(model, "SDFG")
        graph["attributes"] = {
            "name": model.name,
            "_arrays": {name: self._descriptor(data) for name, data in model.arrays.items()},
            "symbols": {
                name: types.dtype_to_typeclass(kind).to_string()
                for name, kind in model.symbols.items()
            },
            "constants_prop": {name: _constant(value) for name, value in model.constants.items()},
        }
        return graph

    def _text(self, value: object) -> str:
        self.mentioned.update(re.findall(r"[^\W\d]\w*", text := str(value)))
        return text

    def _descriptor(self, data: types.Data) -> Json:
        sizes = {
            key: list(map(self._text, getattr(data, key))) for key in ("shape", "strides", "offset")
        }
        exact = getattr(data, "true_shape", None)
        return {
            "type": _kind(data, _DESCRIPTORS),
            "attributes": {
                **sizes,
                "_meta_true_shape": exact and list(map(self._text, exact)),
                "dtype": types.dtype_to_typeclass(data.dtype).to_string(),
                "total_size": self._text(data.total_size),
                "transient": bool(data.transient),
                "may_alias": bool(data.may_alias),
            },
        }

    def _region(self, region: control.ControlFlowRegion, kind: str) -> Json:
        numbers = {block: number for number, block in enumerate(region.nodes())}
        edges = []
        for src, dst, edge in region.edges():
            assignments = {str(name): self._text(value) for name, value in edge.assignments.items()}
            data = {"condition": self._text(edge.condition), "assignments": assignments}
            ends = {"src": numbers[src], "dst": numbers[dst]}
            edges.append({**ends, "attributes": {"data": {"attributes": data}}})
        return {
            "type": kind,
            "label": region.label,
            "nodes": list(map(self._block, numbers)),
            "edges": edges,
            "start_block": numbers[region.start_block] if numbers else None,
        }

    def _block(self, block: Any) -> Json:
        if isinstance(block, SDFGState):
            return self._state(block)
        if isinstance(block, control.ConditionalBlock):
            arms = [[test and self._text(test), self._block(arm)] for test, arm in block.branches]
            return {"type": "ConditionalBlock", "label": block.label, "branches": arms}
        written = self._region(block, _kind(block, _BLOCKS, "ControlFlowRegion"))
        if isinstance(block, control.LoopRegion):
            statements = ("init_statement", "loop_condition", "update_statement")
            written["attributes"] = {
                **{key: self._text(getattr(block, key) or "") for key in statements},
                "inverted": block.inverted,
                "update_before_condition": block.update_before_condition,
            }
        return written

    def _state(self, state: SDFGState) -> Json:
        state.fill_scope_connectors()
        numbers = {node: number for number, node in enumerate(state.nodes())}
        scopes = state.scope_dict()
        written = []
        for node in numbers:
            kind, attributes = self._node(node, scopes)
            if node.origin:
                attributes["debuginfo"] = {"filename": node.origin[0], "start_line": node.origin[1]}
            exit_ = state.exit_node(node) if isinstance(node, nodes.EntryNode) else None
            written.append(
                {
                    "type": kind,
                    "label": node.label,
                    "attributes": attributes,
                    "scope_entry": numbers.get(scopes[node]),
                    "scope_exit": numbers.get(exit_),
                    **(
                        {"classpath": type(node).__name__}
                        if isinstance(node, nodes.LibraryNode)
                        else {}
                    ),
                }
            )
        edges = [
            {
                "src": numbers[src],
                "src_connector": out,
                "dst": numbers[dst],
                "dst_connector": into,
                "attributes": {"data": {"attributes": self._memlet(memlet)}},
            }
            for src, out, dst, into, memlet in state.edges()
        ]
        return {"type": "SDFGState", "label": state.label, "nodes": written, "edges": edges}

    def _subset(self, subset: Range | None) -> Json | None:
        if subset is None:
            return None
        keys = ("start", "end", "step")
        return {"ranges": [dict(zip(keys, map(self._text, one), strict=True)) for one in subset]}

    def _memlet(self, memlet: Memlet) -> Json:
        if memlet.wcr is not None and not isinstance(memlet.wcr, str | nodes.CodeBlock):
            raise CompileError(f"the wcr of {memlet} must be text, such as 'lambda a, b: a + b'")
        return {
            "data": memlet.data,
            "subset": self._subset(as_range(memlet.subset)),
            "other_subset": self._subset(as_range(memlet.other_subset)),
            "dynamic": bool(memlet.dynamic),
            "wcr": _plain(memlet.wcr),
            "is_data_src": memlet.is_data_src,
        }

    def _node(self, node: Any, scopes: dict[Any, Any]) -> tuple[str, Json]:
        match node:
            case nodes.AccessNode():
                return "AccessNode", {"data": node.data, "setzero": bool(node.setzero)}
            case nodes.Tasklet():
                code = nodes.CodeBlock(node.code)
                extras = ("code_global", "code_init", "code_exit")
                return "Tasklet", {
                    "code": {"string_data": self._text(code), "language": _choice(code.language)},
                    **{key: str(getattr(node, key) or "") for key in extras},
                }
            case nodes.MapEntry():
                # Of all the schedules, Triode heeds this one alone.
                is_sequential = _choice(node.schedule) == "Sequential"
                return "MapEntry", {
                    "params": list(map(str, node.params)),
                    "range": self._subset(as_range(node.range)),
                    "schedule": "Sequential" if is_sequential else "Default",
                }
            case nodes.ConsumeEntry():
                keys = ("pe_index", "condition", "chunksize")
                return "ConsumeEntry", {key: _plain(getattr(node.scope, key)) for key in keys}
            case nodes.ExitNode():
                return type(node).__name__, {}
            case nodes.NestedSDFG():
                return "NestedSDFG", self._nested(node, scopes)
            case nodes.LibraryNode():
                values = {key: _plain(getattr(node, key)) for key in node.properties}
                self._text(values.values())
                return "LibraryNode", values
        raise CompileError(f"a state cannot hold {node!r}")

    def _nested(self, node: nodes.NestedSDFG, scopes: dict[Any, Any]) -> Json:
        """A symbol that it uses and is not given is the one of that name outside."""
        visible, entry = set(self._visible), scopes[node]
        while entry:
            visible |= {*getattr(entry.scope, "params", ()), *entry.in_connectors}
            entry = scopes[entry]
        inner = Writer(node.sdfg, frozenset(visible), self._depth + 1)
        graph = inner.document()
        own = {*node.sdfg.arrays, *node.sdfg.constants, *node.symbol_mapping}
        wanted = (inner.mentioned & visible) - own - (inner.assigned - set(node.sdfg.symbols))
        inherited = {
            name for name in wanted if name not in inner.assigned or name in self._model.symbols
        }
        mapping = {name: name for name in sorted(inherited)} | node.symbol_mapping
        for name in mapping.keys() & self._model.symbols.keys():
            graph["attributes"]["symbols"].setdefault(name, self._model.symbols[name].to_string())
        return {
            "sdfg": graph,
            "symbol_mapping": {name: self._text(v) for name, v in mapping.items()},
        }


def _assigned_in(block: Any) -> set[str]:
    if isinstance(block, SDFGState):
        return set()
    names = {str(name) for edge in block.edges() for name in edge.data.assignments}
    return names | ({block.loop_variable} if isinstance(block, control.LoopRegion) else set())


def _constant(value: Any) -> list[Any]:
    array = np.asarray(value)
    texts = np.vectorize(repr, [object])(array.astype(object)).tolist()
    described = {"attributes": {"dtype": array.dtype.name}}
    return [described, {"type": "ndarray", "data": texts} if array.ndim else texts]
