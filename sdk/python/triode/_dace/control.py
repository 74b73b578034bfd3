"""Control flow: states and regions, joined by edges that test and assign symbols."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from triode._dace.digraph import Edge
from triode._dace.nodes import CodeBlock
from triode._dace.state import ControlFlowBlock, SDFGState
from triode._errors import CompileError


class InterstateEdge:
    def __init__(
        self, condition: object = None, assignments: Mapping[Any, object] | None = None
    ) -> None:
        self.condition = CodeBlock("1" if condition is None else condition)
        self.assignments = {str(name): str(value) for name, value in (assignments or {}).items()}

    def is_unconditional(self) -> bool:
        return str(self.condition) in ("1", "True")


class BreakBlock(ControlFlowBlock):
    pass


class ContinueBlock(ControlFlowBlock):
    pass


class ReturnBlock(ControlFlowBlock):
    pass


class ControlFlowRegion(ControlFlowBlock):
    _start: Any

    def __init__(self, label: str = "", sdfg: object = None, **_: object) -> None:
        super().__init__(label)
        self._start = None

    def add_node(self, node: Any, is_start_block: bool = False, **named: object) -> None:
        if not isinstance(node, ControlFlowBlock):
            raise TypeError(f"control flow is made of states and regions, not {node!r}")
        super().add_node(node)
        node.parent_graph = self
        if is_start_block or named.get("is_start_state"):
            self._start = node

    def add_edge(self, src: Any, dst: Any, data: InterstateEdge) -> Any:
        if not isinstance(data, InterstateEdge):
            raise TypeError(f"an edge between states carries an InterstateEdge, not {data!r}")
        return self._connect(Edge(src, dst, data))

    @property
    def start_block(self) -> Any:
        sources = self.source_nodes()
        if len(sources) != 1 and self._start not in self._nodes:
            raise CompileError(f"'{self.label}' has no one first state; mark it is_start_block")
        return self._start if self._start in self._nodes and len(sources) != 1 else sources[0]

    @start_block.setter
    def start_block(self, block: Any) -> None:
        self._start = self.node(block) if isinstance(block, int) else block

    start_state = start_block

    def _added(self, kind: type, label: str | None, *rest: Any, **named: Any) -> Any:
        taken = {block.label for block in self.nodes()}
        self.add_node(block := kind(free_name(label or "block", taken)), *rest, **named)
        return block

    def add_state(self, label: str | None = None, *rest: Any, **named: Any) -> Any:
        return self._added(SDFGState, label, *rest, **named)

    def add_return(self, label: str | None = None) -> Any:
        return self._added(ReturnBlock, label)

    def add_state_before(
        self,
        state: Any,
        label: str | None = None,
        is_start_block: bool = False,
        condition: object = None,
        assignments: Any = None,
    ) -> Any:
        made = self.add_state(label, is_start_block or state is self._start)
        for edge in self.in_edges(state):
            edge.dst = made
        self.add_edge(made, state, InterstateEdge(condition, assignments))
        return made

    def add_state_after(
        self,
        state: Any,
        label: str | None = None,
        is_start_block: bool = False,
        condition: object = None,
        assignments: Any = None,
    ) -> Any:
        made = self.add_state(label, is_start_block)
        for edge in self.out_edges(state):
            edge.src = made
        self.add_edge(state, made, InterstateEdge(condition, assignments))
        return made

    def add_loop(
        self,
        before_state: Any,
        loop_state: Any,
        after_state: Any,
        loop_var: str | None,
        initialize_expr: object,
        condition_expr: object,
        increment_expr: object,
        loop_end_state: Any = None,
    ) -> tuple[Any, Any, Any]:
        """A cycle through a new guard state. Returns the states before, at and after the guard."""

        def setting(value: object) -> InterstateEdge:
            return InterstateEdge(
                None, None if value is None or not loop_var else {loop_var: value}
            )

        before, after = before_state or self.add_state(), after_state or self.add_state()
        guard = self.add_state("guard")
        self.add_edge(before, guard, setting(initialize_expr))
        self.add_edge(guard, loop_state, InterstateEdge(condition_expr or "True"))
        self.add_edge(guard, after, InterstateEdge(f"not ({condition_expr or 'True'})"))
        self.add_edge(loop_end_state or loop_state, guard, setting(increment_expr))
        return before, guard, after

    add_loop_state_machine = add_loop

    def all_control_flow_blocks(self) -> Iterator[Any]:
        for block in self.nodes():
            yield block
            if isinstance(block, ControlFlowRegion):
                yield from block.all_control_flow_blocks()

    def all_states(self) -> Iterator[SDFGState]:
        return (block for block in self.all_control_flow_blocks() if isinstance(block, SDFGState))

    def states(self) -> list[SDFGState]:
        return list(self.all_states())


class LoopRegion(ControlFlowRegion):
    def __init__(
        self,
        label: str,
        condition_expr: object = None,
        loop_var: str | None = None,
        initialize_expr: object = None,
        update_expr: object = None,
        inverted: bool = False,
        sdfg: object = None,
        update_before_condition: bool = True,
        **_: object,
    ) -> None:
        super().__init__(label)
        self.loop_variable = loop_var or ""
        self.loop_condition = CodeBlock(condition_expr or "True")
        self.init_statement = CodeBlock(initialize_expr or "")
        self.update_statement = CodeBlock(update_expr or "")
        self.inverted = inverted
        self.update_before_condition = update_before_condition

    def add_break(self, label: str | None = None) -> Any:
        return self._added(BreakBlock, label)

    def add_continue(self, label: str | None = None) -> Any:
        return self._added(ContinueBlock, label)


class ConditionalBlock(ControlFlowRegion):
    """Its nodes are the regions of its branches."""

    def __init__(self, label: str = "", sdfg: object = None, **_: object) -> None:
        super().__init__(label)
        self.branches: list[tuple[CodeBlock | None, ControlFlowRegion]] = []

    def add_branch(self, condition: object, branch: ControlFlowRegion) -> None:
        """No condition means "else"."""
        self.add_node(branch)
        self.branches.append((None if condition is None else CodeBlock(condition), branch))


def free_name(name: str, taken: Any) -> str:
    number, free = 0, name
    while free in taken:
        number, free = number + 1, f"{name}_{number}"
    return free
