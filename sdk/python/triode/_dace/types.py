"""Symbols and types. Each tells the compiler what it is by the text that would make it."""

from __future__ import annotations

import ast
import copy
import functools
import inspect
import itertools
import math
import operator
import re
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from triode._dace import formulas


class Spelt:
    @property
    def spelling(self) -> str:
        raise NotImplementedError


class Intrinsic(Spelt):
    """A function or a scope that programs use. Some also work in plain Python."""

    def __init__(self, name: str, plain: Callable[..., Any] | None = None) -> None:
        self._name = name
        self._plain = plain

    @property
    def spelling(self) -> str:
        return f"dace.{self._name}"

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        if self._plain is None:
            raise TypeError(f"{self.spelling} can be used only inside a program")
        return self._plain(*args, **kwargs)

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Iterator[Any]:
        """`dace.map[...]`, in plain Python."""

        def points(part: slice) -> range:
            return range(evaluate(part.start or 0), evaluate(part.stop), evaluate(part.step or 1))

        return itertools.product(*map(points, key)) if isinstance(key, tuple) else iter(points(key))


def _arithmetic(sign: str, work: Callable[[Any, Any], Any], swapped: bool = False) -> Any:
    def method(self: Expression, other: object) -> Expression:
        if not isinstance(other, Expression | int | np.integer):
            return NotImplemented  # type: ignore[no-any-return]
        return Expression(sign, work, *((other, self) if swapped else (self, other)))

    return method


class Expression(Spelt):
    """Integer arithmetic on symbols."""

    def __init__(self, sign: str, work: Callable[[Any, Any], Any], *operands: object) -> None:
        self._sign = sign
        self._work = work
        self._operands = operands

    def _text(self, show: Callable[[object], str]) -> str:
        return f"({f' {self._sign} '.join(map(show, self._operands))})"

    @property
    def spelling(self) -> str:
        return self._text(_spell)

    @property
    def free_symbols(self) -> set[symbol]:
        return {found for part in self._operands for found in getattr(part, "free_symbols", ())}

    def value(self, given: Mapping[Any, Any]) -> Any:
        return self._work(*(evaluate(operand, given) for operand in self._operands))

    def get(self) -> Any:
        return self.value({})

    def __index__(self) -> int:
        return operator.index(self.get())

    def __repr__(self) -> str:
        return self._text(str)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int | np.integer):
            other = int(other)
            return isinstance(own := formulas.normal_form(str(self)), int) and own == other
        if not isinstance(other, Expression):
            return NotImplemented
        return str(self) == str(other) or bool(
            formulas.normal_form(str(self)) == formulas.normal_form(str(other))
        )

    def __hash__(self) -> int:
        return hash(formulas.normal_form(str(self)))

    def __deepcopy__(self, memo: object) -> Expression:
        return self

    def __pow__(self, exponent: Any) -> Any:
        if isinstance(exponent, int) and exponent >= 0:
            return math.prod([self] * exponent)
        return Expression("**", operator.pow, self, exponent)

    def __neg__(self) -> Expression:
        return Expression("-", operator.sub, 0, self)

    __add__, __radd__ = (_arithmetic("+", operator.add, side) for side in (False, True))
    __sub__, __rsub__ = (_arithmetic("-", operator.sub, side) for side in (False, True))
    __mul__, __rmul__ = (_arithmetic("*", operator.mul, side) for side in (False, True))
    __mod__, __rmod__ = (_arithmetic("%", operator.mod, side) for side in (False, True))
    __rpow__ = _arithmetic("**", operator.pow, True)
    __floordiv__, __rfloordiv__ = (_arithmetic("//", operator.floordiv, s) for s in (False, True))
    __truediv__, __rtruediv__ = __floordiv__, __rfloordiv__


class symbol(Expression):  # noqa: N801
    """A size or another number that each call gives. Two of one name are the same."""

    _unnamed = itertools.count()

    def __init__(self, name: str = "", dtype: object = np.int32, **assumptions: object) -> None:
        name = name or f"sym_{next(self._unnamed)}"
        if not name.isidentifier():
            raise NameError(f"{name!r} cannot be the name of a symbol")
        self.name = name
        self.dtype = dtype_to_typeclass(dtype)
        self._value: object = None

    @property
    def spelling(self) -> str:
        return f"dace.symbol({self.name!r}, {self.dtype.spelling})"

    @property
    def free_symbols(self) -> typing.Set[symbol]:  # noqa: UP006
        return {self}

    def set(self, value: object) -> None:
        """As in DaCe 0.10: the value for calls that give none."""
        self._value = value

    def is_initialized(self) -> bool:
        return self._value is not None

    def value(self, given: Mapping[Any, Any]) -> Any:
        found = {str(key): value for key, value in given.items()}.get(self.name, self._value)
        if found is None:
            raise TypeError(f"the symbol '{self.name}' has no value here")
        return found

    def __repr__(self) -> str:
        return self.name


class Formula(Expression):
    """One that was given as text, which it keeps."""

    def __init__(self, text: str) -> None:
        self._tree = formulas.tree_of(text)

    def _text(self, show: Callable[[object], str]) -> str:
        names = formulas.names_in(self._tree)

        def shown(word: re.Match[str]) -> str:
            return show(symbol(word[0])) if word[0] in names else word[0]

        return "(" + re.sub(r"\w+", shown, ast.unparse(self._tree)) + ")"

    @property
    def free_symbols(self) -> set[symbol]:
        return set(map(symbol, formulas.names_in(self._tree)))

    def value(self, given: Mapping[Any, Any]) -> Any:
        return formulas.value_of(self._tree, lambda name: int(symbol(name).value(given)))


def pystr_to_symbolic(value: Any) -> Any:
    """An int, a symbol or an expression, from any of those or from text."""
    if isinstance(value, Expression):
        return value
    tree = formulas.tree_of(str(value))
    if isinstance(tree, ast.Name):
        return symbol(tree.id)
    known = None if formulas.names_in(tree) else formulas.normal_form(str(value))
    return known if isinstance(known, int) else Formula(str(value))


def equal_valued(first: Any, second: Any) -> bool:
    return bool(pystr_to_symbolic(first) == pystr_to_symbolic(second))


def issymbolic(value: object) -> bool:
    return isinstance(value, Expression)


def evaluate(value: Any, symbols: Mapping[Any, Any] | None = None) -> Any:
    return value.value(symbols or {}) if isinstance(value, Expression) else value


def _spell(value: Any) -> str:
    return value.spelling if isinstance(value, Spelt) else str(operator.index(value))


def _spell_extent(extent: Any) -> str:
    """A shape cannot hold a power of symbols, so that gets a symbol of its own."""
    text = _spell(extent)
    return (
        symbol(re.sub(r"\W+", "_", f"size {extent}").strip("_")).spelling if "**" in text else text
    )


class typeclass(Spelt):  # noqa: N801
    """An element type. NumPy takes it as a dtype, and a subscript makes an array's type of it."""

    def __init__(self, kind: Any) -> None:
        self.dtype: np.dtype[Any] = np.dtype(kind)
        self.__numpy_dtype__ = self.dtype
        self.type = self.dtype.type
        self.bytes = self.dtype.itemsize

    @property
    def spelling(self) -> str:
        return f"dace.{self.dtype.name}"

    def to_string(self) -> str:
        return str(self.dtype.name)

    def as_numpy_dtype(self) -> np.dtype[Any]:
        return self.dtype

    def __call__(self, value: Any = 0) -> Any:
        return self.type(evaluate(value))

    def __getitem__(self, shape: object) -> Array:
        return Array(self, shape if isinstance(shape, tuple | list) else (shape,))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, typeclass | np.dtype | type) and self.dtype == other

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        return self.to_string()


def dtype_to_typeclass(kind: object) -> typeclass:
    return kind if isinstance(kind, typeclass) else typeclass(kind)


class Data(Spelt):
    """A descriptor. As the type of an argument, its layout is whatever the caller's array has."""

    def __init__(
        self,
        dtype: object,
        shape: Iterable[object] = (1,),
        transient: bool = False,
        *,
        strides: Iterable[object] | None = None,
        offset: Iterable[object] | None = None,
        total_size: object = None,
        may_alias: bool = False,
        **hints: object,
    ) -> None:
        self.dtype = dtype_to_typeclass(dtype)
        self.shape = tuple(map(pystr_to_symbolic, shape))
        self.transient = transient
        self.may_alias = may_alias
        dense = [_product(self.shape[axis + 1 :]) for axis in range(len(self.shape))]
        self.strides = tuple(map(pystr_to_symbolic, strides or dense))
        self.offset = tuple(map(pystr_to_symbolic, offset or [0] * len(self.shape)))
        reach = sum((n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)) + 1
        self.total_size = total_size or (reach if strides else _product(self.shape))
        vars(self).update({"storage": None, "lifetime": None} | hints)

    @property
    def free_symbols(self) -> set[symbol]:
        sizes = (*self.shape, *self.strides, *self.offset)
        return {found for size in sizes for found in getattr(size, "free_symbols", ())}

    def clone(self) -> typing.Self:
        return copy.copy(self)

    def __matmul__(self, storage: object) -> Data:
        return self


def _product(sizes: Iterable[Any]) -> Any:
    return functools.reduce(operator.mul, sizes) if (sizes := list(sizes)) else 1


class Scalar(Data):
    def __init__(self, dtype: object, transient: bool = False, **hints: Any) -> None:
        super().__init__(dtype, (1,), transient, **hints)

    @property
    def spelling(self) -> str:
        return self.dtype.spelling


class Array(Data):
    @property
    def spelling(self) -> str:
        return f"{self.dtype.spelling}[{', '.join(map(_spell_extent, self.shape))},]"

    def __repr__(self) -> str:
        return f"{self.dtype}{list(self.shape)}"


class ArrayView(Array):
    """Another array's memory, which an edge binds it to."""


class ArrayReference(Array):
    """Whatever memory an edge into its connector "set" last gave it."""


class Stream(Data):
    def __init__(
        self, dtype: object, buffer_size: object = 1, shape: Any = None, *rest: Any, **hints: Any
    ) -> None:
        super().__init__(dtype, shape or (1,), *rest, **hints)


def as_data(annotation: object) -> Data | None:
    """Nothing for an annotation that leaves the type to each call."""
    if isinstance(annotation, Data):
        return annotation
    if typing.get_origin(annotation) is typing.Union:
        return as_data(typing.get_args(annotation)[0])
    is_number = isinstance(annotation, type) and issubclass(annotation, np.number | np.bool_)
    if is_number or isinstance(annotation, typeclass) or annotation in (bool, int, float, complex):
        return Scalar(annotation)
    return None


def texts_of_types(function: Any) -> dict[str, str] | None:
    """Of a program, or of a plain function whose arrays have the dialect's types."""
    function = getattr(function, "__func__", function)
    types: dict[str, Data | None] | None = getattr(function, "_dace_types", None)
    if types is None:
        try:
            annotations = inspect.get_annotations(function)
        except NameError:
            return None
        if not any(isinstance(annotation, Array) for annotation in annotations.values()):
            return None
        types = {name: as_data(annotation) for name, annotation in annotations.items()}
    return {name: data.spelling for name, data in types.items() if data is not None}
