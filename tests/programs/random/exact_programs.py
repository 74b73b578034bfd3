"""Random programs made of the operations whose bits NumPy fixes, for arbitrary numbers.

What depends on the processor is kept out: the sign of a NaN, which of two zeros is the maximum,
and a cast to an int of a float that does not fit.
"""

import random

from exact_samples import ExactSample
from samples import Sizes

FLOATS = (
    "0.1 0.3 3.0 7.0 -1.5 0.5 2.0 49.0 1e-3 1e9 -0.0 1.0000001 134217729.0 1e-40 1e30 1e-310 1e300"
).split()
INTS = (
    "3 7 -5 255 1000003 2**31 2**32+1 2**53+1 2**62 2**63-1 -2**63 2**63 2**64-1 10**18 10**19"
).split()
MODULI = ("97", "1000003", "2**31", "(10**9 + 7)", "(2**61 - 1)")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# Where a pairwise sum changes its shape: at eight lanes, and at blocks of 128.
LENGTHS = (1, 2, 5, 7, 8, 9, 15, 16, 17, 23, 31, 64, 127, 128, 129, 135, 136, 137, 257, 300)
# The arguments, by the letters of their axes.
ARRAYS = {"n": ("a", "b"), "m": ("c",), "nm": ("A", "B"), "nm2": ("T",)}


class Writer:
    def __init__(self, rng):
        self.rng = rng
        self.arrays = {shape: list(names) for shape, names in ARRAYS.items()}
        self.scalars = []
        self.results = []
        self.serial = 0

    def pick(self, *options):
        """An option that is a function is called, so that only the chosen one is written."""
        option = self.rng.choice(options)
        return option() if callable(option) else option

    def name(self, letter, result=True):
        self.serial += 1
        self.results += [f"{letter}{self.serial}"] * result
        return f"{letter}{self.serial}"

    def sign(self):
        return self.pick(*"++--**/")

    def compared(self, operand):
        return f"{operand()} {self.pick(*COMPARISONS)} {operand()}"

    # Arrays.

    def array(self, shape, depth=2):
        if depth == 0:
            return self.pick(*self.arrays[shape])

        def inner():
            return self.array(shape, self.rng.randrange(depth))

        def other():
            narrower = {"nm": ("c", "a[:, None]"), "nm2": ("A[..., None]",)}.get(shape, ())
            return self.pick(inner, inner, inner, self.constant, *narrower)

        def axis():
            return self.rng.randrange(len(shape))

        return self.pick(
            *[lambda: f"({inner()} {self.sign()} {other()})"] * 5,
            lambda: f"({other()} {self.sign()} {inner()})",
            lambda: f"({inner()} * {other()} {self.pick(*'+-')} {inner()} * {other()})",
            lambda: f"({inner()} {self.pick('//', '%')} {other()})",
            lambda: f"np.sqrt(np.abs({inner()}))",
            lambda: (
                f"np.{self.pick('floor', 'ceil', 'trunc', 'rint', 'sqrt', 'negative')}({inner()})"
            ),
            lambda: f"np.round({inner()}, {self.pick(1, 2, -1)})",
            lambda: f"({inner()} ** {self.pick(2, 2, -1)})",
            lambda: f"{inner()}.astype(np.float{self.pick(32, 64)})",
            lambda: (
                f"np.where({inner()} {self.pick(*COMPARISONS)} {other()}, {inner()}, {other()})"
            ),
            lambda: f"(np.{self.pick('minimum', 'maximum')}({inner()}, {other()}) + 0.0)",
            lambda: f"np.{self.pick('cumsum', 'cumsum', 'cumprod')}({inner()}, axis={axis()})",
            lambda: f"({inner()} - {self.reduction(inner(), f'axis={axis()}, keepdims=True')})",
            lambda: self.narrowed(shape, depth - 1),
        )

    def narrowed(self, shape, depth):
        """From an array with more axes, or from none."""
        if shape == "nm2":
            return "T"

        def over(wider, axis):
            return lambda: self.reduction(self.array(wider, depth), f"axis={axis}")

        return self.pick(
            *{
                "n": (over("nm", 1), over("nm", -1), over("nm2", (1, 2)), self.of_integers),
                "m": (over("nm", 0), over("nm2", (0, 2)), lambda: self.reduction("A.T", "axis=1")),
                "nm": (over("nm2", 2), "(a[:, None] * c)"),
            }[shape]
        )

    def of_integers(self):
        return self.pick(
            lambda: f"{self.integers()}.astype(np.float{self.pick(32, 64)})",
            lambda: f"({self.integers()} / {self.pick('3', 'w', 'a')})",
            lambda: f"np.linspace({self.pick('-x', '0.1', '-1')}, {self.pick('x', '1')}, len(a))",
        )

    def integers(self):
        """NumPy's, which wrap."""
        return self.pick(
            "w",
            lambda: f"(w {self.pick(*'+-*%&^', '//')} {self.pick('w[::-1]', '3', '127', '7')})",
            lambda: f"w.astype(np.{self.pick('int8', 'uint16', 'int32', 'int64', 'uint64')})",
            "np.cumsum(w)",
            lambda: f"np.where(abs(a) < 1e9, a, 0).astype(np.int{self.pick(32, 64)})",
        )

    def reduction(self, array, options=""):
        method = self.pick("sum", "sum", "sum", "sum", "mean", "mean", "var", "std", "prod")
        return self.pick(f"{array}.{method}({options})", f"np.{method}({array}, {options})")

    # Scalars.

    def constant(self):
        return self.pick(*FLOATS, *FLOATS[:8], "x", "x", "x", "3", "10", *self.scalars * 3)

    def scalar(self, leaves, depth=2):
        if depth == 0:
            return self.pick(*leaves, *leaves, self.constant)

        def inner():
            return self.scalar(leaves, self.rng.randrange(depth))

        return self.pick(
            *[lambda: f"({inner()} {self.sign()} {inner()})"] * 6,
            lambda: f"({inner()} * {inner()} {self.pick(*'+-')} {inner()})",
            lambda: (
                f"{self.pick('abs', 'float', 'np.float32', 'np.float64', 'np.rint')}({inner()})"
            ),
            lambda: f"{self.pick('math', 'np')}.sqrt(abs({inner()}))",
            # The type of each of these depends on the path.
            lambda: f"{self.pick('min', 'max')}({inner()}, {inner()})",
            lambda: f"({inner()} if {self.compared(inner)} else {inner()})",
            lambda: f"({inner()} {self.pick('and', 'or')} {inner()})",
        )

    def integer(self, leaves, depth=2):
        """Python's, which do not wrap."""
        if depth == 0:
            return self.pick(*leaves, *leaves, lambda: f"({self.pick(*INTS)})")

        def inner():
            return self.integer(leaves, self.rng.randrange(depth))

        return self.pick(
            *[lambda: f"({inner()} {self.pick(*'+-**')} {inner()})"] * 4,
            lambda: f"({inner()} {self.pick('//', '%', '&', '^')} {inner()})",
            lambda: f"({inner()} {self.pick('**', '<<', '>>')} {self.pick(2, 3, 5)})",
            lambda: f"{self.pick('-', 'abs')}({inner()})",
            lambda: f"{self.pick('min', 'max')}({inner()}, {inner()})",
        )

    def observed(self, integer):
        """Something that depends on all of an int, and that fits a result."""
        return self.pick(
            lambda: f"{integer} % {self.pick(*MODULI)}",
            f"float({integer})",
            lambda: f"{integer} / {self.pick('3', 'h', '10**19', '7.0')}",
            lambda: f"{integer} {self.pick(*COMPARISONS)} {self.pick('x', 'float(h)', '2.0**63')}",
        )

    # Statements.

    def new_array(self):
        shape = self.pick("n", "n", "m", "nm", "nm", "nm2")
        value, name = self.array(shape), self.name("t")
        self.arrays[shape].append(name)
        return f"{name} = {value}"

    def total(self):
        value = self.reduction(self.array(self.pick("n", "n", "nm", "nm2"), self.pick(0, 1, 1, 2)))
        self.scalars.append(self.name("s"))
        return f"{self.scalars[-1]} = {value}"

    def other_totals(self):
        axis = self.pick("", "axis=0", "axis=1")
        value = self.pick(
            f"Z.sum({axis})",
            f"(Z - A).sum({axis})",
            "np.cumsum(Z, axis=0)",
            lambda: f"{self.integers()}.sum()",
            lambda: f"{self.array('n', 1)}[1:].sum()",
            lambda: f"np.count_nonzero({self.compared(lambda: self.array('n', 1))})",
            lambda: f"np.add.reduceat({self.array('n', 1)}, [0, len(a) // 3])",
        )
        return f"{self.name('r')} = {value}"

    def update(self):
        shape = self.pick("n", "nm")
        target = self.pick(*ARRAYS[shape])
        return self.pick(
            lambda: f"{target} {self.sign()}= {self.array(shape, 1)}",
            lambda: f"{target}[:] = {self.array(shape)}",
            f"for _ in range(3):\n    {target}[1:-1] = "
            f"({target}[:-2] + {self.constant()} * {target}[1:-1] + {target}[2:]) / {self.constant()}",
        )

    def guard(self):
        """Sometimes raises in the middle of a loop."""
        return self.pick(
            *[""] * 6,
            lambda: f"\n    if a[i] > {self.pick('1.5', '40.0', '1e6')}:\n        raise ValueError",
            "\n    if i == k:\n        raise IndexError",
            "\n    b[i] = 1.0 / (i - k)",
            "\n    b[i] = math.sqrt(a[i] + 30)",
            lambda: (
                f"\n    if b[i] < {self.pick('-2.0', 'x')}:\n        {self.pick('break', 'continue')}"
            ),
        )

    def loop(self):
        leaves = ["a[i]", "b[i]", "a[i - 1]", "float(a[i])", "A[i, 0]", "i"]
        total = self.name("s")
        start = self.pick("0.0", "0.0", "0", "1.0", "x", "a[0]", "math.inf")

        def step():
            return self.pick(
                lambda: f"{total} {self.pick(*'+++-*')}= {self.scalar(leaves, 1)}",
                lambda: f"{total} += {self.scalar(leaves)}",
                lambda: f"{total} = {self.scalar([*leaves, total, total])}",
                lambda: (
                    f"if {self.compared(lambda: self.scalar([*leaves, total], 0))}:"
                    f"\n        {total} = {self.scalar([*leaves, total, 'w[i]'], self.pick(0, 1))}"
                ),
                lambda: (
                    f"{self.pick('a', 'b')}[i] {self.pick('', '+')}= {self.scalar([*leaves, total])}"
                ),
            )

        order = self.pick(*["len(a)"] * 3, "1, len(a)", "len(a) - 1, -1, -1")
        body = f"    {step()}{self.guard()}" + self.pick("", lambda: f"\n    {step()}")
        self.scalars.append(total)
        return f"{total} = {start}\nfor i in range({order}):\n{body}"

    def nested_loops(self):
        term = self.scalar(["A[i, j]", "B[i, j]", "c[j]", "a[i]"], 1)
        rows, columns = "for i in range(len(A)):", "for j in range(len(c)):"
        out = self.name("r")
        return self.pick(
            f"{out} = 0.0\n{rows}\n    {columns}\n        {out} += {term}",
            f"{out} = c.copy()\n{rows}\n    {columns}\n        {out}[j] += {term}",
            f"{out} = a.copy()\n{columns}\n    {rows}\n        {out}[i] -= {term}",
            f"{out} = a.copy()\n{rows}\n    u = 0.0\n    {columns}\n        u += {term}\n    {out}[i] = u",
            f"{out} = np.zeros((len(c), 2), A.dtype)\n{columns}\n    for l in range(2):\n"
            f"        {rows}\n            {out}[j, l] += A[i, j] * T[i, 0, l]",
        )

    def built_in_total(self):
        item = self.scalar(["v", "float(v)", "float(v)"], self.pick(0, 1))
        function = self.pick("sum", "sum", "math.fsum", "max")
        return f"{self.name('r')} = {function}({item} for v in {self.pick('a', 'c')})"

    def python_ints(self):
        value, leaves = self.name("p", result=False), ["h", "k", "len(a)"]
        inside = [*leaves, "i", "int(w[i])", "int(w[i])"]
        loop = f"{value} = {self.pick(0, 1, 'h')}\nfor i in range(len(w)):\n    {value}"
        text = self.pick(
            lambda: f"{value} = {self.integer([*leaves, 'int(w[0])'])}",
            lambda: f"{loop} += {self.integer(inside, 1)}{self.guard()}",
            lambda: f"{loop} = ({value} * {self.integer(inside, 0)} + i) % {self.pick(*MODULI)}",
            lambda: (
                f"{value} = 1\nfor i in range(1, {self.pick(15, 25, 40)}):\n    {value} *= i + k"
            ),
        )
        return f"{text}\n{self.name('r')} = {self.observed(value)}"

    def statement(self):
        return self.pick(
            *[self.new_array, self.total, self.loop] * 3,
            *[self.python_ints, self.update] * 2,
            self.other_totals,
            self.nested_loops,
            self.built_in_total,
        )


def random_calls(rng, has_loops):
    """The second has enough work for threads, and only generated code is given it."""
    long, short = rng.choice(LENGTHS), rng.choice([1, 2, 3, 4])
    if long < 32:
        short = rng.choice([short, 7, 8, 9, 17])
    large = (rng.randint(9_000, 12_000) if has_loops else rng.randint(70_000, 140_000), 3)
    n, m = rng.choice([(long, short), (long, short), (short, long)])
    h = rng.choice([3, -7, 2**31, 2**53 + 1, 2**62, 2**63 - 1, -(2**63), rng.getrandbits(63)])
    k = rng.choice([rng.randrange(n), -1, -1])
    return Sizes(n, m, k, h), Sizes(*(large if n >= m else large[::-1]), k, h)


def generate(seed, scale=1):
    rng = random.Random(seed)
    writer = Writer(rng)
    statements = [writer.statement() for _ in range(scale * rng.choice([1, 2, 2, 3]))]
    body = "\n".join([*statements, f"return [{', '.join(writer.results)}]"])
    usual = rng.choice(["float64", "float32"])
    dtypes = {name: usual if rng.random() < 0.9 else "float64" for name in "abcABT"}
    dtypes["Z"] = "complex64" if usual == "float32" else "complex128"
    dtypes["w"] = rng.choice(["int64", "int64", "int32", "int16", "uint8", "uint64"])
    return ExactSample(body, random_calls(rng, " in " in body), dtypes, seed=seed)
