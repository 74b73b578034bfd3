"""The ordered graph that states and control flow have in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


class Edge:
    def __init__(self, src: Any, dst: Any, data: Any) -> None:
        self.src, self.dst, self.data = src, dst, data

    def __iter__(self) -> Iterator[Any]:
        return iter((self.src, self.dst, self.data))


class MultiConnectorEdge(Edge):
    def __init__(
        self, src: Any, src_conn: str | None, dst: Any, dst_conn: str | None, data: Any
    ) -> None:
        super().__init__(src, dst, data)
        self.src_conn, self.dst_conn = src_conn, dst_conn

    def __iter__(self) -> Iterator[Any]:
        return iter((self.src, self.src_conn, self.dst, self.dst_conn, self.data))


class Digraph:
    """Nodes and edges keep the order in which they were added."""

    def __init__(self) -> None:
        self._nodes: dict[Any, None] = {}
        self._edges: list[Any] = []

    def nodes(self) -> list[Any]:
        return list(self._nodes)

    def edges(self) -> list[Any]:
        return list(self._edges)

    def node(self, number: int) -> Any:
        return self.nodes()[number]

    def node_id(self, node: object) -> int:
        return self.nodes().index(node)

    def number_of_nodes(self) -> int:
        return len(self._nodes)

    def number_of_edges(self) -> int:
        return len(self._edges)

    def add_node(self, node: Any) -> None:
        self._nodes[node] = None

    def _connect(self, edge: Edge) -> Any:
        for end in (edge.src, edge.dst):
            if end not in self._nodes:
                self.add_node(end)
        self._edges.append(edge)
        return edge

    def remove_edge(self, edge: Edge) -> None:
        self._edges.remove(edge)

    def remove_node(self, node: object) -> None:
        del self._nodes[node]
        self._edges[:] = [edge for edge in self._edges if node not in (edge.src, edge.dst)]

    def remove_nodes_from(self, nodes: Any) -> None:
        for node in list(nodes):
            self.remove_node(node)

    def in_edges(self, node: object) -> list[Any]:
        return [edge for edge in self._edges if edge.dst is node]

    def out_edges(self, node: object) -> list[Any]:
        return [edge for edge in self._edges if edge.src is node]

    def all_edges(self, *nodes: object) -> list[Any]:
        return [edge for edge in self._edges if edge.src in nodes or edge.dst in nodes]

    def edges_between(self, src: object, dst: object) -> list[Any]:
        return [edge for edge in self.out_edges(src) if edge.dst is dst]

    def in_degree(self, node: object) -> int:
        return len(self.in_edges(node))

    def out_degree(self, node: object) -> int:
        return len(self.out_edges(node))

    def predecessors(self, node: object) -> list[Any]:
        return list(dict.fromkeys(edge.src for edge in self.in_edges(node)))

    def successors(self, node: object) -> list[Any]:
        return list(dict.fromkeys(edge.dst for edge in self.out_edges(node)))

    def source_nodes(self) -> list[Any]:
        reached = {edge.dst for edge in self._edges}
        return [node for node in self._nodes if node not in reached]

    def sink_nodes(self) -> list[Any]:
        left = {edge.src for edge in self._edges}
        return [node for node in self._nodes if node not in left]
