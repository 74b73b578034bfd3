"""Runs a program under NumPy while checking that its answer can serve as a yardstick.

Whole numbers that stay small are exact in any order of evaluation, so a comparison or a subscript
cannot come out differently in Triode. The work is counted, never timed, so that a seed always
gives the same verdict.
"""

import ast
import io
import math
import re
import types
import warnings

import numpy as np
import toolbox

# The unit of work is one step of Python. NumPy does about so many elements in that time.
ELEMENTS_PER_STEP = 100
BUDGET = 30_000
CUBIC = re.compile(r"linalg|einsum|dot|inner|matmul|cov|conv|correlate|isin")
PYTHON_LOOPS = re.compile(r"scanned|find|apply_along_axis|applied")
ERRORS = (IndexError, ValueError, ZeroDivisionError, AssertionError, RuntimeError)


class UnsuitableError(Exception):
    """NumPy's answer is no yardstick: it depends on rounding, or takes too long to find."""


class Watch:
    def __init__(self):
        self.work = 0
        self.printed = io.StringIO()

    def spend(self, steps):
        self.work += steps
        if self.work > BUDGET:
            raise UnsuitableError("too slow")

    def value(self, value, power=1, rate=ELEMENTS_PER_STEP):
        if isinstance(value, np.ndarray):
            self.spend(5 + value.size**power / rate)
            largest = np.fmax.reduce(np.abs(value), axis=None, initial=0)
        else:
            self.spend(1)
            largest = abs(value) if isinstance(value, int | float | np.number) else 0
        # Only the templates for narrow integers make unsigned ones, and they mean them to wrap.
        dtype = getattr(value, "dtype", None)
        if largest >= 2**20 and dtype != np.uint32 and (largest >= 2**24 or dtype == np.float32):
            raise UnsuitableError("too large")
        return value

    def print(self, *values, **options):
        self.spend(3 * sum(min(np.size(v), 1000) for v in values))
        print(*values, **options, file=self.printed)

    def snap(self, value):
        snapped = toolbox.snap(value)
        error = 1e-5 if np.asarray(value).dtype == np.float32 else 1e-9
        error *= max(1, np.abs(value).max(initial=0))
        if not np.array_equal(toolbox.snap(value - error), toolbox.snap(value + error)):
            raise UnsuitableError("depends on rounding")
        return snapped


def _watched(node, *arguments):
    constants = [ast.Constant(argument) for argument in arguments]
    return ast.Call(ast.Name("_watch", ast.Load()), [node, *constants], [])


class _Instrument(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.MatMult):
            node.left, node.right = _watched(node.left, 1.35), _watched(node.right, 1.35)
        return _watched(node)

    def visit_Call(self, node):
        name = getattr(node.func, "attr", "")
        name += getattr(getattr(node.func, "value", None), "attr", "")
        self.generic_visit(node)
        cost = (1.5,) if CUBIC.search(name) else (1, 1) if PYTHON_LOOPS.search(name) else None
        if cost:
            node.args = [a if isinstance(a, ast.Starred) else _watched(a, *cost) for a in node.args]
        return _watched(node)

    def visit_AugAssign(self, node):
        target = ast.unparse(node.target)
        self.generic_visit(node)
        # Reading the target again must not repeat a helper's effects, nor raise because the
        # assignment has changed its own subscript.
        again = f"try: _watch({target})\nexcept (IndexError, ValueError, ZeroDivisionError): pass"
        return node if "tb." in target else [node, *ast.parse(again).body]

    def visit_For(self, node):
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_watched(ast.Constant(0))))
        return node

    visit_While = visit_For


def instrumented(text):
    tree = _Instrument().visit(ast.parse(text))
    with warnings.catch_warnings(action="ignore"):
        return compile(ast.fix_missing_locations(tree), "<watched>", "exec")


def run(code, arguments):
    """The result of `f` or its exception, what it prints, and the work that it takes."""
    watch = Watch()
    tools = types.SimpleNamespace(**vars(toolbox) | {"snap": watch.snap})
    scope = {"np": np, "math": math, "tb": tools, "_watch": watch.value, "print": watch.print}
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(code, scope)
            return scope["f"](*arguments), watch.printed.getvalue(), watch.work
    except ERRORS as error:
        return error, "", watch.work
    except UnsuitableError:
        raise
    except Exception as error:
        raise UnsuitableError(repr(error)) from None
