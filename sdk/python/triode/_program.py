"""Programs: graphs that can be inspected, rewritten step by step, saved and run."""

from __future__ import annotations

import contextlib
import inspect
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from triode import _native
from triode._errors import CompileError

if TYPE_CHECKING:
    from triode import ir


class Match(NamedTuple):
    """A place where a transformation's pattern fits. Its str() is a step of a recipe."""

    name: str
    at: str
    location: str
    refusal: str | None
    """Why the transformation is illegal here with the parameters asked for, if it is."""
    details: str | None
    """The refusal with its notes and source lines, which show the accesses that conflict."""
    departure: str | None
    """How a legal step would depart from NumPy's answer in this strict program, if it would."""

    def __str__(self) -> str:
        return f"{self.name} at {self.at}"


Recipe = str | os.PathLike[str] | Iterable[str | Match]


def native_recipe(recipe: Recipe) -> bytes | tuple[str, ...]:
    """The path of a recipe file, or its steps."""
    if isinstance(recipe, str | bytes | os.PathLike):
        return os.fsencode(recipe)
    return tuple(map(str, recipe))


class Program:
    """A graph that can be rewritten and run.

    It comes from `triode.load`, from a jitted function's `program`, or from a `triode.ir.Graph`.
    """

    def __init__(self, graph: ir.Graph | _native.Graph, *, backend: str = "cpu") -> None:
        if not isinstance(graph, _native.Graph):
            from triode.ir import _graph

            graph = _graph._hold(graph, backend)
        self._graph = cast(_native.Graph, graph)
        self._signature: inspect.Signature | None = None

    @property
    def graph(self) -> ir.Graph:
        """The program as it stands. Later steps do not change this value."""
        from triode.ir import _graph

        return _graph._graph_of(self._graph)

    @contextlib.contextmanager
    def edit(self) -> Iterator[ir.Rewriter]:
        """Gives a rewriter for the cursors of `graph`. Its edits take effect as the block ends.

        If the block raises, or if its edits leave an invalid graph, the program stays as it was.
        """
        from triode.ir import _graph

        rewriter = _graph._start_edit(self._graph)
        yield rewriter
        _graph._finish_edit(self._graph, rewriter)

    def matches(
        self, name: str | None = None, /, at: str | None = None, **parameters: object
    ) -> list[Match]:
        """Every match, legal or not, of one transformation or expansion, or of them all."""
        if name is not None:
            return [
                Match(*found)
                for found in self._graph.matches(name, at, parameter_texts(parameters))
            ]
        if at is not None or parameters:
            raise TypeError("a place or a parameter needs the name of a transformation")
        return [Match(*found) for found in self._graph.matches()]

    def apply(
        self,
        name: str | Match,
        /,
        at: str | None = None,
        *,
        verify: bool = False,
        **parameters: object,
    ) -> str:
        """Applies a transformation, an expansion, a match or a step, and returns the step taken.

        Without a place, it goes to the first match that is legal. If it is refused, or if `verify`
        finds that it changes the result, CompileError says why and the program stays as it was.
        """
        return self._graph.apply((str(name), at, parameter_texts(parameters)), verify)

    def replay(self, recipe: Recipe, *, verify: bool = False) -> list[str]:
        """Applies a recipe file or a list of steps, wholly or not at all, and returns the steps."""
        return self._graph.optimize(native_recipe(recipe), "", verify)

    def optimize(self, *, verify: bool = False) -> list[str]:
        """Applies the `auto` strategy and returns its steps, which make a recipe."""
        return self._graph.optimize((), "auto", verify)

    @property
    def recipe(self) -> list[str]:
        """Every step taken so far."""
        return self._graph.recipe()

    def explain(self, *, everything: bool = False) -> str:
        """What was applied and refused, by source line, and the operations and bytes moved.

        Before any step has been taken, it tells what `optimize` would do.

        Args:
            everything: Whether to list clean-ups and minor refusals too, and each step's place.
        """
        return self._graph.explain(bool(everything))

    def source(self, backend: str = "cpu") -> str:
        """The code that a backend generates for the program as it stands."""
        return self._graph.source(backend)

    def save(self, path: str | os.PathLike[str], *, march: str = "") -> None:
        """Writes the program as it stands, in the format that the extension names.

        Args:
            march: For a `.so`, the least processor, such as "native". By default it runs on any.
        """
        self._graph.save(os.fsencode(path), march)

    def save_recipe(self, path: str | os.PathLike[str]) -> None:
        """Writes the steps taken so far, for `replay`, `jit` or the driver's `--recipe`."""
        self._graph.save_recipe(os.fsencode(path))

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        """Runs the program as it stands. One that came from a file takes arguments by name."""
        if self._signature is not None:
            args, kwargs = _normalise(self._signature, args, kwargs)
        return self._graph.run(*args, **kwargs)

    def __str__(self) -> str:
        return str(self._graph)

    def _repr_svg_(self) -> str | None:
        """Jupyter shows the graph, or without Graphviz its text."""
        with tempfile.TemporaryDirectory() as folder, contextlib.suppress(CompileError):
            self.save(path := Path(folder, "graph.svg"))
            return path.read_text()
        return None

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def load(
    path: str | os.PathLike[str],
    entry: str | None = None,
    inputs: Mapping[str, object] | None = None,
) -> Program:
    """Reads a program from a file.

    Args:
        entry: The function to read, where the file leaves a choice.
        inputs: Arguments by name, which give an unannotated function its types.
    """
    return Program(_native.load(os.fsencode(path), entry or "", dict(inputs or {})))


def program_of(
    fast: _native.Function[..., Any], args: tuple[object, ...], kwargs: dict[str, object]
) -> Program:
    signature = inspect.signature(fast.__wrapped__, follow_wrapped=False)
    args, kwargs = _normalise(signature, args, kwargs)
    program = Program(fast._read(*args, **kwargs))
    program._signature = signature
    return program


def parameter_texts(parameters: dict[str, object]) -> dict[str, str]:
    return {key: str(np.asarray(value).tolist()) for key, value in parameters.items()}


def _normalise(
    signature: inspect.Signature, args: tuple[object, ...], kwargs: dict[str, object]
) -> tuple[tuple[object, ...], dict[str, object]]:
    """Gives `f(a, b)` and `f(b=b, a=a)` one form, so that a program serves both."""
    bound = signature.bind(*args, **kwargs)
    return bound.args, bound.kwargs
