"""Derivatives, as CPython calls them.

Within compiled code the plugin `gradients` stands in for these functions. So each of them compiles
a small function that calls itself.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

import triode
from triode import _source
from triode._copies import copy_of_array
from triode._jit import jit
from triode._native import Function, Graph

T = TypeVar("T")
Argnums = int | Sequence[int]


def grad(
    fun: Callable[..., Any],
    argnums: Argnums = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    **options: Any,
) -> Function[..., Any]:
    """Makes a function that gives the gradient of `fun`, which returns one real number.

    Args:
        argnums: The position of the argument to differentiate by, or a tuple of positions.
        has_aux: Whether `fun` returns a pair, whose second item is passed on after the gradient.
        holomorphic: Whether `fun` returns a complex number, and is holomorphic.
        options: Those of `jit`. The whole function must compile.
    """
    return _transformed("grad", fun, (_plain(argnums), bool(has_aux), bool(holomorphic)), options)


def value_and_grad(
    fun: Callable[..., Any],
    argnums: Argnums = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    **options: Any,
) -> Function[..., Any]:
    """As `grad`, but the function gives the pair of the value and the gradient."""
    settings = (_plain(argnums), bool(has_aux), bool(holomorphic))
    return _transformed("value_and_grad", fun, settings, options)


def jvp(
    fun: Callable[..., Any],
    primals: Sequence[Any],
    tangents: Sequence[Any],
    has_aux: bool = False,
    **options: Any,
) -> Any:
    """Calls `fun(*primals)`, and returns the result and its derivative along `tangents`."""
    return _helper(_push_forward, fun, options)(fun, primals, tangents, int(has_aux))


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False, **options: Any) -> Any:
    """Calls `fun(*primals)`, and returns the result and its pullback.

    The pullback takes a cotangent of the result's structure, and returns a tuple with one for each
    of the primals. It keeps a copy of all that the function reads, and runs the function on that.
    """
    backend = options.get("backend", "cpu")
    packed = np.zeros(0, complex)
    arguments = (fun, primals, int(has_aux), packed)
    graph = _helper(_pull_back, fun, options).program(*arguments)._graph
    inputs = graph.inputs(*arguments)
    cotangent_name = next((name for name, given in inputs.items() if given is packed), None)
    kept = _copies(inputs)
    result = _helper(_call, fun, options)(fun, primals)
    value = result[0] if has_aux else result
    like_value, like_primals = _outline(value), _outline(primals)

    def pullback(cotangent: Any) -> Any:
        given = _copies(kept)
        if cotangent_name is not None:
            given[cotangent_name] = np.concatenate([packed, *_flat(like_value, cotangent)])
        program = _optimised(_Text(graph), backend, options.get("optimize", True))
        leaves = iter(program.run(**given))
        return _mapped(lambda _: next(leaves), like_primals)

    return (value, pullback, result[1]) if has_aux else (value, pullback)


def stop_gradient(x: T) -> T:
    """Its argument, through which no derivative passes."""
    return x


class custom_vjp(Generic[T]):  # noqa: N801
    """A function with a rule of its own for reverse mode, which `defvjp` gives."""

    def __init__(self, fun: Callable[..., T], nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun, updated=())
        del vars(self)["__wrapped__"]
        self.fun = fun
        self.nondiff_argnums = tuple(nondiff_argnums)
        self.fwd: Callable[..., tuple[T, Any]] | None = None
        self.bwd: Callable[..., Any] | None = None

    def defvjp(self, fwd: Callable[..., tuple[T, Any]], bwd: Callable[..., Any]) -> None:
        """`fwd(*args)` returns the result and residuals for `bwd(residuals, cotangent)`.

        That returns a tuple with a cotangent, or None, for each argument. The arguments that
        `nondiff_argnums` names get none, and are passed to `bwd` first.
        """
        self.fwd, self.bwd = fwd, bwd

    def __call__(self, *args: Any) -> T:
        return self.fun(*args)


def _push_forward(fun: Any, primals: Any, tangents: Any, has_aux: Any) -> Any:
    return triode.jvp(fun, primals, tangents, has_aux)


def _pull_back(fun: Any, primals: Any, has_aux: int, cotangent: Any) -> Any:
    return triode._pull_back_again(fun, primals, has_aux, cotangent)  # type: ignore[misc]


def _call(fun: Any, primals: Any) -> Any:
    return fun(*primals)


def _plain(argnums: Argnums) -> int | tuple[int, ...]:
    if isinstance(argnums, tuple | list):
        return tuple(map(operator.index, argnums))
    return operator.index(argnums)  # type: ignore[arg-type]


def _whole(function: Callable[..., Any], options: dict[str, Any]) -> Function[..., Any]:
    if options.get("fallback"):
        raise ValueError("a derivative needs the whole function, so it cannot have fallback=True")
    fast: Function[..., Any] = jit(function, **{**options, "fallback": False})
    return fast


def _helper(
    helper: Callable[..., Any], fun: Callable[..., Any], options: dict[str, Any]
) -> Function[..., Any]:
    """One for each piece of code, so that its variants are all of that code."""
    frozen = tuple((k, tuple(v) if isinstance(v, list) else v) for k, v in sorted(options.items()))
    code: Any = getattr(inspect.unwrap(fun), "__code__", None) or type(fun)
    return _compiled(helper, code, frozen)


@functools.lru_cache(maxsize=256)
def _compiled(
    helper: Callable[..., Any], code: object, options: tuple[tuple[str, Any], ...]
) -> Function[..., Any]:
    return _whole(helper, dict(options))


def _transformed(
    transform: str, fun: Callable[..., Any], settings: tuple[object, ...], options: dict[str, Any]
) -> Function[..., Any]:
    """It has the parameters of `fun`, so that its graph and its messages have their names."""
    if not callable(fun):
        raise TypeError(f"{transform} takes a function, not {type(fun).__name__}")
    plain = fun.__wrapped__ if isinstance(fun, Function) else fun
    if not inspect.isfunction(plain) and not inspect.ismethod(plain):
        plain = lambda *args, **kwargs: None  # noqa: E731
    parameters = list(inspect.signature(plain, follow_wrapped=False).parameters.values())
    own = getattr(fun, "__name__", "")
    name = f"{transform}_of_{own if own.isidentifier() else 'function'}"
    spelt = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else None)
        for p in parameters
    ]
    forms = {
        inspect.Parameter.VAR_POSITIONAL: "*{0}",
        inspect.Parameter.KEYWORD_ONLY: "{0}={0}",
        inspect.Parameter.VAR_KEYWORD: "**{0}",
    }
    passed = ", ".join(forms.get(p.kind, "{0}").format(p.name) for p in parameters)  # type: ignore[call-overload]
    source = (
        f"def {name}{inspect.Signature(spelt)}:\n"
        f"    return _{transform}_(_function_, {', '.join(map(repr, settings))})({passed})\n"
    )
    path = f"<{name}>"
    members = {
        "__name__": __name__,
        f"_{transform}_": getattr(triode, transform),
        "_function_": fun,
    }
    code = compile(source, path, "exec")
    _source.register(code, source)
    exec(code, members)
    function: Any = members[name]
    defaults = [p for p in parameters if p.default is not p.empty]
    function.__defaults__ = tuple(p.default for p in defaults if p.kind != p.KEYWORD_ONLY)
    function.__kwdefaults__ = {p.name: p.default for p in defaults if p.kind == p.KEYWORD_ONLY}
    return _whole(function, options)


class _Text:
    """A graph that compares by its text."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.text = graph, str(graph)

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Text) and other.text == self.text


@functools.lru_cache(maxsize=32)
def _optimised(program: _Text, backend: str, optimize: bool) -> Graph:
    graph = program.graph.copy(backend)
    if optimize:
        graph.optimize((), "auto", False)
    return graph


def _copies(inputs: dict[str, Any]) -> dict[str, Any]:
    return {
        name: copy_of_array(x) if isinstance(x, np.ndarray) else x for name, x in inputs.items()
    }


def _fields(instance: Any) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in instance.__match_args__}


def _mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    if tree is None:
        return None
    if isinstance(tree, dict):
        return {key: _mapped(function, item) for key, item in tree.items()}
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        return type(tree)(**_mapped(function, _fields(tree)))
    if not isinstance(tree, tuple | list):
        return function(tree)
    items = [_mapped(function, item) for item in tree]
    return getattr(tree, "_make", type(tree))(items)


def _outline(tree: Any) -> Any:
    """The shape and the type of each leaf, without its elements."""
    return _mapped(lambda x: np.broadcast_to(np.zeros((), np.asarray(x).dtype), np.shape(x)), tree)


def _flat(like: Any, cotangent: Any) -> list[Any]:
    """A vector for each floating-point or complex leaf. None stands for zero."""
    if dataclasses.is_dataclass(like):
        return _flat(_fields(like), None if cotangent is None else _fields(cotangent))
    if isinstance(like, dict | tuple | list):
        keys = like if isinstance(like, dict) else range(len(like))
        kind = dict if isinstance(like, dict) else tuple | list
        if cotangent is not None and (
            not isinstance(cotangent, kind) or len(cotangent) != len(like)
        ):
            raise TypeError("a derivative must have the same structure as its value")
        return [
            x for k in keys for x in _flat(like[k], None if cotangent is None else cotangent[k])
        ]
    if like is None or like.dtype.kind not in "fc":
        return []
    given = like if cotangent is None else np.asarray(cotangent)
    if given.shape != like.shape:
        raise ValueError(f"the cotangent has the shape {given.shape}, and the value {like.shape}")
    if given.dtype.kind == "c" and like.dtype.kind != "c":
        raise TypeError("the derivative of a real value must be real")
    return [given.ravel()]
