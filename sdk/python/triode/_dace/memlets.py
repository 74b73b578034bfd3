"""Subsets, and the memlets that move them."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable, Iterator
from typing import Any

from triode._dace import formulas
from triode._dace.types import Data, pystr_to_symbolic

Triple = tuple[Any, Any, Any]


def _tidy(size: Any) -> Any:
    known = formulas.normal_form(str(size))
    return known if isinstance(known, int) else size


class Range:
    """For each axis its first index, its last one, and its step."""

    def __init__(self, ranges: Iterable[Iterable[object]]) -> None:
        self.ranges: list[Triple] = []
        for triple in ranges:
            first, last, step, *tile = map(pystr_to_symbolic, triple)
            if tile not in ([], [1]):
                raise ValueError("a range with tiles is not supported")
            self.ranges.append((first, last, step))

    @staticmethod
    def from_string(text: str) -> Range:
        """Python's subscripts, whose ends are exclusive: "i, 0:N:2"."""
        tree = formulas.tree_of(f"_[{text}]")
        if not isinstance(tree, ast.Subscript):
            raise SyntaxError(f"{text!r} is not a subset")
        return Range(map(_triple_of, getattr(tree.slice, "elts", [tree.slice])))

    @staticmethod
    def from_array(array: Data) -> Range:
        return Range(
            (-o, _tidy(n - 1 - o), 1) for n, o in zip(array.shape, array.offset, strict=True)
        )

    @staticmethod
    def from_indices(indices: Iterable[object]) -> Range:
        return Range(indices if isinstance(indices, Range) else ((k, k, 1) for k in indices))

    def size(self) -> list[Any]:
        return [_tidy((last - first) // step + 1) for first, last, step in self.ranges]

    def num_elements(self) -> Any:
        return _tidy(math.prod(self.size()))

    def min_element(self) -> list[Any]:
        return [first for first, _, _ in self.ranges]

    def max_element(self) -> list[Any]:
        return [last for _, last, _ in self.ranges]

    def ndrange(self) -> list[Triple]:
        return list(self.ranges)

    def dims(self) -> int:
        return len(self.ranges)

    __len__ = dims

    @property
    def free_symbols(self) -> set[str]:
        sizes = (size for triple in self.ranges for size in triple)
        return {str(found) for size in sizes for found in getattr(size, "free_symbols", ())}

    def offset(self, other: Any, negative: bool) -> None:
        """Moves it by the first element of another subset, or by a list of distances."""
        distances = other.min_element() if isinstance(other, Range) else other
        for axis, distance in enumerate(distances):
            by = -pystr_to_symbolic(distance) if negative else pystr_to_symbolic(distance)
            first, last, step = self.ranges[axis]
            self.ranges[axis] = _tidy(first + by), _tidy(last + by), step

    def __iter__(self) -> Iterator[Triple]:
        return iter(self.ranges)

    def __getitem__(self, axis: Any) -> Any:
        return self.ranges[axis]

    def __setitem__(self, axis: int, triple: Iterable[object]) -> None:
        self.ranges[axis] = Range([triple])[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Range) and self.ranges == other.ranges

    def __hash__(self) -> int:
        return hash(tuple(self.ranges))

    def __repr__(self) -> str:
        def text(first: Any, last: Any, step: Any) -> str:
            if first == last:
                return str(first)
            end = _tidy(last + (-1 if isinstance(step, int) and step < 0 else 1))
            return f"{first}:{end}" + ("" if step == 1 else f":{step}")

        return ", ".join(text(*triple) for triple in self.ranges)


class Indices(Range):
    def __init__(self, indices: Iterable[object]) -> None:
        super().__init__((index, index, 1) for index in indices)


def _triple_of(part: ast.expr) -> Triple:
    if not isinstance(part, ast.Slice):
        index = pystr_to_symbolic(ast.unparse(part))
        return index, index, 1
    if part.upper is None:
        raise SyntaxError(f"the range '{ast.unparse(part)}' needs an end")
    first, end, step = (
        otherwise if bound is None else pystr_to_symbolic(ast.unparse(bound))
        for bound, otherwise in ((part.lower, 0), (part.upper, 0), (part.step, 1))
    )
    return first, _tidy(end + (1 if isinstance(step, int) and step < 0 else -1)), step


def as_range(subset: Any) -> Range | None:
    if subset is None or isinstance(subset, Range):
        return subset
    return Range(subset) if isinstance(subset, list | tuple) else Range.from_string(str(subset))


class Memlet:
    """What an edge moves. Without data, the edge only orders its ends."""

    def __init__(
        self,
        expr: str | None = None,
        data: Any = None,
        subset: Any = None,
        other_subset: Any = None,
        volume: Any = None,
        dynamic: bool = False,
        wcr: str | None = None,
        **hints: object,
    ) -> None:
        self.data: str | None = getattr(data, "data", data)
        self.subset, self.other_subset = as_range(subset), as_range(other_subset)
        self.dynamic = dynamic or volume == -1
        self.wcr = wcr
        self.is_data_src = True
        """Which end `subset` is of, where both are the same array."""
        self._volume = volume
        vars(self).update(hints)
        if expr is not None:
            self._parse(expr)

    def _parse(self, text: str) -> None:
        """ "A", "A[i]", "A[i] -> [j]", "A[i] -> j" or "[i] -> A[j]"."""
        named, _, other = (part.strip() for part in text.partition("->"))
        if named.startswith("["):
            named, other, self.is_data_src = other, named, False
        self.data, bracket, subset = named.partition("[")
        if bracket:
            self.subset = Range.from_string(subset.removesuffix("]"))
        if other:
            inner = other.partition("[")[2][:-1] if other.endswith("]") else other
            self.other_subset = Range.from_string(inner)

    @staticmethod
    def simple(
        data: Any,
        subset_str: Any,
        wcr_str: str | None = None,
        other_subset_str: Any = None,
        wcr_conflict: bool = True,
        num_accesses: Any = None,
        debuginfo: object = None,
        dynamic: bool = False,
    ) -> Memlet:
        return Memlet(None, data, subset_str, other_subset_str, num_accesses, dynamic, wcr_str)

    @staticmethod
    def from_array(dataname: Any, datadesc: Data, wcr: str | None = None) -> Memlet:
        return Memlet(data=dataname, subset=Range.from_array(datadesc), wcr=wcr)

    def is_empty(self) -> bool:
        return self.data is None

    def num_elements(self) -> Any:
        return self.subset.num_elements() if self.subset is not None else 0

    @property
    def volume(self) -> Any:
        return self.num_elements() if self._volume is None else self._volume

    @volume.setter
    def volume(self, value: Any) -> None:
        self._volume = value

    num_accesses = volume

    def __repr__(self) -> str:
        text = "" if self.is_empty() else f"{self.data}[{self.subset or ':'}]"
        return text + (f" -> [{self.other_subset}]" if self.other_subset else "")
