"""Random programs. A seed always gives the same one."""

import contextlib
import copy
import dataclasses
import random

from samples import SHAPES, Sample, Sizes, UnsuitableError
from terms import AXES, Terms

HELPERS = (
    "return v + d",
    "return v[::-1] if d > 1 else v",
    "if d % 2 == 0:\n    return v * 2\nreturn v - 1",
    "r = v.copy()\nr[1:] += r[:-1]\nreturn r",
    "r = v.copy()\nfor z in range(1, len(r)):\n    r[z] = (r[z - 1] + v[z]) % 3\nreturn r",
    "v[:1] += 1\nreturn v.copy()",
)


def indent(text):
    return "\n".join(f"    {line}" for line in text.splitlines())


class Statements(Terms):
    def __init__(self, rng, dtype):
        super().__init__(rng, dtype)
        self.names = 0
        self.depth = 0
        self.loops = 0
        self.totals = []
        self.counters = []
        # Some programs are written with whole arrays, some with loops, and some with both.
        self.whole, self.looping = rng.choice([(3, 0), (2, 1), (1, 2), (0, 3)])

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    @contextlib.contextmanager
    def scope(self):
        """Forgets what is defined within, since it might be unbound afterwards."""
        saved = {k: copy.copy(v) for k, v in vars(self).items() if k not in ("rng", "names")}
        try:
            yield saved
        finally:
            vars(self).update(saved)

    def block(self, *, loop=False, index=None, axis=None):
        with self.scope():
            self.depth += 1
            self.loops += loop
            if index:
                self.indices[index] = axis
            return indent("\n".join(self.statement() for _ in range(self.pick(1, 1, 2, 2, 3))))

    def statement(self):
        nested = self.depth < 3
        elementwise = self.looping if self.indices else 0
        return self.pick(
            *[self.store, self.store, self.define_array] * self.whole,
            *[self.store_element, self.store_element, self.accumulate] * elementwise,
            *[self.for_loop] * (nested * (1 + self.looping * (2 if self.depth == 0 else 1))),
            self.define_array,
            self.define_scalar,
            self.store_element,
            self.accumulate,
            self.rebind,
            lambda: self.pick(self.scatter, self.store, self.define_helper),
            lambda: nested and self.pick(self.branch, self.branch, self.while_loop),
            lambda: self.loops and self.chance(0.6) and self.leave(),
        )

    def assign(self, target, value):
        operator = self.pick("=", "=", "=", "+=", "+=", "-=")
        return f"{target} {operator} {value}{self.pick(' ', ' ', ' % 7')}".rstrip()

    def store(self):
        shape = self.shape()
        target = self.view(shape)
        if target is None:
            return None
        value = self.pick(lambda: self.array(shape), lambda: self.operand(shape, 1))
        return self.assign(target if target.endswith("]") else f"{target}[...]", value)

    def store_element(self):
        return self.assign(self.element(), self.scalar())

    def scatter(self):
        name, shape = self.rng.choice(list(self.arrays.items()))
        return self.pick(
            lambda: self.assign(f"{name}[{self.mask(shape, 0)}]", self.scalar(0)),
            lambda: shape[0] == "n" and self.assign(f"{name}[w]", self.operand(shape, 1)),
            lambda: shape[0] == "n" and f"np.add.at({name}, w, {self.array(shape, 1)})",
            lambda: f"np.add({self.array(shape, 0)}, {self.operand(shape, 1)}, out={name})",
            lambda: f"{name}[{self.integer(1)}:{self.integer(1)}:{self.pick('1', '2', '-1')}] += 1",
        )

    def define_array(self):
        shape = self.shape()
        value = self.pick(
            lambda: self.view(shape),
            lambda: f"np.zeros(({', '.join(shape)},), {self.dtype})",
            lambda: f"{self.array(shape)}.astype({self.dtype})",
            lambda: self.array(shape),
        )
        name = self.fresh("u")
        self.arrays[name] = shape
        return f"{name} = {value}"

    def define_scalar(self):
        """A variable keeps its type on every path, or Triode would take the common one."""
        if self.chance(0.4):
            name, value = self.fresh("p"), self.pick("0", self.integer)
            self.ints.append(name)
            self.counters.append(name)
        else:
            name = self.fresh("s")
            value = f"np.float64({self.pick('0', self.scalar)})"
            self.floats.append(name)
            self.totals.append(name)
        return f"{name} = {value}"

    def accumulate(self):
        if not self.totals + self.counters:
            return self.define_scalar()
        name = self.rng.choice(self.totals + self.counters)
        if name in self.counters:
            return self.pick(f"{name} += 1", self.assign(name, self.integer()))
        value, other = self.scalar(), self.rng.choice(self.totals)
        return self.pick(
            f"{name} += {value}",
            f"{name} += {value}",
            f"{name} = {name} - {value}",
            f"{name} = np.float64({value})",
            f"{name} = np.maximum({name}, {value})",
            f"{name} = min({name}, np.float64({value}))",
            f"{name}, {other} = {other}, {name} + {value}",
        )

    def rebind(self):
        name, shape = self.rng.choice(list(self.arrays.items()))
        twins = [other for other in self.arrays if other != name and self.arrays[other] == shape]
        twin = twins and self.rng.choice(twins)
        return self.pick(
            twin and f"{name}, {twin} = {twin}, {name}",
            twin and f"{name}, {twin} = {twin}, {name}",
            twin and f"{name} = {twin}",
            lambda: f"{name} = ({self.array(shape)} % 7).astype({name}.dtype)",
            f"{name} = {name}{self.pick('[::-1]', '.copy()', ' + 1')}",
        )

    def define_helper(self):
        if self.depth > 0:
            return None
        self.helpers.append(self.fresh("helper"))
        return f"def {self.helpers[-1]}(v, d):\n{indent(self.rng.choice(HELPERS))}"

    def for_loop(self):
        axis = self.pick("n", "n", "m", "2")
        outer = self.pick("k", *self.within(axis) * 3)
        bounds = self.pick(
            *[axis] * 5,
            f"1, {axis}",
            f"{axis} - 1",
            f"{axis} - 1, -1, -1",
            f"{self.pick('0', '1')}, {axis}, {self.pick('2', '3', 'abs(h) + 1')}",
            axis != "2" and self.pick(outer, f"{outer} + 1, {axis}", f"{outer} - 1, 0, -2"),
            axis != "2" and f"{outer}, min({outer} + 2, {axis})",
            "1",
        )
        name = self.fresh("i")
        within = axis if axis in AXES else None
        return f"for {name} in range({bounds}):\n{self.block(loop=True, index=name, axis=within)}"

    def while_loop(self):
        name = self.fresh("q")
        test = f"{name} < {self.pick('k', '3', 'n')}"
        if self.chance(0.4):
            test += f" and {self.condition()}"
        return f"{name} = 0\nwhile {test}:\n    {name} += 1\n{self.block(loop=True)}"

    def branch(self):
        text = f"if {self.condition()}:\n{self.block()}"
        return f"{text}\nelse:\n{self.block()}" if self.chance(0.4) else text

    def leave(self):
        before = self.pick("\n", lambda: f"\n{self.block()}\n")
        how = self.pick("break", "break", "continue", "continue", "return")
        return f"if {self.condition()}:{before}    {how}"

    def results(self):
        """Not everything, so that some temporaries are the optimiser's to remove."""
        names = [name for name in self.arrays if name not in SHAPES or self.chance(0.2)]
        names = [name for name in names if self.chance(0.4)] + self.totals + self.counters
        return f"return ({''.join(f'{name}, ' for name in names)}{self.array(self.shape(), 1)},)"


def random_calls(rng):
    def sizes(n, m):
        return Sizes(n, m, rng.randint(0, min(n, m)), rng.randint(-2, 2))

    n, m = rng.randint(4, 7), rng.randint(3, 6)
    return (
        Sizes(n, m, rng.randint(1, 3), rng.choice([-1, 1, 2])),
        sizes(rng.randint(2, 9), rng.randint(2, 7)),
        rng.choice([sizes(rng.randint(0, 2), rng.randint(0, 3)), Sizes(n, n, n + 1, -2)]),
    )


def is_ordinary(sample):
    try:
        return not isinstance(sample.expect(sample.calls[0]), Exception)
    except UnsuitableError:
        return False


def generate(seed):
    """Grows a program by statements, keeping those that NumPy accepts on the first call."""
    rng = random.Random(seed)
    dtype = rng.choice(["float64"] * 4 + ["float32", "int64", "int64", "int32"])
    dtypes = {name: dtype if rng.random() < 0.9 else "float64" for name in SHAPES}
    dtypes["w"] = rng.choice(["int64", "int32"])
    unusual = ["fortran", "strided", "reversed"]
    layouts = {name: rng.choice(unusual) for name in SHAPES if rng.random() < 0.12}
    if rng.random() < 0.15:
        layouts |= dict.fromkeys("abAB", "shifted")
    body = rng.choice(["n, m = A.shape", "n = len(a)\nm = A.shape[1]", "pass"])
    sample = Sample(body, random_calls(rng), dtypes, layouts, seed)

    writer = Statements(rng, dtype)
    for make in [Statements.statement] * rng.randint(2, 6) + [Statements.results]:
        for _ in range(10):
            with writer.scope() as saved:
                longer = dataclasses.replace(sample, body=f"{sample.body}\n{make(writer)}")
                if is_ordinary(longer):
                    sample = longer
                    saved.clear()
                    break
    return sample
