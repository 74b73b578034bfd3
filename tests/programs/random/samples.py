"""Samples: a function's text together with the arguments to call it on, and NumPy's answers."""

import ast
import itertools
import linecache
import warnings
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

# Every program draws on the same parameters. `w` holds indices into an axis of length n.
SHAPES = {
    "a": ("n",),
    "b": ("n",),
    "c": ("m",),
    "w": ("n",),
    "A": ("n", "m"),
    "B": ("n", "m"),
    "S": ("n", "n"),
    "T": ("n", "m", "2"),
}
PARAMETERS = (*SHAPES, "n", "m", "k", "h", "x")

_serial = itertools.count()


class Sizes(NamedTuple):
    """`k` usually lies within both axes; `h` is small, and may be negative."""

    n: int
    m: int
    k: int
    h: int


class UnsuitableError(Exception):
    """NumPy's answer is no yardstick: it depends on rounding, or takes too long to find."""


@dataclass(frozen=True)
class Sample:
    body: str
    calls: tuple[Sizes, ...]
    dtypes: dict[str, str] = field(default_factory=dict)
    layouts: dict[str, str] = field(default_factory=dict)
    """Each is "fortran", "strided", "reversed" or "shifted"; the shifted arrays overlap."""
    seed: int = 0

    @property
    def parameters(self):
        names = [node for node in ast.walk(ast.parse(self.body)) if isinstance(node, ast.Name)]
        used = {node.id for node in names}
        sizes = {node.id for node in names if isinstance(node.ctx, ast.Store)} & {"n", "m"}
        return [name for name in PARAMETERS if name in used - sizes]

    @property
    def text(self):
        body = "".join(f"    {line}\n" for line in self.body.splitlines())
        return f"def f({', '.join(self.parameters)}):\n{body}"

    def function(self):
        name = f"<sample {next(_serial)}>"
        linecache.cache[name] = (len(self.text), None, self.text.splitlines(keepends=True), name)
        scope = {"np": np}
        exec(compile(self.text, name, "exec"), scope)
        return scope["f"]

    def arguments(self, sizes):
        """Fresh ones, equal each time."""
        numbers = {**sizes._asdict(), "x": float(sizes.h + 1)}
        shared = {}
        return [
            self._array(name, {**numbers, "2": 2}, shared) if name in SHAPES else numbers[name]
            for name in self.parameters
        ]

    def _array(self, name, extents, shared):
        rng = np.random.default_rng([self.seed, PARAMETERS.index(name)])
        shape = tuple(extents[axis] for axis in SHAPES[name])
        low, high = (-extents["n"] // 4, max(extents["n"], 1)) if name == "w" else (-3, 6)
        dtype = self.dtypes.get(name, "int64" if name == "w" else "float64")

        def filled(*shape):
            return rng.integers(low, high, shape).astype(dtype)

        match self.layouts.get(name):
            case "fortran":
                return np.asfortranarray(filled(*shape))
            case "strided":
                return filled(*shape[:-1], 2 * shape[-1])[..., ::2]
            case "reversed":
                return filled(*shape)[::-1]
            case "shifted":
                whole = shared.setdefault((shape, dtype), filled(shape[0] + 1, *shape[1:]))
                return whole[1:] if name in "bB" else whole[:-1]
        return filled(*shape)

    def expect(self, sizes):
        """NumPy's result and the arguments afterwards, or the exception that it raises."""
        arguments = self.arguments(sizes)
        tree = ast.fix_missing_locations(_Watched().visit(ast.parse(self.text)))
        scope = {"np": np, "watch": _Watch()}
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(compile(tree, "<watched>", "exec"), scope)
                return scope["f"](*arguments), arguments
        except (IndexError, ValueError, ZeroDivisionError) as error:
            return error
        except Exception as error:
            raise UnsuitableError(repr(error)) from None


class _Watch:
    """Sees intermediate values. While they are small, no order of evaluation rounds them."""

    def __init__(self):
        self.steps_left = 40_000

    def __call__(self, value):
        self.steps_left -= 1 + getattr(value, "size", 0) // 1000
        if self.steps_left < 0:
            raise UnsuitableError("too slow")
        if isinstance(value, np.ndarray):
            largest = np.abs(value).max(initial=0)
        else:
            largest = abs(value) if isinstance(value, int | float | np.number) else 0
        if not float(largest) < (2**20 if getattr(value, "dtype", "") == "float32" else 2**24):
            raise UnsuitableError("too large")
        return value


class _Watched(ast.NodeTransformer):
    @staticmethod
    def watch(node):
        return ast.Call(ast.Name("watch", ast.Load()), [node], [])

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return self.watch(ast.BinOp(self.watch(node.left), node.op, node.right))

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        return [node, ast.Expr(self.watch(ast.parse(ast.unparse(node.target)).body[0].value))]

    def visit_While(self, node):
        self.generic_visit(node)
        node.test = self.watch(node.test)
        return node
