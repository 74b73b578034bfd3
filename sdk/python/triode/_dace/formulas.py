"""Sizes and subscripts that DaCe's API takes as text, in SymPy's syntax."""

import ast
import functools
import operator
import re
from collections.abc import Callable
from typing import Any

# How a file says that a symbol has 64 bits.
_DECLARATION = re.compile(r"\bsymbol\(\$?(\w+), dtype=[\w.]+\)")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: lambda value: value,
}


@functools.lru_cache(maxsize=4096)
def tree_of(text: str) -> ast.expr:
    try:
        return ast.parse(_DECLARATION.sub(r"\1", text).replace("$", "").strip(), mode="eval").body
    except SyntaxError as error:
        raise SyntaxError(f"{text!r} is not an expression: {error.msg}") from None


def names_in(tree: ast.AST) -> set[str]:
    """Leaving out those of the functions that it calls."""
    nodes = list(ast.walk(tree))
    called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
    return {node.id for node in nodes if isinstance(node, ast.Name) and id(node) not in called}


def value_of(tree: ast.AST, look_up: Callable[[str], Any]) -> Any:
    """It serves ints and triode.ir's expressions. Raises ValueError for what is not an integer."""

    def of(node: ast.AST) -> Any:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name):
                return look_up(name)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](of(operand))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](of(left), of(right))
            case ast.BinOp(left, ast.Pow(), ast.Constant(value=int(power))) if 0 <= power < 64:
                return functools.reduce(operator.mul, [of(left)] * power, 1)
            case ast.Call(ast.Name(id="floor"), [ast.BinOp(top, ast.Div(), bottom)]) | ast.Call(
                ast.Name(id="int_floor"), [top, bottom]
            ):
                return of(top) // of(bottom)
            case ast.Call(ast.Name(id="ceiling"), [ast.BinOp(top, ast.Div(), bottom)]) | ast.Call(
                ast.Name(id="int_ceil"), [top, bottom]
            ):
                return -(-of(top) // of(bottom))
            case ast.Call(ast.Name(id="Mod"), [top, bottom]):
                return of(top) % of(bottom)
            case ast.Call(ast.Name(id="Min" | "Max" | "min" | "max" as name), operands):
                return functools.reduce(
                    functools.partial(_extreme, name.lower()), map(of, operands)
                )
        raise ValueError(f"'{ast.unparse(node)}' is not a formula of integers")

    return of(tree)


def _extreme(name: str, first: Any, second: Any) -> Any:
    if isinstance(first, int) and isinstance(second, int):
        return min(first, second) if name == "min" else max(first, second)
    from triode import ir

    return ir.apply(name, first, second)


@functools.cache
def _symbol(name: str) -> Any:
    from triode import ir

    return ir.symbol(name)


def normal_form(text: str) -> Any:
    """Equal for two formulas that differ only by reordering and cancellation. It may be an int."""
    try:
        value = value_of(tree_of(text), _symbol)
    except (ValueError, ZeroDivisionError):
        return ast.dump(tree_of(text))
    return value if isinstance(value, int) or value.value is None else value.value
