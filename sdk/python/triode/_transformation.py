"""`@triode.transformation`: a class with a pattern, parameters, a check and a rewrite."""

from __future__ import annotations

import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar, overload

from triode._dace import importer
from triode._program import parameter_texts

T = TypeVar("T", bound=type)

_TYPE_NAMES: dict[object, str] = {
    bool: "bool",
    int: "int",
    str: "string",
    list[int]: "int list",
    list[str]: "string list",
}


class Parameter(NamedTuple):
    name: str
    type: str
    help: str
    default: object


class Definition:
    """What the native transformation asks of a class."""

    def __init__(self, cls: Any, phase: str) -> None:
        from triode import _digest, ir

        self._class = cls
        self._digest_of = _digest.digest_of
        self.name: str = cls.__name__
        self.phase = phase
        self.help = inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]
        self.plugin = f"{cls.__module__.removesuffix('@plugin')}.py"
        self.path = getattr(sys.modules.get(cls.__module__), "__file__", None) or "<no file>"
        self.pattern: Any = getattr(cls, "pattern", None)
        if not self.name.isidentifier():
            raise TypeError(f"{self.name!r} cannot be the name of a step")
        if not isinstance(self.pattern, ir.Pattern):
            raise TypeError(f"{self.name} needs a `pattern`, such as ir.match.map('nest')")
        for method in ("check", "apply"):
            if not callable(getattr(cls, method, None)):
                raise TypeError(f"{self.name} needs a method `{method}`")
        self.parameters = list(self._parameters())
        for name in self.pattern.names:
            if hasattr(cls, name):
                raise TypeError(f"{self.name}.{name} would be hidden by the pattern's '{name}'")

    def _parameters(self) -> typing.Iterator[Parameter]:
        """An annotated attribute is one, unless it is a ClassVar or the pattern fills it."""
        for name, hint in typing.get_type_hints(self._class, include_extras=True).items():
            origin = typing.get_origin(hint)
            if origin is typing.ClassVar or name in ("pattern", *self.pattern.names):
                continue
            kind, text, *_ = typing.get_args(hint) if origin is typing.Annotated else (hint, "")
            if kind not in _TYPE_NAMES or not hasattr(self._class, name):
                raise TypeError(
                    f"the parameter '{name}' of {self.name} needs a default, and one of the types "
                    "bool, int, str, list[int] and list[str]"
                )
            yield Parameter(name, _TYPE_NAMES[kind], str(text), getattr(self._class, name))

    def instance(self, captures: dict[str, object], values: dict[str, object]) -> object:
        made = self._class()
        vars(made).update(values, **captures)
        return made

    def advice(self, instance: Any) -> dict[str, str] | None:
        """The parameters with which it pays, or None if it does not."""
        answer = instance.advise() if hasattr(instance, "advise") else True
        if isinstance(answer, Mapping):
            return parameter_texts(dict(answer))
        return {} if answer else None

    def digest(self) -> str:
        return self._digest_of((self._class, self.phase, self.pattern._history))


class _Decorator:
    """Registers a class as the transformation of its name, in place of an earlier definition.

    The class has a `pattern`, a method `check()` that gives a Verdict, and `apply(rewriter)`. Its
    annotated attributes are its parameters. Each match gets an instance, with the parameters and
    the pattern's captures as attributes. An optional `advise()` says whether the step pays.

    Args:
        phase: When `auto` tries it, such as "simplify", "fuse" or "schedule". By default it never
            does.
    """

    @overload
    def __call__(self, cls: T, /) -> T: ...

    @overload
    def __call__(self, /, *, phase: str = ...) -> Callable[[T], T]: ...

    def __call__(self, cls: type | None = None, /, *, phase: str = "manual") -> Any:
        def register(given: T) -> T:
            from triode.ir import _graph

            if not isinstance(given, type):
                raise TypeError(f"a transformation is a class, not {given!r}")
            _graph._host(Definition(given, phase))
            return given

        return register if cls is None else register(cls)

    def __getattr__(self, name: str) -> Any:
        """After `import triode as dace`, this is also DaCe's package of the same name."""
        return importer.member("dace.transformation", name)


transformation = _Decorator()
