"""`@dace.program`: a jitted function whose parameters may have types."""

from __future__ import annotations

import copy
import functools
import inspect
import operator
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from triode._dace import hosted
from triode._dace.sdfg import SDFG, CompiledSDFG, Origin, deliver, take_places
from triode._dace.types import Array, Data, Scalar, as_data, evaluate, symbol
from triode._jit import jit

Arguments = tuple[tuple[object, ...], dict[str, object]]


class DaceProgram:
    _is_dace_program = True

    def __init__(
        self, function: Any, listed: Sequence[object], backend: str, scope: dict[str, object]
    ) -> None:
        self._own: tuple[object, ...] = ()
        if isinstance(function, types.MethodType):
            function, self._own = function.__func__, (function.__self__,)
        if not isinstance(function, types.FunctionType):
            raise TypeError(f"a program is made of a function written in Python, not {function!r}")
        names = list(inspect.signature(function, follow_wrapped=False).parameters)
        annotations = inspect.get_annotations(function, locals=scope, eval_str=True)
        annotations.update(zip(names, listed, strict=False))
        self._types = {name: as_data(annotations.get(name)) for name in names}
        self._function = _marked(function, self._types)
        self._backend = backend
        self._fast = jit(self._function, backend=backend, fallback=False)
        self.name = function.__name__
        functools.update_wrapper(self, function, updated=())

    @property
    def f(self) -> Callable[..., Any]:
        """The Python function."""
        return types.MethodType(self._function, *self._own) if self._own else self._function

    @property
    def argnames(self) -> list[str]:
        return list(self._types)[len(self._own) :]

    def __get__(self, instance: object, owner: type | None = None) -> DaceProgram:
        if instance is None:
            return self
        bound = copy.copy(self)
        bound._own = (instance,)
        return bound

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        if graph := hosted.graph_for(self.name):
            return self._adopt(SDFG.of(graph))(*args, **kwargs)
        places = take_places(kwargs)
        args, kwargs = self._converted(args, kwargs)
        return deliver(self._fast(*args, **kwargs), places)

    def to_sdfg(self, /, *args: object, simplify: bool | None = None, **kwargs: object) -> SDFG:
        """The graph for the declared types or, where there are none, for these arguments."""
        for option in ("save", "validate", "use_cache"):
            if option not in self._types:
                kwargs.pop(option, None)
        simplify = simplify is not False and kwargs.pop("strict", None) is not False
        is_typed = all(self._types[name] for name in self.argnames)
        if graph := hosted.graph_for(self.name):
            return self._adopt(SDFG.of(graph))
        sdfg = self._read(*(((), {}) if is_typed else (args, kwargs)))
        if simplify:
            sdfg.simplify()
        return sdfg

    def compile(self, /, *args: object, **kwargs: Any) -> CompiledSDFG:
        return self.to_sdfg(*args, **kwargs).compile()

    def _read(self, args: tuple[object, ...], kwargs: dict[str, object]) -> SDFG:
        args, kwargs = self._converted(args, kwargs)
        graph = self._fast._read(*args, **kwargs)
        sdfg = self._adopt(SDFG.of(graph.copy(self._backend), self._backend))
        sdfg._captured = graph.inputs(*args, **kwargs)
        for name in (*self._types, *kwargs):
            sdfg._captured.pop(name, None)
        return sdfg

    def _adopt(self, sdfg: SDFG) -> SDFG:
        sdfg._origin = Origin(self.argnames, self._read, self._set_symbols)
        return sdfg

    def _set_symbols(self) -> dict[str, object]:
        """Those that were given a value with `set`, and that no shape implies."""
        implied = {
            str(found)
            for data in self._types.values()
            for extent in (data.shape if data else ())
            for found in getattr(extent, "free_symbols", ())
        }
        return {
            found.name: found.get()
            for found in self._symbols
            if found.is_initialized() and found.name not in implied
        }

    @functools.cached_property
    def _symbols(self) -> list[symbol]:
        scope = self._function.__globals__
        named = (scope.get(name) for name in self._function.__code__.co_names)
        return [value for value in named if isinstance(value, symbol)]

    def _converted(self, args: tuple[object, ...], kwargs: dict[str, object]) -> Arguments:
        args = self._own + args
        kinds = self._types
        typed = [_convert(value, data) for value, data in zip(args, kinds.values(), strict=False)]
        named = {
            name: _convert(value, kinds[name]) if name in kinds else _as_symbol(value)
            for name, value in kwargs.items()
        }
        if self._symbols:
            named = self._set_symbols() | named
        return (*typed, *args[len(typed) :]), named


def _convert(value: Any, data: Data | None) -> object:
    if isinstance(data, Array) and isinstance(value, list | tuple):
        return np.array(value, data.dtype.type)
    if not isinstance(data, Scalar) or value is None or np.ndim(value := evaluate(value)) > 0:
        return value
    # A Python int is a symbol to the compiler, which makes for better code.
    return int(value) if data.dtype.type is np.int64 else data.dtype.type(value)


def _as_symbol(value: Any) -> object:
    value = evaluate(value)
    is_whole = np.ndim(value) == 0 and np.asarray(value).dtype.kind in "iu"
    return operator.index(value) if is_whole else value


def _marked(function: types.FunctionType, kinds: dict[str, Data | None]) -> types.FunctionType:
    """A copy, so that the user's function stays as it was."""
    marked = types.FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    marked.__kwdefaults__ = function.__kwdefaults__
    vars(marked)["_dace_types"] = kinds
    return marked


def program(*args: Any, device: object = None, **options: object) -> Any:
    """Makes a program of a function. Types may be listed here in place of annotations.

    `device=DeviceType.GPU` chooses the CUDA backend. Every program is optimised, so DaCe's other
    options have no effect.
    """
    scope = dict(sys._getframe(1).f_locals)
    backend = "cuda" if getattr(device, "name", None) == "GPU" else "cpu"
    if args and isinstance(args[0], DaceProgram):
        return args[0]
    if args and inspect.isroutine(args[0]):
        return DaceProgram(args[0], args[1:], backend, scope)
    return lambda function: DaceProgram(function, args, backend, scope)


method = program
