"""Random expressions of a requested shape.

An extent is Python text such as "n - 1". Shapes agree by construction for ordinary sizes; at the
extremes they may not, and then Triode has to raise what NumPy raises.
"""

import contextlib
import copy
import re

import library
from samples import SHAPES

AXES = ("n", "m")
HELPERS = ("affine", "mirrored", "by_parity", "smeared", "scanned", "bumped", "repeated")
NARROW = ("int8", "uint8", "int16", "uint16", "uint32")
FIELD = re.compile(r"\{([^{}]*)\}")


class Terms:
    def __init__(self, rng, dtype):
        self.rng = rng
        self.dtype = f"np.{dtype}"
        # With few arrays, statements are likely to depend on each other.
        names = ["a", "A", *rng.sample("bbcBST", rng.randint(0, 3))]
        self.arrays = {name: SHAPES[name] for name in names}
        self.floats = ["x"]
        self.ints = ["k", "h"]
        self.indices = {}  # Each loop variable in scope, with the axis that it stays within.
        self.names = 0
        # How far a program strays from plain arithmetic, into NumPy's library and into Python.
        self.learned, self.pythonic = rng.choice([(0, 0), (0, 1), (0, 1), (1, 0), (1, 0), (1, 1)])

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

    def pick(self, *options):
        """One option; a function is called, and another is tried if it gives nothing."""
        while True:
            option = self.rng.choice(options)
            if found := option() if callable(option) else option:
                return found

    def chance(self, probability):
        return self.rng.random() < probability

    def within(self, axis):
        return [name for name, bound in self.indices.items() if bound == axis]

    def windows(self, axis):
        """The extents that a slice of this axis can have, each with the slices that have it."""
        if axis not in AXES:
            return {axis: [":", ":", "::-1"]}
        found = {
            axis: [":", ":", ":", ":", "::-1", f":{axis} + 2", f"-{axis}:"],
            f"{axis} - 1": ["1:", ":-1", "1:", ":-1", "-2::-1", ":0:-1"],
            f"{axis} - 2": ["1:-1", "2:", ":-2", "-2:0:-1"],
            f"{axis} // 2": ["1::2", f":{axis} // 2", "-2::-2", ":-1:2"],
            "2": [":2", "-2:", "1:3"],
        }
        for cut in ["k", *self.within(axis)]:
            found[cut] = [f":{cut}", f"{axis} - {cut}:"]
            found[f"{axis} - {cut}"] = [f"{cut}:", f":{axis} - {cut}"]
        found[f"min({axis}, 1)"] = [":1", "-1:"]
        return found

    def extent(self, axis):
        return axis if self.chance(0.55) else self.rng.choice(list(self.windows(axis)))

    def shape(self):
        axes = self.rng.choice(list(self.arrays.values()))
        kept = [self.extent(axis) for axis in axes if self.chance(0.85)] or [axes[0]]
        return tuple(reversed(kept) if self.chance(0.1) else kept)

    def index(self, axis):
        """Nearly always within the axis."""
        near = self.within(axis)
        if not near or self.chance(0.12):
            return self.pick(
                "0",
                "-1",
                "1",
                "h",
                "k - 1",
                f"({axis}) // 2",
                lambda: f"({self.integer(1)}) % ({axis})",
                lambda: axis == "n" and f"w[{self.index('n')}]",
            )
        i = self.rng.choice(near)
        if self.chance(0.6):
            return i
        return self.pick(
            f"{i} - 1",
            f"{axis} - 1 - {i}",
            f"{i} // 2",
            f"-{i}",
            f"({i} + 1) % {axis}",
            f"min({i} + 1, {axis} - 1)",
            f"max({i} - k, 0)",
            f"{i} - h",
            axis == "n" and f"w[{i}]",
        )

    def element(self):
        name, axes = self.rng.choice(list(self.arrays.items()))
        return f"{name}[{', '.join(map(self.index, axes))}]"

    def view(self, shape):
        """Part of a named array, if one is found."""
        for _ in range(8):
            name, axes = self.rng.choice(list(self.arrays.items()))
            if len(axes) < len(shape):
                continue
            flipped = len(shape) > 1 and self.chance(0.25)
            kept = sorted(self.rng.sample(range(len(axes)), len(shape)))
            wanted = dict(zip(kept, shape[::-1] if flipped else shape))
            parts = [
                self.windows(axis).get(wanted[k]) if k in wanted else [self.index(axis)]
                for k, axis in enumerate(axes)
            ]
            if all(parts):
                index = [self.rng.choice(options) for options in parts]
                text = name if set(index) == {":"} else f"{name}[{', '.join(index)}]"
                return f"{text}.T" if flipped else text
        return None

    def integer(self, depth=2):
        if depth == 0 or self.chance(0.3):
            return self.pick(*self.ints, *self.indices, *self.indices, *AXES, "1", "2", "3")
        p, q = self.integer(depth - 1), self.integer(depth - 1)
        return self.pick(
            f"({p} + {q})",
            f"({p} - {q})",
            f"({p} * {q})",
            f"({p} // {self.pick('2', '3', '-2', q)})",
            f"({p} % {self.pick('2', '3', '-3', q)})",
            f"{self.pick('min', 'max')}({p}, {q})",
            f"abs({p})",
            lambda: f"int({self.element()})",
            lambda: f"({p} if {self.condition(0)} else {q})",
            *[lambda: self.built_in_integer(p, q)] * (2 * self.pythonic),
        )

    def built_in_integer(self, p, q):
        return self.pick(
            f"{self.pick('math.floor', 'math.ceil', 'math.trunc', 'round', 'int')}({p} / 2)",
            f"math.gcd({p}, {q})",
            f"divmod({p}, {self.pick('3', '-2')})[{self.pick('0', '1')}]",
            f"({p} {self.pick('&', '|', '^')} {q})",
            self.pick(f"({p} >> 1)", f"({p} << 2)", f"pow({p}, 2)", f"(~{p})", "tb.OFFSET"),
            f"({p} {self.pick('and', 'or')} {q})",
            f"{self.pick('sum', 'max', 'min')}([{p}, {q}, 1])",
            f"({p}, {q}, 2)[{self.pick('0', '-2', 'h')}]",
            f"len(range({p}, {q}, {self.pick('2', '-1')}))",
            lambda: f"int({self.condition(0)})",
            lambda: f"tb.find({self.array((self.rng.choice(AXES),), 0)}, {p})",
        )

    def scalar(self, depth=2):
        if depth == 0 or self.chance(0.25):
            return self.pick(self.element, self.element, *self.floats, lambda: self.integer(1))
        p, q = self.scalar(depth - 1), self.scalar(depth - 1)
        return self.pick(
            f"({p} + {q})",
            f"({p} - {q})",
            f"({p} * {q})",
            f"({p} % 5)",
            f"np.{self.pick('minimum', 'maximum')}({p}, {q})",
            lambda: f"(float({p}) if {self.condition(0)} else float({q}))",
            lambda: self.reduction((), depth),
            lambda: self.product((), depth),
            lambda: f"{self.ragged()}.{self.pick('sum()', 'size')}",
            lambda: self.learned and self.fill(library.REDUCTIONS, ()),
            lambda: self.learned and self.chance(0.4) and f"np.sum({self.loose()})",
            lambda: self.pythonic and self.folded(),
            lambda: self.pythonic and f"tb.snap({self.elementary(f'float({p} % 7)')})",
        )

    def elementary(self, p):
        name = self.pick("sqrt", "exp", "sin", "log1p", "tanh")
        return self.pick(
            f"math.{name}({p})", f"math.hypot({p}, math.pi)", f"{p} ** 1.5", f"{p} / 3"
        )

    def comprehension(self, extent, item, *, filtered=False):
        with self.scope():
            name = self.fresh("j")
            self.indices[name] = extent
            test = f" if {self.condition(0)}" if filtered and self.chance(0.5) else ""
            return f"{item()} for {name} in range({extent}){test}"

    def folded(self):
        items = self.comprehension(
            self.rng.choice([*AXES, "2"]), lambda: f"float({self.scalar(1)})", filtered=True
        )
        return self.pick(f"sum(({items}), 0.0)", f"sum([{items}], x)", f"max({items})")

    def condition(self, depth=1):
        relation = self.pick("<", "<=", "==", "!=", ">")
        return self.pick(
            lambda: f"{self.integer(1)} {relation} {self.integer(1)}",
            lambda: f"{self.element()} {relation} {self.scalar(0)}",
            lambda: f"{self.integer(0)} % 2 == 0",
            lambda: depth and f"({self.condition(0)} {self.pick('and', 'or')} {self.condition(0)})",
            lambda: depth and f"{self.mask(self.shape(), 0)}.{self.pick('any', 'all')}()",
            lambda: self.pythonic and self.logical(relation),
        )

    def logical(self, relation):
        p, q, r = self.integer(0), self.integer(0), self.scalar(0)
        return self.pick(
            f"{p} {relation} {r} <= {q}",
            f"(not {p} {relation} {q})",
            f"{p} {self.pick('in', 'not in')} (1, {q})",
            f"bool({r})",
            lambda: f"any(z {relation} {p} for z in {self.array((self.rng.choice(AXES),), 0)})",
        )

    def mask(self, shape, depth):
        relation = self.pick("<", ">", "!=")
        return f"({self.array(shape, depth)} {relation} {self.operand(shape, 0)})"

    def ragged(self):
        """A vector whose length is hard to foresee."""
        shape = (self.rng.choice(AXES),)
        whole = self.array(shape, 0)
        begin, end = (self.pick("", self.integer(1)) for _ in range(2))
        step = self.pick("", "", "2", "-1", "-2", "3", "h")
        return self.pick(f"{whole}[{begin}:{end}:{step}]", f"{whole}[{self.mask(shape, 0)}]")

    def operand(self, shape, depth):
        """Something that broadcasts to the shape."""
        return self.pick(
            lambda: self.array(shape, depth),
            lambda: self.array(shape, depth),
            lambda: self.pick("1", "2", "2.0", self.scalar(min(depth, 1))),
            lambda: len(shape) > 1 and self.array(shape[1:], depth),
            lambda: len(shape) > 1 and f"{self.array(shape[:-1], depth)}[..., None]",
        )

    def created(self, shape):
        size, extents = " * ".join(f"({e})" for e in shape), f"({', '.join(shape)},)"
        return self.pick(
            f"np.{self.pick('zeros', 'ones')}({extents}, {self.dtype})",
            lambda: f"np.full({extents}, {self.scalar(0)}, {self.dtype})",
            f"np.arange({size})" if len(shape) == 1 else f"np.arange({size}).reshape{extents}",
        )

    def array(self, shape, depth=2):
        if depth == 0 or self.chance(0.15):
            return (self.chance(0.95) and self.view(shape)) or self.created(shape)
        p = self.array(shape, depth - 1)

        def q():
            return self.operand(shape, depth - 1)

        def arithmetic():
            return f"({p} {self.pick('+', '+', '-', '*')} {q()})"

        return self.pick(
            *[arithmetic] * 5,
            lambda: f"({q()} - {p})",
            lambda: self.pick(f"({p} % 5)", f"({p} // 2)", f"(-{p})", f"np.abs({p})"),
            lambda: f"np.{self.pick('minimum', 'maximum')}({p}, {q()})",
            lambda: f"np.where({self.mask(shape, 0)}, {p}, {q()})",
            lambda: self.rearranged(p, shape, depth - 1),
            lambda: self.rearranged(p, shape, depth - 1),
            lambda: len(shape) < 3 and self.reduction(shape, depth),
            lambda: len(shape) < 3 and self.product(shape, depth),
            *[lambda: self.from_library(shape)] * (4 * self.learned),
            *[lambda: self.called(p), lambda: self.listed(shape)] * self.pythonic,
        )

    def called(self, p):
        name, d = f"tb.{self.rng.choice(HELPERS)}", self.integer(0)
        return self.pick(
            f"{name}({p})",
            f"{name}({p}, {d})",
            f"{name}(d={d}, v={p})",
            f"{name}(*({p}, {d}))",
            f"tb.affine({p}, scale={d})",
            f"tb.applied({name}, {p}, d={d})",
            f"tb.applied(lambda z, y={d}: z * y - h, {p})",
            f"tb.adder({d})({p})",
            f"tb.State({p}).doubled",
        )

    def listed(self, shape):
        items = self.comprehension(
            shape[0], lambda: self.array(shape[1:], 1) if shape[1:] else self.scalar(1)
        )
        return f"np.array([{items}], {self.dtype}).reshape({', '.join(shape)})"

    def from_library(self, shape):
        return self.pick(
            *[lambda: f"({self.fill(library.ELEMENTWISE, shape)})"] * 4,
            lambda: len(shape) < 3 and self.fill(library.REDUCTIONS, shape),
            lambda: f"np.resize({self.loose()}, ({', '.join(shape)},))",
        )

    def loose(self):
        """A number or an array, of a shape that the generator does not know."""
        if self.chance(0.75):
            return self.fill(library.SHAPING, self.shape())
        return f"tb.snap({self.fill(library.INEXACT, self.shape())})"

    def fill(self, templates, shape, **given):
        """Fills one template. A field is a name below, or choices between bars."""
        n, m = (self.extent(axis) if self.chance(0.3) else axis for axis in AXES)
        length = self.rng.choice([n, m])
        along = self.rng.randint(0, len(shape))

        def of(*shape):
            # One template within another is a rarity, or programs would be slow to compile.
            return self.array(shape, int(self.chance(0.15)))

        def ints():
            return f"{of(*shape)}.astype(np.{self.pick('int64', 'int32')})"

        fields = {
            "p": lambda: of(*shape),
            "q": lambda: of(*shape),
            "o": lambda: self.operand(shape, 0),
            "small": lambda: f"({of(*shape)} % 7)",
            "ints": ints,
            "narrow": lambda: f"({ints()} * 29).astype(np.{self.rng.choice(NARROW)})",
            "complex": lambda: f"({of(*shape)} + 1j * {of(*shape)})",
            "holes": lambda: f"np.where({self.mask(shape, 0)}, np.nan, {of(*shape)})",
            "mask": lambda: self.mask(shape, 0),
            "whole": lambda: of(*shape[:along], length, *shape[along:]),
            "vector": lambda: of(length),
            "down": lambda: of(n),
            "across": lambda: of(m),
            "matrix": lambda: of(n, m),
            "square": lambda: self.view((n, n)) or f"({of(n)}[:, None] - {of(n)})",
            "cube": lambda: self.view((n, m, "2")) or f"({of(n, m)}[..., None] * np.arange(1, 3))",
            "int": lambda: self.integer(1),
            "along": str(along),
            "axis": str(self.rng.randrange(-len(shape), len(shape)) if shape else 0),
            "shape": f"({', '.join(shape)},)",
            "dtype": self.dtype,
            **given,
        }

        def filled(match):
            found = fields.get(match[1]) or self.rng.choice(match[1].split("|"))
            return found() if callable(found) else found

        text = self.rng.choice(templates)
        while FIELD.search(text):
            text = FIELD.sub(filled, text)
        return text

    def rearranged(self, p, shape, depth):
        axis = self.rng.randrange(len(shape))
        return self.pick(
            f"{p}.copy()",
            f"{p}[::-1]",
            f"{p}.astype({self.pick(self.dtype, 'np.int32', 'np.int64')})",
            f"{p}.ravel().reshape({', '.join(shape)})",
            f"np.cumsum({p}, axis={axis})",
            f"np.roll({p}, {self.pick('1', '-1', 'h')}, axis={axis})",
            f"np.concatenate(({p}[k:], {p}[:k]))",
            shape[0] == "n" and f"{p}[w]",
            lambda: f"{self.array(shape[::-1], depth)}.T",
            lambda: f"{self.array(shape[::-1], depth)}.reshape({', '.join(shape)})",
            lambda: self.window_of(shape, depth),
        )

    def window_of(self, shape, depth):
        for axis in AXES:
            if slices := self.windows(axis).get(shape[0]):
                return f"{self.array((axis, *shape[1:]), depth)}[{self.rng.choice(slices)}]"
        return None

    def reduction(self, shape, depth):
        method = self.pick("sum", "sum", "sum", "max", "min")
        if not shape:
            return f"{self.array(self.shape(), depth - 1)}.{method}()"
        axis = self.rng.randint(0, len(shape))
        whole = (*shape[:axis], self.extent(self.rng.choice(AXES)), *shape[axis:])
        return f"{self.array(whole, depth - 1)}.{method}(axis={axis})"

    def product(self, shape, depth):
        inner = self.extent(self.rng.choice(AXES))
        cut = 1 if len(shape) == 2 else self.rng.randint(0, len(shape))
        left = self.array((*shape[:cut], inner), depth - 1)
        return f"({left} @ {self.array((inner, *shape[cut:]), depth - 1)})"
