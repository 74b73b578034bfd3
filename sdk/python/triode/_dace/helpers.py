"""DaCe's helpers that edit a map where it stands, so that its nodes stay valid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from triode._dace.control import free_name
from triode._dace.memlets import Memlet, Range
from triode._dace.nodes import MapEntry
from triode._dace.types import Formula


def permute_map(map_entry: MapEntry, perm: Sequence[int]) -> None:
    if sorted(perm) != list(range(len(map_entry.params))):
        raise ValueError(f"{list(perm)} is no order of the indices of {map_entry}")
    map_entry.params = [map_entry.params[k] for k in perm]
    map_entry.range = Range(map_entry.range[k] for k in perm)


def tile(sdfg: Any, map_entry: MapEntry, divides_evenly: bool, skew: bool, **sizes: Any) -> None:
    """Puts a map of tiles around the map, for each index that is named."""
    state = next((owner for node, owner in sdfg.all_nodes_recursive() if node is map_entry), None)
    if state is None:
        raise ValueError(f"{map_entry} is not in this graph as it now stands")
    state.fill_scope_connectors()
    for name, size in sizes.items():
        axis = map_entry.params.index(name)
        first, last, step = map_entry.range[axis]
        taken = {p for node in state.nodes() if isinstance(node, MapEntry) for p in node.params}
        index = free_name(f"tile_{name}", taken)
        entry, exit_ = state.add_map(index, {index: (first, last, step * size)}, map_entry.schedule)
        end = f"{index} + {step * size - step}"
        nearer = "Max" if isinstance(step, int) and step < 0 else "Min"
        map_entry.range[axis] = index, Formula(f"{nearer}({last}, {end})"), step
        inner_exit = state.exit_node(map_entry)
        _lead_through(state, entry, map_entry, state.in_edges(map_entry), is_inwards=True)
        _lead_through(state, exit_, inner_exit, state.out_edges(inner_exit), is_inwards=False)


def _lead_through(state: Any, outer: Any, inner: Any, edges: list[Any], is_inwards: bool) -> None:
    for edge in edges:
        state.remove_edge(edge)
        if is_inwards and edge.dst_conn and not edge.dst_conn.startswith("IN_"):
            # The range of the tiles needs this value, and that of the points then sees it too.
            inner.remove_in_connector(edge.dst_conn)
            state.add_edge(edge.src, edge.src_conn, outer, edge.dst_conn, edge.data)
        else:
            path = edge.src, outer, edge.dst
            state.add_memlet_path(
                *path, memlet=edge.data, src_conn=edge.src_conn, dst_conn=edge.dst_conn
            )
    ends = (outer, inner) if is_inwards else (inner, outer)
    if not state.edges_between(*ends):
        state.add_nedge(*ends, Memlet())
