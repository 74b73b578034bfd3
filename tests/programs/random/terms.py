"""Random expressions of a requested shape.

An extent is Python text such as "n - 1". Shapes agree by construction for ordinary sizes; at the
extremes they may not, and then Triode has to raise what NumPy raises.
"""

from samples import SHAPES

AXES = ("n", "m")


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
        self.helpers = []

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
        )

    def condition(self, depth=1):
        relation = self.pick("<", "<=", "==", "!=", ">")
        return self.pick(
            lambda: f"{self.integer(1)} {relation} {self.integer(1)}",
            lambda: f"{self.element()} {relation} {self.scalar(0)}",
            lambda: f"{self.integer(0)} % 2 == 0",
            lambda: depth and f"({self.condition(0)} {self.pick('and', 'or')} {self.condition(0)})",
            lambda: depth and f"{self.mask(self.shape(), 0)}.{self.pick('any', 'all')}()",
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
            lambda: self.helpers and f"{self.rng.choice(self.helpers)}({p}, {self.integer(0)})",
        )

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
