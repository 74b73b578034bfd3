"""`dace.SDFG`: a graph that can be built, inspected, transformed, saved and called.

It has two forms, and makes either from the other when that is needed: Triode's graph, which is
transformed and run, and the model of states and nodes that DaCe's API shows.
"""

from __future__ import annotations

import contextlib
import copy
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from triode import _native
from triode._dace import document, hosted, loading, nodes, timing
from triode._dace.model import Model
from triode._dace.transformations import steps
from triode._dace.types import evaluate
from triode._errors import CompileError
from triode._program import Program

# A transformation that always matches its own result would never end.
_MOST_REPEATS = 10_000


class Origin(NamedTuple):
    """The program that a graph came from."""

    arguments: list[str]
    read: Callable[[tuple[object, ...], dict[str, object]], SDFG] | None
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


class SDFG(Model):
    def __init__(self, name: str, constants: dict[str, Any] | None = None, **_: object) -> None:
        super().__init__(name)
        self.constants = {key: value[-1] for key, value in (constants or {}).items()}
        self._backend = "cpu"
        self._origin: Origin | None = None
        self._arg_names: list[str] | None = None
        self._captured: dict[str, object] = {}
        self._taken: list[str] = []
        self._held: _native.Graph | None = None
        self._held_for: document.Json | None = None
        """The model as it was when the two forms last agreed."""
        self._superseded: list[tuple[Model, document.Json]] = []
        self._optimised: _native.Graph | None = None
        self._is_timed = False
        self._reports: list[timing.InstrumentationReport] = []

    @staticmethod
    def of(graph: _native.Graph, backend: str = "cpu") -> SDFG:
        sdfg = SDFG("unnamed")
        sdfg._drop_model()
        sdfg.label, sdfg._held, sdfg._backend = graph.signature()[0], graph, backend
        return sdfg

    @property
    def _has_model(self) -> bool:
        return "_nodes" in vars(self)

    def _drop_model(self) -> None:
        """A step has changed the graph. Its old nodes are watched, so that no edit is lost."""
        if not self._has_model:
            return
        self._is_timed = self._has_timer()
        old = Model("superseded")
        vars(old).update({part: vars(self).pop(part) for part in self.PARTS})
        if self._held_for is not None:
            self._superseded.append((old, document.Writer(old).document()))

    def __getattr__(self, name: str) -> Any:
        if name not in self.PARTS or "_held" not in vars(self):
            return self.__getattribute__(name)
        written, empty = self.to_json(), vars(Model("empty"))
        vars(self).update({part: empty[part] for part in self.PARTS})
        loading.Loader(written, SDFG).fill(self, written)
        self._held_for = document.Writer(self).document()
        return getattr(self, name)

    @property
    def _graph(self) -> _native.Graph:
        """Triode's graph, read anew if the model has been edited."""
        if any(document.Writer(old).document() != then for old, then in self._superseded):
            raise CompileError(
                f"a node of '{self.name}' was edited after a transformation had replaced it; "
                "find the node again in the transformed graph"
            )
        now = document.Writer(self).document() if self._has_model else self._held_for
        if self._held is None or now != self._held_for:
            self._held, self._held_for, self._optimised = self._read(now), now, None
            # The program that it came from no longer stands for it.
            self._origin = self._origin and self._origin._replace(read=None)
            for node, _ in self.all_nodes_recursive():
                node.place = None
        return self._held

    def _read(self, written: document.Json | None) -> _native.Graph:
        from triode.ir import _graph

        with _scratch_file() as path:
            path.write_text(json.dumps(written))
            try:
                graph = _native.load(os.fsencode(path), "", {})
            except CompileError as error:
                raise CompileError(str(error).replace(str(path), self.name)) from None
        checked: _native.Graph = _graph._hold(_graph._made_safe(_graph._graph_of(graph)), "cpu")
        return checked

    @staticmethod
    def from_file(path: str | os.PathLike[str]) -> SDFG:
        return SDFG.of(_native.load(os.fsencode(path), "", {}))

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
        code = self._final(self._graph).source(self._backend)
        return [CodeObject(self.name, code, code)]

    @property
    def free_symbols(self) -> set[str]:
        return {name for name, dtype, _ in self._graph.signature()[1] if not dtype}

    @property
    def arg_names(self) -> list[str]:
        """Those that a call may give by position."""
        if self._arg_names is not None:
            return self._arg_names
        if self._origin:
            return self._origin.arguments
        names = [name for name, dtype, _ in self._graph.signature()[1] if dtype]
        return [name for name in self.arrays if name in names] if self._has_model else names

    @arg_names.setter
    def arg_names(self, names: list[str]) -> None:
        self._arg_names = names

    def validate(self) -> None:
        """Raises CompileError, which DaCe's InvalidSDFGError stands for, if it cannot be read."""
        self._graph.signature()

    def is_valid(self) -> bool:
        with contextlib.suppress(CompileError):
            self.validate()
            return True
        return False

    def _advance(self, taken: list[str]) -> int:
        self._taken += taken
        self._optimised = None
        if taken:
            self._drop_model()
        return len(taken)

    def _place_of(self, node: nodes.Node) -> str:
        """Of the operation that a node stands for."""
        graph = Program(self._graph).graph
        if not any(node is one for one, _ in self.all_nodes_recursive()):
            raise ValueError(f"{node} is not in this graph as it now stands")
        if node.place:
            return node.place
        indices = getattr(getattr(node, "scope", None), "params", [None])
        line = "{}:{}:".format(*node.origin) if node.origin else ""
        found = [
            at.place
            for at in graph.walk()
            if [str(dim.index) for dim in getattr(at.op, "dims", ())][:1] == indices[:1]
            and at.op.location.startswith(line)
        ]
        if len(found) != 1:
            raise ValueError(f"{node} stands for {len(found)} of Triode's operations, not for one")
        return found[0]

    def _apply_at(self, name: str, parameters: dict[str, object], where: list[nodes.Node]) -> None:
        """At the first of the nodes, and with those of the others that the pattern has."""
        first, *others = map(self._place_of, where)
        program = Program(self._graph)
        found = program.matches(name, first, **parameters)
        labels = {place.rpartition("/")[2] for place in others}
        found = [m for m in found if m.at.rpartition(" ")[2] in labels] or found
        if not found or found[0].refusal:
            why = found[0].refusal if found else "its pattern does not fit"
            raise ValueError(f"{name} cannot be applied to {where[0]}: {why}")
        self._advance([program.apply(found[0])])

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
        """A graph whose nodes are in the caller's hands stays as it is until it is compiled."""
        graph = self._graph
        if not self._has_model:
            self._advance(graph.optimize((), "simplify", False))

    apply_strict_transformations = simplify

    def expand_library_nodes(self, recursive: bool = True) -> None:
        """Each is expanded for the backend that runs it."""

    def apply_gpu_transformations(self, **_: object) -> None:
        self._backend = "cuda"
        self._advance([])

    def specialize(self, symbols: dict[Any, object]) -> None:
        self._captured = self._captured | {str(name): value for name, value in symbols.items()}

    def _snapshot(self) -> SDFG:
        """A copy without the model."""
        other = SDFG.of(self._graph.copy(self._backend), self._backend)
        other.label, other.arg_names = self.label, list(self.arg_names)
        other._origin, other._captured, other._taken = self._origin, self._captured, [*self._taken]
        other._is_timed, other._reports = self._has_timer(), self._reports
        return other

    def __deepcopy__(self, memo: dict[int, Any]) -> SDFG:
        other = memo[id(self)] = SDFG.__new__(SDFG)
        shared: dict[str, object] = {
            "_origin": self._origin,
            "_captured": self._captured,
            "_optimised": None,
        }
        shared |= {"_held": self._held and self._held.copy(self._backend), "_superseded": []}
        vars(other).update(shared)
        vars(other).update(
            copy.deepcopy({k: v for k, v in vars(self).items() if k not in shared}, memo)
        )
        return other

    def compile(self, *_: object, **__: object) -> CompiledSDFG:
        """The graph as it is now. Later steps do not change the result."""
        return CompiledSDFG(self if hosted.owns(self._graph) else self._snapshot())

    def _has_timer(self) -> bool:
        inside = (node for node, _ in self.all_nodes_recursive()) if self._has_model else ()
        return self._is_timed or timing.has_timer(iter((self, *inside)))

    def get_latest_report(self) -> timing.InstrumentationReport | None:
        return self._reports[-1] if self._reports else None

    def _final(self, current: _native.Graph) -> _native.Graph:
        if self._optimised is None:
            graph = current.copy(self._backend)
            graph.optimize((), "auto", False)
            self._optimised = graph
        return self._optimised

    def _inputs(
        self, current: _native.Graph, args: tuple[object, ...], kwargs: dict[str, Any]
    ) -> dict[str, object]:
        positional = self.arg_names if args else []
        if len(args) > len(positional):
            raise TypeError(f"'{self.name}' takes {len(positional)} positional arguments")
        given = self._captured | (self._origin.set_symbols() if self._origin else {})
        given |= dict(zip(positional, args, strict=False)) | kwargs
        known = {name for name, _, _ in current.signature()[1]}
        # A symbol that the graph no longer needs may still be given.
        return {
            name: evaluate(value)
            for name, value in given.items()
            if name in known or (isinstance(value, np.ndarray) and value.ndim > 0)
        }

    def __call__(self, /, *args: object, **kwargs: Any) -> Any:
        places = take_places(kwargs)
        return deliver(self._run(args, kwargs), places)

    def _run_timed(self, graph: _native.Graph, inputs: dict[str, object]) -> Any:
        if not self._has_timer():
            return graph.run(**inputs)
        graph.build()
        start = time.perf_counter()
        results = graph.run(**inputs)
        self._reports[:] = [
            timing.InstrumentationReport(self.name, 1e3 * (time.perf_counter() - start))
        ]
        return results

    def _run(self, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        # Each use of `_graph` writes out the whole model, to see whether it has been edited.
        current = self._graph
        inputs = self._inputs(current, args, kwargs)
        if hosted.owns(current):
            return hosted.run(current, inputs)
        graph = self._final(current)
        try:
            return self._run_timed(graph, inputs)
        except CompileError:
            if self._origin is None or self._origin.read is None:
                raise
        # It was read for sizes that are not small and arrays that do not overlap. Nothing has run.
        special = self._origin.read(args, kwargs)
        special._backend = self._backend
        for step in self._taken:
            with contextlib.suppress(CompileError):
                Program(special._graph).apply(step)
        current = special._graph
        return special._final(current).run(**special._inputs(current, args, kwargs))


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
