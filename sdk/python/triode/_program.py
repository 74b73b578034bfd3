"""Programs: graphs that can be inspected, rewritten step by step, saved and run."""

from __future__ import annotations

import inspect
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from triode import _native


class Match(NamedTuple):
    """A place where a transformation's pattern fits. Its str() is a step of a recipe."""

    name: str
    at: str
    location: str
    refusal: str | None
    """Why the transformation is illegal here with its default parameters, if it is."""

    def __str__(self) -> str:
        return f"{self.name} at {self.at}"


class Program:
    """A dataflow graph, from `triode.load` or from a jitted function's `program`."""

    def __init__(self, graph: _native.Graph, signature: inspect.Signature | None = None) -> None:
        self._graph = graph
        self._signature = signature

    def matches(self) -> list[Match]:
        """Every match of every transformation, legal or not."""
        return [
            Match(name, place if ordinal == 1 else f"{place} match {ordinal}", location, refusal)
            for name, place, ordinal, location, refusal in self._graph.matches()
        ]

    def apply(self, name: str | Match, /, at: str | None = None, **parameters: object) -> str:
        """Applies a transformation, a match or a step of a recipe, and returns the step taken.

        Without a place, it goes to the first match that is legal. If it is refused, CompileError
        gives the reason and the program stays as it was.
        """
        texts = {key: str(np.asarray(value).tolist()) for key, value in parameters.items()}
        return self._graph.apply(str(name), at, texts)

    def optimize(self) -> list[str]:
        """Applies the `auto` strategy and returns its steps, which make a recipe."""
        return self._graph.optimize()

    def source(self, backend: str = "cpu") -> str:
        """The code that a backend generates for the program as it stands."""
        return self._graph.source(backend)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the program as it stands, in the format that the extension names."""
        self._graph.save(os.fsencode(path))

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        """Runs the program as it stands. One that came from a file takes arguments by name."""
        if self._signature is not None:
            args, kwargs = _normalise(self._signature, args, kwargs)
        return self._graph.run(*args, **kwargs)

    def __str__(self) -> str:
        return str(self._graph)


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
    return Program(fast._read(*args, **kwargs), signature)


def _normalise(
    signature: inspect.Signature, args: tuple[object, ...], kwargs: dict[str, object]
) -> tuple[tuple[object, ...], dict[str, object]]:
    """Gives `f(a, b)` and `f(b=b, a=a)` one form, so that a program serves both."""
    bound = signature.bind(*args, **kwargs)
    return bound.args, bound.kwargs
