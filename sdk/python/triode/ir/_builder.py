"""Writes a graph from the top down, in the shape of its text form."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy.typing as npt

from triode._errors import CompileError
from triode.ir import _graph as ir
from triode.ir._graph import Container, Expr, Op

Size = Expr | int
Range = Size | tuple[Size, Size]
Operand = Expr | Container | complex


class Builder:
    """Collects parameters and operations. A `with` block is the body of a nest or a branch."""

    def __init__(self, name: str = "main") -> None:
        self._name = name
        self._parameters: list[Container | Expr] = []
        self._requirements: list[Expr] = []
        self._open: list[tuple[list[Op], list[Container]]] = [([], [])]

    def index(self, name: str) -> Expr:
        """An integer parameter. A call may leave out one that is the extent of an argument."""
        self._parameters.append(symbol := ir.symbol(name))
        return symbol

    def argument(self, name: str, dtype: npt.DTypeLike, shape: Sequence[Size] = ()) -> Container:
        self._parameters.append(container := ir.argument(name, dtype, shape))
        return container

    def require(self, condition: Expr) -> None:
        """Every call must meet this condition on the symbols."""
        self._requirements.append(condition)

    def temporary(self, name: str, dtype: npt.DTypeLike, shape: Sequence[Size] = ()) -> Container:
        """Uninitialised, and owned by the block that is being written."""
        self._open[-1][1].append(container := ir.temporary(name, dtype, shape))
        return container

    def emit(self, op: Op) -> None:
        self._open[-1][0].append(op)

    def assign(self, target: Expr | Container, value: Operand) -> None:
        self.emit(ir.Tasklet(target, value))

    def accumulate(self, target: Expr | Container, value: Operand, reduction: str = "add") -> None:
        self.emit(ir.Tasklet(target, value, reduction))

    def let(self, name: str, value: Expr) -> Expr:
        """A symbol for an integer that depends on data, for use as a subscript or a bound."""
        self.emit(ir.Let(symbol := ir.symbol(name), value.cast("int64")))
        return symbol

    def map(self, **ranges: Range) -> contextlib.AbstractContextManager[Any]:
        """Independent iterations. Each range is `end` or `(begin, end)`, and gives an index."""
        return self._nest("map", ranges)

    def reduce(self, **ranges: Range) -> contextlib.AbstractContextManager[Any]:
        """Iterations that meet only in `accumulate`. The order of their sums is open."""
        return self._nest("reduce", ranges)

    def loop(self, **ranges: Range) -> contextlib.AbstractContextManager[Any]:
        """Iterations in order, over one range."""
        return self._nest("loop", ranges)

    @contextlib.contextmanager
    def while_(self) -> Iterator[None]:
        """Repeats its block until an `Exit` leaves it."""
        with self._block() as body:
            yield
        self.emit(ir.While(ir.Region(*body)))

    @contextlib.contextmanager
    def if_(self, condition: Expr) -> Iterator[None]:
        with self._block() as body:
            yield
        self.emit(ir.Branch(condition, ir.Region(*body)))

    @contextlib.contextmanager
    def else_(self) -> Iterator[None]:
        ops = self._open[-1][0]
        if not ops or not isinstance(branch := ops[-1], ir.Branch) or branch.otherwise.ops:
            raise CompileError("else_() must directly follow a block of if_()")
        with self._block() as body:
            yield
        ops[-1] = branch.replace(otherwise=ir.Region(*body))

    def return_(self, *values: Container | Expr) -> None:
        self.emit(ir.Return(values))

    def region(self) -> ir.Region:
        """What has been written, for a rewriter to put in a graph."""
        if len(self._open) > 1:
            raise CompileError("a block is still open; leave its `with` statement first")
        return ir.Region(*self._open[0])

    def graph(self, *, strict: bool = True) -> ir.Graph:
        """Raises CompileError unless what has been written is well formed."""
        return ir.Graph(self._name, self._parameters, self.region(), self._requirements, strict)

    @contextlib.contextmanager
    def _block(self) -> Iterator[tuple[list[Op], list[Container]]]:
        self._open.append(([], []))
        try:
            yield self._open[-1]
        finally:
            self._open.pop()

    @contextlib.contextmanager
    def _nest(self, kind: str, ranges: dict[str, Range]) -> Iterator[Any]:
        dims = [
            ir.Dim(ir.symbol(name), *(bounds if isinstance(bounds, tuple) else (0, bounds)))
            for name, bounds in ranges.items()
        ]
        with self._block() as body:
            yield dims[0].index if len(dims) == 1 else tuple(dim.index for dim in dims)
        order = "open" if kind == "reduce" else "fixed"
        self.emit(ir.Nest(kind, dims, ir.Region(*body), order=order))
