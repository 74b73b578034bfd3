"""Random statements: stores, variables, loops and branches."""

import library
from samples import SHAPES
from terms import AXES, Terms


def indent(text):
    return "\n".join(f"    {line}" for line in text.splitlines())


class Statements(Terms):
    def __init__(self, rng, dtype, dtypes):
        super().__init__(rng, dtype)
        self.depth = 0
        self.loops = 0
        self.totals = []
        self.counters = []
        self.dtypes = {name: f"np.{dtypes[name]}" for name in self.arrays}  # Those that are known.
        self.fixed = set()  # Arrays whose names may not be rebound.
        self.finals = []  # Values that are only returned.
        self.exit = "return"
        # Some programs are written with whole arrays, some with loops, and some with both.
        self.whole, self.looping = rng.choice([(3, 0), (2, 1), (1, 2), (0, 3)])

    def block(self, *, loop=False, index=None, axis=None, including=None):
        with self.scope():
            self.depth += 1
            self.loops += loop
            if index:
                self.indices[index] = axis
            makers = [self.statement] * self.pick(1, 1, 1, 2, 2, 3)
            if including:
                makers[self.rng.randrange(len(makers))] = including
            return indent("\n".join(make() for make in makers))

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
            lambda: self.pick(self.scatter, self.store),
            *[self.define_loose] * (self.learned * (8 if self.depth == 0 else 2)),
            *[self.effect] * (2 * self.learned),
            *[self.idiom] * (6 * self.pythonic),
            lambda: nested and self.pick(self.branch, self.branch, self.while_loop),
            lambda: self.loops and self.chance(0.6) and self.leave(),
        )

    def idiom(self):
        raise NotImplementedError

    def assign(self, target, value):
        operator = self.pick("=", "=", "=", "+=", "+=", "-=")
        return f"{target} {operator} {value}{self.pick(' ', ' ', ' % 7')}".rstrip()

    def store(self):
        shape = self.shape()
        target = self.view(shape)
        if target is None:
            return None
        value = self.pick(lambda: self.array(shape), lambda: self.operand(shape, 1))
        sliced = target.endswith("]") and target not in self.arrays
        return self.assign(target if sliced else f"{target}[...]", value)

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

    def effect(self):
        shape = self.shape()
        target, plane = self.view(shape), self.view(AXES)

        def like():
            return f"{self.array(shape, 1)}.astype({target}.dtype, copy=False)"

        fields = {"target": target, "plane": plane, "like": like}
        return target and plane and self.fill(library.EFFECTS, shape, **fields)

    def typed(self, shape, depth=2):
        """A new array of the program's own dtype."""
        return f"{self.array(shape, depth)}.astype({self.dtype})"

    def declare(self, name, shape, dtype=None, *, fixed=False):
        self.arrays[name] = shape
        self.dtypes[name] = dtype
        if fixed:
            self.fixed.add(name)
        return name

    def define_array(self):
        shape = self.shape()
        view = self.view(shape)
        value, dtype = self.pick(
            view and (view, self.dtypes.get(view.removesuffix(".T").partition("[")[0])),
            (f"np.zeros(({', '.join(shape)},), {self.dtype})", self.dtype),
            lambda: (self.typed(shape), self.dtype),
            lambda: (self.array(shape), None),
        )
        return f"{self.declare(self.fresh('u'), shape, dtype)} = {value}"

    def define_vector(self, value):
        """A vector whose length is known only when it is there."""
        name, extent = self.fresh("u"), self.fresh("e")
        self.declare(name, (extent,), fixed=True)
        return f"{name} = {value}\n{extent} = len({name})"

    def define_loose(self):
        if self.depth > 0 or self.chance(0.3):
            return self.chance(0.4) and self.define_vector(f"np.ravel({self.loose()})")
        # Nothing depends on it, so it may be rounded, and its whole shape is compared.
        value = self.fill(library.SHAPING + library.INEXACT, self.shape())
        self.finals.append(self.fresh("r"))
        return f"{self.finals[-1]} = {value}"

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
        """Where paths meet, Triode refuses a variable whose dtype differs between them."""
        free = [name for name in self.arrays if name not in self.fixed]
        if not free:
            return None
        name = self.rng.choice(free)
        shape, dtype = self.arrays[name], self.dtypes[name]
        twins = [
            u for u in free if u != name and (self.arrays[u], self.dtypes[u]) == (shape, dtype)
        ]
        twin = dtype and twins and self.rng.choice(twins)
        return self.pick(
            twin and f"{name}, {twin} = {twin}, {name}",
            twin and f"{name}, {twin} = {twin}, {name}",
            twin and f"{name} = {twin}",
            lambda: f"{name} = ({self.array(shape)} % 7).astype({name}.dtype)",
            f"{name} = {name}{self.pick('[::-1]', '.copy()', ' + 1')}",
        )

    def for_loop(self, including=None):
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
        body = self.block(loop=True, index=name, axis=within, including=including)
        return f"for {name} in range({bounds}):\n{body}"

    def while_loop(self, including=None):
        name = self.fresh("q")
        test = f"{name} < {self.pick('k', '3', 'n')}"
        if self.chance(0.4):
            test += f" and {self.condition()}"
        body = self.block(loop=True, including=including)
        return f"{name} = 0\nwhile {test}:\n    {name} += 1\n{body}"

    def branch(self):
        text = f"if {self.condition()}:\n{self.block()}"
        return f"{text}\nelse:\n{self.block()}" if self.chance(0.4) else text

    def leave(self):
        before = self.pick("\n", lambda: f"\n{self.block()}\n")
        how = self.pick("break", "break", "continue", "continue", self.exit)
        return f"if {self.condition()}:{before}    {how}"

    def results(self):
        """Not everything, so that some temporaries are the optimiser's to remove."""
        names = [name for name in self.arrays if name not in SHAPES or self.chance(0.2)]
        names = [name for name in names if self.chance(0.4)]
        names += self.totals + self.counters + self.finals
        return f"return ({''.join(f'{name}, ' for name in names)}{self.array(self.shape(), 1)},)"
