"""`dace.SDFG`: a program that can be transformed, saved and called, but not edited by hand."""

from __future__ import annotations

import contextlib
import copy
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from triode import _native
from triode._dace import hosted
from triode._dace.transformations import steps
from triode._dace.types import Array, Data, Scalar, evaluate, typeclass
from triode._errors import CompileError
from triode._program import Program

# A transformation that always matches its own result would never end.
_MOST_REPEATS = 10_000


class Origin(NamedTuple):
    """The program that a graph came from."""

    arguments: list[str]
    read: Callable[[tuple[object, ...], dict[str, object]], SDFG]
    set_symbols: Callable[[], dict[str, object]]


class CodeObject(NamedTuple):
    name: str
    code: str
    clean_code: str


@contextlib.contextmanager
def _scratch_file(suffix: str = ".sdfg") -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, f"graph{suffix}")


def take_places(kwargs: dict[str, Any]) -> dict[str, Any]:
    """Removes the arrays that a caller gives for the results."""
    return {name: kwargs.pop(name) for name in list(kwargs) if name.startswith("__return")}


def deliver(results: Any, places: dict[str, Any]) -> Any:
    for name, place in places.items():
        place[...] = results if name == "__return" else results[int(name.rpartition("_")[2])]
    return places.get("__return", results)


class SDFG:
    def __init__(self, graph: _native.Graph, backend: str = "cpu", *_: object) -> None:
        if not isinstance(graph, _native.Graph):
            raise CompileError(
                "'dace.SDFG' cannot build a graph by hand here; write a @dace.program, or save the "
                "graph from DaCe and read it with SDFG.from_file"
            )
        self._graph = graph
        self._backend = backend
        self._origin: Origin | None = None
        self._captured: dict[str, object] = {}
        self._taken: list[str] = []
        self._optimised: _native.Graph | None = None
        self.name, self._parameters = graph.signature()

    @staticmethod
    def from_file(path: str | os.PathLike[str]) -> SDFG:
        return SDFG(_native.load(os.fsencode(path), "", {}))

    @staticmethod
    def from_json(document: object) -> SDFG:
        with _scratch_file() as path:
            path.write_text(json.dumps(document))
            return SDFG.from_file(path)

    def save(self, path: str | os.PathLike[str], compress: bool = False, **_: object) -> None:
        """By its extension, so `.tir` works too. Any that Triode does not know means `.sdfg`."""
        suffix = Path(path).suffix.lower()
        if suffix in (".tir", ".sdfgz"):
            return self._graph.save(os.fsencode(path))
        old = Path(path).read_bytes() if suffix != ".sdfg" and Path(path).is_file() else b""
        if old and not old.lstrip().startswith((b"{", b"\x1f\x8b")):
            raise CompileError(f"'{path}' is not a graph, and would be lost; name another file")
        with _scratch_file(".sdfgz" if compress else ".sdfg") as scratch:
            self._graph.save(os.fsencode(scratch))
            Path(path).write_bytes(scratch.read_bytes())

    def to_json(self) -> Any:
        with _scratch_file() as path:
            self.save(path)
            return json.loads(path.read_bytes())

    def _repr_svg_(self) -> str | None:
        return Program(self._graph)._repr_svg_()

    def generate_code(self) -> list[CodeObject]:
        code = self._final().source(self._backend)
        return [CodeObject(self.name, code, code)]

    @property
    def arrays(self) -> dict[str, Data]:
        """The arguments. Extents are given as text."""
        return {
            name: Array(dtype, shape) if shape else Scalar(dtype)
            for name, dtype, shape in self._parameters
            if dtype
        }

    @property
    def symbols(self) -> dict[str, typeclass]:
        return {name: typeclass(np.int64) for name, dtype, _ in self._parameters if not dtype}

    @property
    def free_symbols(self) -> set[str]:
        return set(self.symbols)

    @property
    def arg_names(self) -> list[str]:
        return self._origin.arguments if self._origin else list(self.arrays)

    def validate(self) -> None:
        """Every step is verified as it is taken."""

    def is_valid(self) -> bool:
        return True

    def _advance(self, taken: list[str]) -> int:
        self._taken += taken
        self._optimised = None
        return len(taken)

    def _apply_first(self, name: str, parameters: dict[str, object]) -> int:
        program = Program(self._graph)
        legal = [match for match in program.matches(name, None, **parameters) if not match.refusal]
        return self._advance([program.apply(match) for match in legal[:1]])

    def apply_transformations(self, xforms: Any, options: Any = None, **_: object) -> int:
        """Applies each at its first legal match, if it has one, and returns how many had."""
        return sum(self._apply_first(*step) for step in steps(xforms, options))

    def apply_transformations_repeated(self, xforms: Any, options: Any = None, **_: object) -> int:
        total = 0
        while count := self.apply_transformations(xforms, options):
            total += count
            if total > _MOST_REPEATS:
                raise CompileError(f"the transformations still match after {total} steps")
        return total

    def apply_transformations_once_everywhere(
        self, xforms: Any, options: Any = None, **_: object
    ) -> int:
        total = 0
        for name, parameters in steps(xforms, options):
            program = Program(self._graph)
            # The last first, so that the places of the others stay as they are.
            for match in reversed(program.matches(name, None, **parameters)):
                with contextlib.suppress(CompileError):
                    total += self._advance([program.apply(match)])
        return total

    def simplify(self, **_: object) -> None:
        self._advance(self._graph.optimize((), "simplify", False))

    apply_strict_transformations = simplify

    def expand_library_nodes(self, recursive: bool = True) -> None:
        """Each is expanded for the backend that runs it."""

    def apply_gpu_transformations(self, **_: object) -> None:
        self._backend = "cuda"
        self._advance([])

    def specialize(self, symbols: dict[Any, object]) -> None:
        self._captured = self._captured | {str(name): value for name, value in symbols.items()}

    def __deepcopy__(self, memo: object) -> SDFG:
        other = copy.copy(self)
        other._graph = self._graph.copy(self._backend)
        other._taken = list(self._taken)
        return other

    def compile(self, *_: object, **__: object) -> CompiledSDFG:
        """The graph as it is now. Later steps do not change the result."""
        return CompiledSDFG(self if hosted.owns(self._graph) else copy.deepcopy(self))

    def _final(self) -> _native.Graph:
        if self._optimised is None:
            graph = self._graph.copy(self._backend)
            graph.optimize((), "auto", False)
            self._optimised = graph
        return self._optimised

    def _inputs(self, args: tuple[object, ...], kwargs: dict[str, Any]) -> dict[str, object]:
        if len(args) > len(self.arg_names):
            raise TypeError(f"'{self.name}' takes {len(self.arg_names)} positional arguments")
        given = self._captured | (self._origin.set_symbols() if self._origin else {})
        given |= dict(zip(self.arg_names, args, strict=False)) | kwargs
        known = {name for name, _, _ in self._parameters}
        # A symbol that the graph no longer needs may still be given.
        return {
            name: evaluate(value)
            for name, value in given.items()
            if name in known or (isinstance(value, np.ndarray) and value.ndim > 0)
        }

    def __call__(self, /, *args: object, **kwargs: Any) -> Any:
        places = take_places(kwargs)
        return deliver(self._run(args, kwargs), places)

    def _run(self, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        inputs = self._inputs(args, kwargs)
        if hosted.owns(self._graph):
            return hosted.run(self._graph, inputs)
        graph = self._final()
        try:
            return graph.run(**inputs)
        except CompileError:
            if self._origin is None:
                raise
        # It was read for sizes that are not small and arrays that do not overlap. Nothing has run.
        special = self._origin.read(args, kwargs)
        special._backend = self._backend
        for step in self._taken:
            with contextlib.suppress(CompileError):
                Program(special._graph).apply(step)
        return special._final().run(**special._inputs(args, kwargs))


class CompiledSDFG:
    def __init__(self, sdfg: SDFG) -> None:
        self.sdfg = sdfg

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self.sdfg(*args, **kwargs)


def auto_optimize(sdfg: SDFG, device: object = None, **_: object) -> SDFG:
    """Compiling does this anyway, so all that is left is to choose the device."""
    if getattr(device, "name", None) == "GPU":
        sdfg.apply_gpu_transformations()
    return sdfg
