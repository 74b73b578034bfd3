"""Fills a model from the JSON that the format plugin `sdfg` writes for a graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from triode._dace import control, nodes, types
from triode._dace.memlets import Memlet, Range
from triode._dace.model import Model
from triode._dace.state import SDFGState

Json = dict[str, Any]


def _code(block: Any) -> Any:
    return block["string_data"] if isinstance(block, dict) else block


def _range(subset: Json | None) -> Range | None:
    return subset and Range((one["start"], one["end"], one["step"]) for one in subset["ranges"])  # type: ignore[return-value]


def _descriptor(described: Json) -> types.Data:
    given = dict(described["attributes"])
    kind = getattr(types, described["type"])
    if kind is types.Scalar:
        del given["shape"]
    given["true_shape"] = given.pop("_meta_true_shape", None)
    data: types.Data = kind(**given)
    data.total_size = types.pystr_to_symbolic(data.total_size)
    return data


class Loader:
    def __init__(self, document: Json, new_model: Callable[[str], Model]) -> None:
        self._files = document.get("source_files", [])
        self._new_model = new_model

    def fill(self, model: Model, graph: Json) -> Model:
        described = graph["attributes"]
        model.symbols = {name: types.typeclass(kind) for name, kind in described["symbols"].items()}
        model.arrays = {name: _descriptor(one) for name, one in described["_arrays"].items()}
        self._region(model, graph)
        return model

    def _region(self, region: Any, given: Json) -> Any:
        for block in given["nodes"]:
            self._add_block(region, block)
        blocks = region.nodes()
        for edge in given["edges"]:
            data = control.InterstateEdge(
                None, edge["attributes"]["data"]["attributes"]["assignments"]
            )
            region.add_edge(blocks[int(edge["src"])], blocks[int(edge["dst"])], data)
        return region

    def _add_block(self, region: Any, given: Json) -> None:
        kind, label, own = given["type"], given["label"], given.get("attributes", {})
        if kind == "SDFGState":
            region.add_node(state := SDFGState(label))
            self._state(state, given)
        elif kind == "ConditionalBlock":
            region.add_node(choice := control.ConditionalBlock(label))
            for test, arm in given["branches"]:
                choice.add_branch(_code(test), inner := control.ControlFlowRegion(arm["label"]))
                self._region(inner, arm)
        elif kind == "LoopRegion":
            keys = ("loop_condition", "loop_variable", "init_statement", "update_statement")
            region.add_node(
                loop := control.LoopRegion(label, *(_code(own.get(key)) for key in keys))
            )
            self._region(loop, given)
        else:
            region.add_node(getattr(control, kind)(label))

    def _state(self, state: SDFGState, given: Json) -> None:
        made: list[nodes.Node] = []
        place = given["nodes"][0].get("_meta_place") if given["nodes"] else None
        for one in given["nodes"]:
            made.append(node := self._node(one, made))
            line = one["attributes"].get("debuginfo")
            node.origin = line and (self._files[line["file_index"]], line["start_line"])
            node.place = place
            state.add_node(node)
        for edge in given["edges"]:
            own = edge["attributes"]["data"]["attributes"]
            memlet = Memlet(
                data=own.get("data"),
                subset=_range(own.get("subset")),
                wcr=own.get("wcr"),
                dynamic=own.get("dynamic", False),
                is_data_src=own.get("is_data_src", True),
            )
            src, dst = made[int(edge["src"])], made[int(edge["dst"])]
            state.add_edge(src, edge["src_connector"], dst, edge["dst_connector"], memlet)

    def _node(self, given: Json, earlier: list[Any]) -> nodes.Node:
        label, own = given["label"], given["attributes"]
        match given["type"]:
            case "AccessNode":
                return nodes.AccessNode(own["data"])
            case "Tasklet":
                return nodes.Tasklet(label, None, None, _code(own["code"]), own["code"]["language"])
            case "MapEntry":
                return nodes.MapEntry(
                    nodes.Map(label, own["params"], _range(own["range"]), own["schedule"])
                )
            case "MapExit":
                return nodes.MapExit(earlier[int(given["scope_entry"])].scope)
            case "NestedSDFG":
                inner = self.fill(self._new_model(own["sdfg"]["label"]), own["sdfg"])
                return nodes.NestedSDFG(label, inner, None, None, own["symbol_mapping"])
        kind = nodes.LIBRARY_NODES[given["classpath"].rpartition(".")[2]]
        return kind(label, **{key: own[key] for key in kind.properties if key in own})
