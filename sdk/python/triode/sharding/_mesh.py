"""The ranks of the job, meshes of them, and how an array lies on a mesh."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from triode._native import sharding as native

# The shape of a mesh, its names, and a spec with "" for None.
Layout = tuple[tuple[int, ...], tuple[str, ...], tuple[str, ...]]


def rank() -> int:
    """Of this process. One that mpirun or srun did not start is a job of its own."""
    return native.rank()


def size() -> int:
    return native.size()


def bytes_sent() -> int:
    """By this rank to others, so far. A reduction counts its operand once."""
    return native.bytes_sent()


@dataclass(frozen=True, init=False)
class Mesh:
    """The ranks of the job in row-major order, with a name for each axis."""

    shape: tuple[int, ...]
    axis_names: tuple[str, ...]

    def __init__(self, shape: Sequence[int], axis_names: Sequence[str]) -> None:
        names = (axis_names,) if isinstance(axis_names, str) else tuple(axis_names)
        sides = tuple(map(operator.index, shape))
        if not all(isinstance(name, str) and name for name in names):
            raise TypeError("the axes of a mesh are named by strings")
        if len(set(names)) != len(names) or len(names) != len(sides):
            raise ValueError(f"a mesh of shape {sides} needs {len(sides)} different names")
        if not sides or not all(0 < side < 2**31 for side in sides):
            raise ValueError(f"a mesh cannot have the shape {sides}")
        object.__setattr__(self, "shape", sides)
        object.__setattr__(self, "axis_names", names)


class PartitionSpec(tuple[str | None, ...]):
    """For each leading axis of an array, the mesh axis that cuts it, or None."""

    def __new__(cls, *names: str | None) -> Self:
        if not all(name is None or isinstance(name, str) for name in names):
            raise TypeError("each entry of a PartitionSpec is one name of a mesh axis, or None")
        return super().__new__(cls, names)

    def __getnewargs__(self) -> tuple[str | None, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"PartitionSpec({', '.join(map(repr, self))})"


@dataclass(frozen=True, eq=False)
class NamedSharding:
    mesh: Mesh
    spec: PartitionSpec

    def __post_init__(self) -> None:
        object.__setattr__(self, "spec", PartitionSpec(*self.spec))
        for name in filter(None, self.spec):
            if name not in self.mesh.axis_names:
                raise ValueError(f"the mesh has no axis {name!r}; it has {self.mesh.axis_names}")
            if self.spec.count(name) > 1:
                raise ValueError(f"the mesh axis {name!r} cannot cut two axes of one array")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NamedSharding) and layout_of(self) == layout_of(other)

    def __hash__(self) -> int:
        return hash(layout_of(self))

    def __repr__(self) -> str:
        return native.describe((*layout_of(self)[:2], tuple(name or "" for name in self.spec)))


def layout_of(sharding: NamedSharding) -> Layout:
    if not isinstance(sharding, NamedSharding):
        raise TypeError(f"expected a NamedSharding, not {type(sharding).__name__}")
    spec = [name or "" for name in sharding.spec]
    while spec and not spec[-1]:
        spec.pop()
    return sharding.mesh.shape, sharding.mesh.axis_names, tuple(spec)
