"""Compares one-line programs with the library that they call.

A line is statements separated by semicolons, the last of them the result. Its free names are
arguments, from the library's `originals`. The result and the arguments must have the library's
bits. A line may start with a mark:

    close LINE             its bits depend on its processor, so rounding may differ
    raises TYPE: LINE      it raises this, and leaves the arguments as Triode must
    refuse "TEXT": LINE    it does not compile, and the message has this text
"""

import ast
import copy
import dataclasses
import functools
import itertools
import re
from collections.abc import Callable

import numpy as np
import oracle
import pytest

import triode


@dataclasses.dataclass(frozen=True, eq=False)
class Library:
    scope: dict
    originals: Callable
    compare: Callable = oracle.assert_same
    keeps_order: bool = True
    """Whether a result must have the library's order in memory."""

    def lines(self, folder):
        return [line for path in sorted(folder.glob("*.txt")) for line in read(path, self)]


@dataclasses.dataclass(frozen=True)
class Line:
    library: Library
    file: str
    mark: str
    detail: str
    code: str

    @functools.cached_property
    def names(self):
        found = {node.id for node in ast.walk(ast.parse(self.code)) if isinstance(node, ast.Name)}
        return sorted(found & self.library.originals().keys())

    @functools.cached_property
    def function(self):
        *statements, result = map(ast.unparse, ast.parse(self.code).body)
        scope = dict(self.library.scope)
        return oracle.define(", ".join(self.names), [*statements, f"return {result}"], scope)

    def inputs(self):
        given = map(self.library.originals().get, self.names)
        return tuple(np.copy(a) if type(a) is np.ndarray else copy.deepcopy(a) for a in given)

    def check(self, actual, ours, theirs):
        """Compares an outcome, and the arguments after it, with NumPy's for equal ones."""
        expected = oracle.outcome(self.function, theirs)
        exact = self.mark != "close"
        if self.mark == "raises":
            for outcome in (expected, actual):
                assert isinstance(outcome, Exception), f"{self.code}: gave {outcome!r}"
                kinds = [kind.__name__ for kind in type(outcome).__mro__]
                assert self.detail in kinds, f"{self.code}: raised {outcome!r}"
        else:
            for outcome in (expected, actual):
                if isinstance(outcome, Exception):
                    raise outcome
            self.library.compare(actual, expected, f"{self.code}: result", exact=exact)
            if self.library.keeps_order:
                assert orders(actual) == orders(expected), f"{self.code}: order in memory"
        self.library.compare(ours, theirs, f"{self.code}: arguments", exact=exact)


def orders(value):
    """For each array, its axes from slowest to fastest, without those whose place means nothing."""
    if isinstance(value, tuple | list):
        return [orders(item) for item in value]
    if not isinstance(value, np.ndarray) or value.size == 0:
        return None
    axes = [k for k, n in enumerate(value.shape) if n > 1]
    return sorted(axes, key=lambda k: -abs(value.strides[k]))


def read(path, library):
    for text in path.read_text().splitlines():
        if text and not text.startswith("#"):
            marked = re.fullmatch(r'(close|raises|refuse)(?: (\w+|".*?"):)? (.*)', text)
            mark, detail, code = marked.groups("") if marked else ("", "", text)
            assert bool(detail) == (mark in ("raises", "refuse")), text
            yield Line(library, path.stem, mark, detail.strip('"'), code)


each = functools.partial(pytest.mark.parametrize, "line", ids=lambda line: line.code)


def run(line, mode, inputs):
    ours = inputs()
    compiled = triode.jit(line.function, **oracle.MODES[mode])
    line.check(oracle.outcome(compiled, ours), ours, inputs())


def batches(lines, size=6):
    """Starting the compiler costs more than a line does, but a long function compiles slowly."""
    for file, group in itertools.groupby(lines, lambda line: line.file):
        own = list(group)
        for start in range(0, len(own), size):
            yield pytest.param(own[start : start + size], id=f"{file}-{start // size}")


def run_together(lines):
    """As generated code."""
    functions = [line.function for line in lines]

    def run_all(arguments):
        return [function(*given) for function, given in zip(functions, arguments, strict=True)]

    ours = [line.inputs() for line in lines]
    for line, actual, given in zip(lines, triode.jit(run_all)(ours), ours, strict=True):
        line.check(actual, given, line.inputs())


def check_refusal(line):
    with pytest.raises(triode.CompileError, match=re.escape(line.detail)):
        triode.jit(line.function, backend="interpreter")(*line.inputs())
