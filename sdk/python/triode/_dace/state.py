"""`SDFGState`: a dataflow graph of access nodes, tasklets and scopes."""

from __future__ import annotations

import graphlib
from collections.abc import Iterator, Mapping
from typing import Any

from triode._dace import nodes
from triode._dace.digraph import Digraph, MultiConnectorEdge
from triode._dace.memlets import Memlet, Range, as_range
from triode._dace.nodes import AccessNode, EntryNode, ExitNode, Node
from triode._errors import CompileError


class ControlFlowBlock(Digraph):
    """A node of a control flow graph."""

    def __init__(self, label: str = "", sdfg: object = None, **_: object) -> None:
        super().__init__()
        self.label = label
        self.parent_graph: Any = None
        self.instrument: object = None

    @property
    def name(self) -> str:
        return self.label

    @property
    def sdfg(self) -> Any:
        if self.parent_graph is None:
            raise CompileError(f"add '{self.label}' to a graph first")
        return self.parent_graph.sdfg

    @property
    def parent(self) -> Any:
        return self.sdfg

    def all_nodes_recursive(self) -> Iterator[tuple[Any, Any]]:
        """Each block and each node at any depth, with the graph that holds it."""
        for node in self.nodes():
            yield node, self
            if isinstance(node, ControlFlowBlock | nodes.NestedSDFG):
                yield from (node if isinstance(node, Digraph) else node.sdfg).all_nodes_recursive()

    def all_edges_recursive(self) -> Iterator[tuple[Any, Any]]:
        graphs = dict.fromkeys([self, *(graph for _, graph in self.all_nodes_recursive())])
        return ((edge, graph) for graph in graphs for edge in graph.edges())

    def __repr__(self) -> str:
        return f"{type(self).__name__} ({self.label})"


def _is_scope(node: object) -> bool:
    return isinstance(node, EntryNode | ExitNode)


class SDFGState(ControlFlowBlock):
    def _added(self, node: Any) -> Any:
        self.add_node(node)
        return node

    def add_access(self, name: str, debuginfo: object = None) -> AccessNode:
        return self._added(AccessNode(name))  # type: ignore[no-any-return]

    add_read = add_write = add_access

    def add_tasklet(self, name: str, *rest: Any, **named: Any) -> Any:
        return self._added(nodes.Tasklet(name, *rest, **named))

    def add_nested_sdfg(self, sdfg: Any, *rest: Any, name: str = "", **named: Any) -> Any:
        # Before DaCe 2.0, the parent came next.
        rest = rest[1:] if rest and (rest[0] is None or isinstance(rest[0], Digraph)) else rest
        named.pop("parent", None)
        return self._added(nodes.NestedSDFG(name or sdfg.name, sdfg, *rest, **named))

    def add_map(self, name: str, ndrange: Any, schedule: object = None, **_: object) -> Any:
        """`ndrange` gives each index its range: {"i": "0:N"}."""
        ranges = dict(ndrange)
        parts = [as_range([one] if isinstance(one, tuple) else one) for one in ranges.values()]
        scope = nodes.Map(name, ranges, [t for part in parts for t in part or ()], schedule)
        return self._added(nodes.MapEntry(scope)), self._added(nodes.MapExit(scope))

    def add_consume(
        self, name: str, elements: Any, condition: object = None, *_: object, **named: Any
    ) -> Any:
        scope = nodes.Consume(name, elements, condition, **named)
        entry = self._added(nodes.ConsumeEntry(scope, ["IN_stream"]))
        entry.add_out_connector("OUT_stream")
        return entry, self._added(nodes.ConsumeExit(scope))

    def add_reduce(self, wcr: str, axes: object, identity: object = None, **_: object) -> Any:
        return self._added(nodes.LIBRARY_NODES["Reduce"]("Reduce", wcr, axes, identity))

    def add_edge(
        self, src: Node, src_conn: str | None, dst: Node, dst_conn: str | None, memlet: Memlet
    ) -> Any:
        if not isinstance(src, Node) or not isinstance(dst, Node) or not isinstance(memlet, Memlet):
            raise TypeError("an edge of a state joins two nodes, and carries a Memlet")
        if src_conn:
            src.add_out_connector(src_conn)
        if dst_conn:
            dst.add_in_connector(dst_conn)
        if memlet.subset is None and self.parent_graph and memlet.data in self.sdfg.arrays:
            memlet.subset = Range.from_array(self.sdfg.arrays[memlet.data])
        return self._connect(MultiConnectorEdge(src, src_conn, dst, dst_conn, memlet))

    def add_nedge(self, src: Node, dst: Node, data: Memlet) -> Any:
        return self.add_edge(src, None, dst, None, data)

    def add_memlet_path(
        self,
        *path: Node,
        memlet: Memlet,
        src_conn: str | None = None,
        dst_conn: str | None = None,
        propagate: bool = True,
    ) -> None:
        """`memlet` is that of the innermost edge. The others name the whole of their array."""
        if len(path) < 2 or not all(map(_is_scope, path[1:-1])):
            raise ValueError("a memlet's path has two ends, and only entries or exits between them")
        leads_in = any(isinstance(node, EntryNode) for node in path[1:])
        outer = path[0] if leads_in else path[-1]
        name = outer.data if isinstance(outer, AccessNode) and memlet.data else memlet.data
        for position, (src, dst) in enumerate(zip(path, path[1:], strict=False)):
            is_last = position == len(path) - 2
            is_innermost = is_last if leads_in else position == 0
            number = None if is_last or memlet.is_empty() else dst.next_connector()
            own = (
                memlet
                if is_innermost
                else Memlet(data=name, wcr=memlet.wcr, dynamic=memlet.dynamic)
            )
            self.add_edge(
                src, src_conn, dst, dst_conn if is_last else number and f"IN_{number}", own
            )
            src_conn = number and f"OUT_{number}"

    def add_edge_pair(
        self,
        scope_node: Node,
        internal_node: Node,
        external_node: Node,
        internal_memlet: Memlet,
        external_memlet: Memlet | None = None,
        scope_connector: str | None = None,
        internal_connector: str | None = None,
        external_connector: str | None = None,
    ) -> tuple[Any, Any]:
        path = [external_node, scope_node, internal_node]
        ends = [external_connector, internal_connector]
        order = 1 if isinstance(scope_node, EntryNode) else -1
        src_conn, dst_conn = ends[::order]
        self.add_memlet_path(
            *path[::order], memlet=internal_memlet, src_conn=src_conn, dst_conn=dst_conn
        )
        external, internal = self._edges[-2:][::order]
        external.data = external_memlet or external.data
        return internal, external

    def add_mapped_tasklet(
        self,
        name: str,
        map_ranges: Any,
        inputs: Mapping[str, Memlet],
        code: str,
        outputs: Mapping[str, Memlet],
        schedule: object = None,
        *,
        language: object = "Python",
        external_edges: bool = False,
        input_nodes: Any = None,
        output_nodes: Any = None,
        **_: object,
    ) -> Any:
        """A tasklet in a map. With `external_edges`, it is joined to access nodes too."""
        entry, exit_ = self.add_map(f"{name}_map", map_ranges, schedule)
        tasklet = self.add_tasklet(name, list(inputs), list(outputs), code, language)
        for memlets, scope, given in ((inputs, entry, input_nodes), (outputs, exit_, output_nodes)):
            known = dict(given) if isinstance(given, Mapping) else {n.data: n for n in given or ()}
            for connector, memlet in [*memlets.items()] or [("", Memlet())]:
                if external_edges and memlet.data:
                    if memlet.data not in known:
                        known[memlet.data] = self.add_access(memlet.data)
                    outside = known[memlet.data]
                    self.add_edge_pair(scope, tasklet, outside, memlet, None, None, connector)
                elif scope is entry:
                    self.add_edge(entry, None, tasklet, connector or None, memlet)
                else:
                    self.add_edge(tasklet, connector or None, exit_, None, memlet)
        return tasklet, entry, exit_

    def fill_scope_connectors(self) -> None:
        """Pairs the edges that meet a scope without a connector, by the data that they move."""
        for node in filter(_is_scope, self.nodes()):
            numbers: dict[str, str] = {}
            for edge in self.in_edges(node):
                if edge.data.data and edge.dst_conn is None:
                    edge.dst_conn = (
                        f"IN_{numbers.setdefault(edge.data.data, node.next_connector())}"
                    )
                    node.add_in_connector(edge.dst_conn)
                elif edge.data.data and edge.dst_conn.startswith("IN_"):
                    numbers.setdefault(edge.data.data, edge.dst_conn[3:])
            for edge in self.out_edges(node):
                if edge.src_conn is None and edge.data.data in numbers:
                    edge.src_conn = f"OUT_{numbers[edge.data.data]}"
                    node.add_out_connector(edge.src_conn)

    def data_nodes(self) -> list[AccessNode]:
        return [node for node in self._nodes if isinstance(node, AccessNode)]

    def is_empty(self) -> bool:
        return not self._nodes

    def in_edges_by_connector(self, node: Node, connector: str) -> Iterator[Any]:
        return (edge for edge in self.in_edges(node) if edge.dst_conn == connector)

    def out_edges_by_connector(self, node: Node, connector: str) -> Iterator[Any]:
        return (edge for edge in self.out_edges(node) if edge.src_conn == connector)

    def memlet_path(self, edge: Any) -> list[Any]:
        """The edges from the source of the data, through scopes, to its destination."""
        path = [edge]
        while _is_scope(path[0].src) and (name := path[0].src_conn or "").startswith("OUT_"):
            path.insert(0, next(self.in_edges_by_connector(path[0].src, "IN_" + name[4:])))
        while _is_scope(path[-1].dst) and (name := path[-1].dst_conn or "").startswith("IN_"):
            path.append(next(self.out_edges_by_connector(path[-1].dst, "OUT_" + name[3:])))
        return path

    def scope_dict(self) -> dict[Any, Any]:
        """For each node, the entry of the innermost scope around it, or None."""
        before: dict[Any, list[Any]] = {node: [] for node in self._nodes}
        for edge in self._edges:
            before[edge.dst].append(edge.src)
        entries = {node.scope: node for node in self._nodes if isinstance(node, EntryNode)}
        scopes: dict[Any, Any] = {}

        def after(node: Any) -> Any:
            if isinstance(node, ExitNode):
                return scopes.get(scopes[node])
            return node if isinstance(node, EntryNode) else scopes[node]

        try:
            order = list(graphlib.TopologicalSorter(before).static_order())
        except graphlib.CycleError:
            raise CompileError(f"the dataflow of the state '{self.label}' has a cycle") from None
        for node in order:
            found = set(map(after, before[node])) or {None}
            if isinstance(node, ExitNode):
                found.add(entries.get(node.scope, node))
            if len(found) > 1:
                raise CompileError(
                    f"in the state '{self.label}', an edge into {node} skips a scope"
                )
            scopes[node] = found.pop()
        return scopes

    def scope_children(self) -> dict[Any, list[Any]]:
        children: dict[Any, list[Any]] = {None: []}
        for node, entry in self.scope_dict().items():
            children.setdefault(entry, []).append(node)
        return children

    def entry_node(self, node: Node) -> Any:
        return self.scope_dict()[node]

    def exit_node(self, entry: EntryNode) -> Any:
        for node in self._nodes:
            if isinstance(node, ExitNode) and node.scope is entry.scope:
                return node
        raise CompileError(f"in the state '{self.label}', {entry} has no exit")
