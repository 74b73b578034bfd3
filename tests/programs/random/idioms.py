"""Random statements that lean on Python: lists, objects, closures, iterators and exceptions."""

from statements import Statements, indent
from terms import AXES


class Idioms(Statements):
    def __init__(self, rng, dtype, dtypes):
        super().__init__(rng, dtype, dtypes)
        self.methods = []  # Each writes a statement that works on an object in scope.
        if self.pythonic and self.chance(0.3):
            self.declare("self.u", ("n",), fixed=True)
            self.ints.append("self.step")
            self.methods.append(lambda: f"self.relax({self.integer(1)})")

    def idiom(self):
        nested = self.depth < 2
        return self.pick(
            *[self.collect, self.iterate, self.iterate] * nested,
            *[self.define_record, self.define_state, self.define_tally] * (self.depth == 0),
            *[self.define_closure, self.change_form] * (self.depth == 0),
            lambda: nested and self.pick(self.resize_in_loop, self.widen_in_loop, self.loop_else),
            *[lambda: self.rng.choice(self.methods)()] * (3 * bool(self.methods)),
            lambda: self.pick(self.unpack, self.guard, self.show),
            lambda: self.pick(self.unpack, self.guard, self.show),
        )

    def loop(self, including):
        return self.for_loop(including) if self.chance(0.7) else self.while_loop(including)

    def sometimes(self, statement):
        return f"if {self.condition(0)}:\n    {statement}" if self.chance(0.4) else statement

    def collect(self):
        """A list that grows in a loop. An array that it holds must not be written: it is new."""
        name, shape = self.fresh("l"), self.shape()[:1] * self.chance(0.4)

        def item():
            return self.typed(shape, 1) if shape else f"np.float64({self.scalar(1)})"

        def change():
            grow = self.sometimes(f"{name}.append({item()})")
            shrink = f"if len({name}) > 2:\n    {name}.pop()"
            return f"{grow}\n{shrink}" if self.chance(0.15) else grow

        text = f"{name} = [{item() * self.chance(0.3)}]\n{self.loop(change)}"
        whole = (
            f"np.array({name}{self.pick('[:]', '[1:]', '[::-1]') * self.chance(0.2)}, {self.dtype})"
        )
        if not shape and self.chance(0.3):
            use = self.pick(f"sum({name})", f"{name}[-1] if {name} else 0.0", f"len({name})")
            return f"{text}\n{self.define_total(use)}"
        return f"{text}\n{self.define_vector(f'{whole}.ravel()')}"

    def define_total(self, value):
        name = self.fresh("s")
        self.floats.append(name)
        self.totals.append(name)
        return f"{name} = np.float64({value})"

    def iterate(self):
        axis, index = self.rng.choice(AXES), self.fresh("i")
        value, other = self.fresh("v"), self.fresh("v")
        row = self.shape()[:1] * self.chance(0.3)
        source, second = self.array((axis, *row), 1), self.array((axis,), 0)
        header, indexed, paired = self.pick(
            (f"{value} in {source}", False, False),
            (f"{value} in reversed({source})", False, False),
            (f"{index}, {value} in enumerate({source})", True, False),
            (f"{value}, {other} in zip({source}, {second}[1:])", False, True),
            (f"{index}, ({value}, {other}) in enumerate(zip({source}, {second}))", True, True),
            (f"{index}, {value} in zip(reversed(range({axis})), {source})", True, False),
        )
        with self.scope():
            if row:
                self.declare(value, row, fixed=True)
            self.floats += [value] * (3 * (not row)) + [other] * (3 * paired)
            return f"for {header}:\n{self.block(loop=True, index=indexed and index, axis=axis)}"

    def loop_else(self):
        return f"{self.loop(self.leave)}\nelse:\n{self.block()}"

    def resize_in_loop(self):
        name, start = self.fresh("z"), self.typed((self.rng.choice(AXES),), 1)

        def change():
            value = self.pick(
                f"{name}[{name} != {self.integer(0)}]",
                f"{name}[{self.pick('1:', '::-2', ':-1')}]",
                f"np.append({name}, {self.dtype}({self.scalar(0)}))",
            )
            return self.sometimes(f"{name} = {value}")

        return f"{name} = {start}\n{self.loop(change)}\n{self.define_vector(name)}"

    def widen_in_loop(self):
        """An int that becomes a float, and None that becomes a number."""
        name = self.fresh("t")
        if self.chance(0.6):
            loop = self.loop(lambda: f"{name} += {self.scalar(1)}")
            return f"{name} = 0\n{loop}\n{self.define_total(name)}"
        item, vector = self.fresh("v"), self.array((self.rng.choice(AXES),), 1)
        test = f"{name} is None or {item} > {name}"
        if self.chance(0.5):
            test = f"{self.condition(0)} and ({test})"
        loop = f"for {item} in {vector}:\n    if {test}:\n        {name} = {item}"
        return f"{name} = None\n{loop}\n{self.define_total(f'0 if {name} is None else {name}')}"

    def change_form(self):
        """Outside loops and branches, a name may become anything."""
        if self.totals and self.chance(0.5):
            name = self.totals.pop()
            self.finals.append(name)
            return f"{name} = {self.pick('int', 'float', 'np.float32', 'np.int32')}({name})"
        names = [name for name in self.arrays if name[0] == "u" and name not in self.fixed]
        if not names:
            return None
        shape = self.shape()
        value = self.array(shape)
        return f"{self.declare(self.rng.choice(names), shape)} = {value}"

    def unpack(self):
        shape, name, number = self.shape(), self.fresh("u"), self.fresh("p")
        array, value = self.array(shape, 1), self.integer(1)
        self.declare(name, shape)
        self.ints.append(number)
        return self.pick(
            f"{name}, {number} = {array}, {value}",
            f"[{number}, *_], {name} = ({value}, 1, 2), {array}",
            f"{name} = ({array}, ({number} := {value}))[0]",
        )

    def guard(self):
        test = f"{self.condition(0)} or {self.condition(0)}"
        error = self.pick("ValueError", "RuntimeError", "IndexError")
        return self.pick(
            f"assert {test}",
            f'assert {test}, "a \\"quoted\\" {{message}} at 100%s"',
            f'if not ({test}):\n    raise {error}(f"at {{{self.integer(0)}}}")',
        )

    def define_record(self):
        name, shape = self.fresh("o"), self.shape()
        p, q = (self.pick(self.view(shape), lambda: self.typed(shape, 1)) for _ in range(2))
        value, fields = self.pick(
            (f"tb.Pair({p}, {q})", (".left", ".right")),
            (f"tb.Pair(right={q}, left={q}, count=h)._replace(left={p})", (".left", "[1]")),
            (f"dict(left={p}, right={q})", ('["left"]', '["right"]')),
            (f"[{p}, {q}]", ("[0]", "[-1]")),
        )
        for field, array in zip(fields, (p, q)):
            dtype = self.dtype if array.endswith(f"({self.dtype})") else None
            self.declare(name + field, shape, dtype, fixed="Pair" in value)
        if "Pair" in value:
            self.ints.append(f"{name}.count")
            self.declare(f"{name}.gap()", shape, fixed=True)
        return f"{name} = {value}"

    def define_state(self):
        name, shape = self.fresh("o"), self.shape()
        text = f"{name} = tb.State({self.typed(shape, 1)}{self.pick(')', ', step=h)')}"
        self.declare(f"{name}.u", shape, self.dtype)
        self.ints.append(f"{name}.step")
        self.counters.append(f"{name}.step")
        self.finals.append(f"{name}.u")
        self.methods += [lambda: f"{name}.advance()", lambda: f"{name}.relax({self.integer(1)})"]
        return f"{text}\n{self.loop(self.rng.choice(self.methods[-2:]))}"

    def define_tally(self):
        name = self.fresh("o")
        text = f"{name} = tb.Tally({self.scalar(0)})"
        self.floats.append(f"{name}.total")
        self.totals.append(f"{name}.total")
        self.counters.append(f"{name}.count")
        self.methods.append(lambda: f"{name}.add({self.scalar(1)}{self.pick(')', ', weight=h)')}")
        return f"{text}\n{self.loop(self.methods[-1])}"

    def show(self):
        """Adding zero drops the sign of a zero, which depends on the order of a sum."""
        value = self.pick(lambda: self.scalar(1), lambda: self.array(self.shape(), 1))
        number = self.integer(1)
        return self.pick(
            f"print({value} + 0)",
            f'print({number}, {value} + 0, sep=" | ", end="%s\\n")',
            f'print(f"at {{{self.integer(0)}:3d}}:", "%.1f" % ({number}))',
        )

    def define_closure(self):
        """A function that reads and writes the arrays around it, and may return early."""
        name, shape = self.fresh("g"), self.shape()
        array, number = self.fresh("u"), self.fresh("p")
        default = self.integer(0)
        with self.scope():
            # Assigning to an outer name would make it local.
            self.fixed = set(self.arrays)
            self.totals, self.counters = [], []
            self.declare(array, shape)
            self.ints.append(number)
            self.exit = f"return {self.typed(shape, 0)}"
            body = f"{self.block()}\n{indent(f'return {self.typed(shape)}')}"

        def call():
            ending = self.pick(")", f", {self.integer(1)})", f", {number}={self.integer(0)})")
            value = f"{name}({self.array(shape, 1)}{ending}"
            return f"{self.declare(self.fresh('u'), shape, self.dtype)} = {value}"

        self.methods.append(call)
        return f"def {name}({array}, {number}={default}):\n{body}\n{call()}"
