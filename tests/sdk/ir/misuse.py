"""Calls all of triode.ir with whatever earlier calls have made: `misuse.py SEED COUNT`."""

import collections
import contextlib
import operator
import random
import re
import sys
import warnings

import numpy as np

import triode
from triode import ir

OPERATORS = [operator.add, operator.mul, operator.floordiv, operator.lt, operator.and_, repr, hash]
WORDS = ["map", "loop", "reduce", "add", "max", "sqrt", "select", "break", "f64", "matmul", "x", ""]


def traced(a, b, n):
    for _ in range(n):
        a, b = b, a[::-1] + b.sum()
    if a[0] > 0:
        print(np.outer(a, b) @ np.outer(b, a))
    return a.reshape(-1, 1), halvings(b[0])


def halvings(x):
    return 0 if x < 1 else 1 + halvings(x / 2)


class Misuse:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pool = collections.defaultdict(list)
        self.program = triode.jit(traced, backend="interpreter").program(np.ones(9), np.ones(9), 2)
        self.successes = 0
        for value in (0, 1, -1, 3, 2**63, 0.5, 1j, True, None, *WORDS, self.program.graph):
            self.keep(value)

    def keep(self, value):
        if isinstance(value, list | tuple):
            for item in value[:20]:
                self.keep(item)
        elif type(value).__module__ == ir.Op.__module__ or len(self.pool[type(value)]) < 15:
            self.pool[type(value)].append(value)

    def some(self, annotation=""):
        """Mostly of a type that the annotation names."""
        named = [
            kind
            for kind, values in self.pool.items()
            if values and any(base.__name__ in annotation for base in kind.__mro__)
        ]
        if "Callable" in annotation:
            return lambda given: self.random.choice([given, self.some()])
        if "dict" in annotation:
            return {self.some("Expr Container"): self.some("Expr Container")}
        if "Sequence" in annotation and self.random.random() < 0.8:
            return [self.some(annotation.replace("Sequence", "")) for _ in self.few()]
        kinds = named if named and self.random.random() < 0.95 else [*self.pool]
        return self.random.choice(self.pool[self.random.choice(kinds)] or [None])

    def few(self):
        return range(self.random.randrange(3))

    def call(self, function):
        text = (function.__init__ if isinstance(function, type) else function).__doc__ or ""
        annotations = re.findall(r"\w+: (.*?)(?=, [\w/*]+[:,)]|\) ->)", text.partition("\n")[0])
        return function(*map(self.some, annotations[: self.random.randrange(1, 9)]))

    def edit(self):
        places = self.program.graph.walk()
        with self.program.edit() as rewriter:
            replacement = self.random.choice([[], [self.some("Op")], self.random.choice(places).op])
            rewriter.replace(self.random.choice(places), replacement)
        self.keep(self.program.graph)

    def step(self):
        choice = self.random.random()
        if choice < 0.01:
            return self.edit()
        if choice < 0.1:
            return self.random.choice(OPERATORS)(*(self.some("Expr") for _ in self.few()))
        if choice < 0.15:
            return self.some("Container")[tuple(self.some("Expr int") for _ in self.few())]
        owner = self.random.choice([ir, ir, ir.match]) if choice < 0.5 else self.some()
        if owner not in (ir, ir.match) and not type(owner).__module__.startswith("triode"):
            return None
        member = getattr(owner, self.random.choice([n for n in dir(owner) if n[0] != "_"]))
        if isinstance(member, type) and self.random.random() < 0.02:
            return repr(member.__new__(member))
        return self.call(member) if callable(member) else member

    def run(self, count):
        for _ in range(count):
            with contextlib.suppress(Exception):
                self.keep(self.step())
                self.successes += 1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    misuse = Misuse(int(sys.argv[1]))
    misuse.run(int(sys.argv[2]))
    print(misuse.successes, len(misuse.pool))
