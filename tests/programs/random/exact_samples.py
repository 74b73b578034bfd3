"""Samples whose arguments are arbitrary floats and ints near the limits."""

import math

import numpy as np
from oracle import outcome
from samples import SHAPES, Answer, Sample
from watch import UnsuitableError

ERRORS = (ArithmeticError, IndexError, ValueError)


def random_floats(rng, shape, dtype):
    """Of one character, since a single NaN or giant would hide the rounding of all the rest."""
    limits, values = np.finfo(dtype), rng.normal(size=shape)
    match rng.integers(10):
        case 0 | 1 | 2:
            values *= 10.0 ** rng.uniform(-3, 3, shape)
        case 3:
            values = 1 + values / 16
        case 4:
            values = np.round(values * 30) / rng.choice([2, 10])
        case 5:
            values = np.ldexp(values / 8, rng.choice([limits.minexp, limits.maxexp - 2]))
        case 6:
            edges = [0.0, -0.0, np.inf, -np.inf, np.nan, limits.max, limits.smallest_subnormal]
            values = np.where(rng.random(shape) < 0.1, rng.choice(edges, shape), values)
    return values.astype(dtype)


def random_ints(rng, shape, dtype):
    limits = np.iinfo(dtype)
    anywhere = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    near = rng.integers(0, 4, shape, dtype)
    return np.choose(
        rng.integers(4, size=shape), [anywhere, near, limits.max - near, limits.min + near]
    )


class ExactSample(Sample):
    """Its arrays are contiguous, since NumPy fixes the order of a sum only then."""

    known = (*SHAPES, "Z", "k", "h", "x")

    def arguments(self, sizes):
        extents = {**sizes._asdict(), "2": 2}

        def argument(name):
            rng = np.random.default_rng([self.seed, self.known.index(name)])
            if name == "x":
                return float(random_floats(rng, (1,), "float64")[0])
            if name in extents:
                return extents[name]
            shape = tuple(extents[axis] for axis in SHAPES.get(name, "nm"))
            if name == "w":
                return random_ints(rng, shape, self.dtypes.get(name, "int64"))
            if name == "Z":
                dtype = np.dtype(self.dtypes.get(name, "complex128"))
                return random_floats(rng, (*shape, 2), np.finfo(dtype).dtype).view(dtype)[..., 0]
            return random_floats(rng, shape, self.dtypes.get(name, "float64"))

        return [argument(name) for name in self.parameters]

    def expect(self, sizes):
        arguments = self.arguments(sizes)
        result = outcome(self.function(), arguments)
        if isinstance(result, Exception) and not isinstance(result, ERRORS):
            raise UnsuitableError(repr(result))
        return Answer(result, arguments, "", math.nan)
