"""Random programs that are hard on reverse mode: nonlinear, with writes in place, aliases and loops."""

import linecache
import random

import numpy as np

VECTORS = ("a", "b", "u", "v")
SCALARS = ("s", "x")
UNARY = (
    "np.sin({})",
    "np.tanh({})",
    "np.exp(-({}) ** 2)",
    "np.sqrt(1 + ({}) ** 2)",
    "abs({})",
    "-{}",
    "0.5 * {}",
)
BINARY = (
    "({} + {})",
    "({} - {})",
    "np.tanh({} * {})",
    "({} / (2 + np.cos({})))",
    "np.maximum({}, {})",
    "np.sin({}) * {}",
)


class Writer:
    def __init__(self, rng):
        self.rng = rng
        self.indices = []
        self.loops = 0

    def pick(self, *options):
        """Calls one of the options, or fills its fields: V a vector, S a scalar, I an index, and their names v and s."""
        option = self.rng.choice(options)
        if callable(option):
            return option()
        makers = {
            "V": self.vector,
            "S": self.scalar,
            "I": self.index,
            "v": lambda: self.rng.choice(VECTORS),
            "s": lambda: self.rng.choice(SCALARS),
        }
        first, *rest = option.split("$")
        return first + "".join(makers[part[0]]() + part[1:] for part in rest)

    def formula(self, leaf, depth):
        if depth == 0 or self.rng.random() < 0.3:
            return leaf()
        shape = self.rng.choice(self.rng.choice([UNARY, BINARY, BINARY]))
        return shape.format(*(self.formula(leaf, depth - 1) for _ in range(shape.count("{}"))))

    def index(self):
        return self.pick(
            "0",
            "-1",
            "2",
            "w[1]",
            "np.argmax($v)",
            *(
                f"{form}".format(k)
                for k in self.indices
                for form in ("{} % n", "w[{} % n]", "{} % n - 1") * 2
            ),
        )

    def scalar(self):
        leaves = (
            "$s",
            "$s",
            "$v[$I]",
            "$v[$I]",
            "A[$I, $I]",
            "$v.mean()",
            "$v.max()",
            "($v @ $v) / n",
            "np.prod(np.cos($v))",
            "0.3",
        )
        return self.formula(lambda: self.pick(*leaves), 2)

    def vector(self):
        leaves = (
            *["$v"] * 6,
            "$v[::-1]",
            "np.roll($v, 1)",
            "$v[w]",
            "A[$I]",
            "A[:, $I]",
            "(A @ $v) / n",
            "($v * $s)",
            "np.cumsum($v) / n",
            "np.sort($v)",
            "np.where($v > 0, $v, $s)",
            "A.min(axis=0)",
            "np.fft.ifft($v).real",
        )
        return self.formula(lambda: self.pick(*leaves), 2)

    def simple(self):
        return self.pick(
            "$v = 1.0 * $V", "$v = 1.0 * $V", "$v[:] = $V", "$v *= np.cos($V)", "$v += 0.3 * $V",
            "$s = np.float64($S)", "$s += 0.5 * $S", "$v[$I] = $S", "$v[$I] *= np.cos($S)", "A[$I, $I] += $S",
            "$v[1:-1] = np.tanh($v[2:] + $v[:-2] * $v[1:-1])", "$v[1:] -= 0.2 * ($v[1:] - $v[:-1])",
            "A[1:-1, 1:] += 0.1 * np.sin(A[2:, 1:] * A[:-2, :-1])", "A[$I] = $V", "A[:] = np.tanh(A @ A.T / n + $V)",
            "u, v = v, u", "a, u = u, a", "u, v = 0.9 * $V, u", "$v = $v", "$v = A[$I]", "$v[w] = $V", "np.add.at($v, w, 0.2 * $V)",
            "$v[$v > 0.2] *= np.cos($s)", "history.append(np.float64($S))",
        )  # fmt: skip

    def block(self, depth):
        lines = [line for _ in range(self.rng.randint(1, 3)) for line in self.statement(depth)]
        return [f"    {line}" for line in lines]

    def loop(self, depth):
        self.loops += 1
        index = f"i{self.loops}"
        if self.rng.random() < 0.25:
            head = [
                f"{index} = 0",
                self.pick(f"while {index} < 4 and np.cos($S) > -0.5:"),
                f"    {index} += 1",
            ]
        else:
            ranges = (
                "steps",
                "steps",
                "n",
                "1, n",
                "3",
                "n - 1, 0, -2",
                *(f"{k} % n" for k in self.indices),
            )
            head = [f"for {index} in range({self.rng.choice(ranges)}):"]
        self.indices.append(index)
        lines = head + self.block(depth - 1)
        self.indices.pop()
        return lines

    def statement(self, depth):
        roll = self.rng.random()
        if depth > 0 and roll < 0.35 and len(self.indices) < 2:
            return self.loop(depth)
        if depth > 0 and roll < 0.5:
            lines = [self.pick("if $S > 0.1:"), *self.block(depth - 1)]
            return lines + (["else:", *self.block(depth - 1)] if self.rng.random() < 0.4 else [])
        if self.indices and roll < 0.58:
            return [
                self.pick("if $S > 0.6:"),
                self.pick("    break", "    continue", "    return u * s, v, x, 0.0"),
            ]
        return [self.simple()]


def generate(seed):
    """A function, and a maker of its arguments."""
    rng = random.Random(seed)
    writer = Writer(rng)
    lines = [
        "n = len(a)",
        "u, v, s, x, history = np.cos(a), a * b, np.float64(x * x), np.float64(x), []",
    ]
    lines += [line for _ in range(rng.randint(1, 3)) for line in writer.statement(3)]
    lines.append("return u * s, v, x, float(np.sin(sum(history)))")
    text = "def f(a, b, A, w, x, steps):\n" + "".join(f"    {line}\n" for line in lines)
    name, scope = f"<smooth {seed}>", {"np": np}
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    exec(compile(text, name, "exec"), scope)
    scope["f"].text = text
    n, steps = rng.choice([4, 13, 14]), rng.randint(0, 6)

    def arguments():
        draws = np.random.default_rng(seed)
        a, b, *rows = draws.normal(size=(n + 2, n))
        return [a.copy(), b.copy(), np.array(rows), draws.integers(-n, n, n), 0.4, steps]

    return scope["f"], arguments
