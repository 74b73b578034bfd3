"""Random programs. A seed always gives the same one."""

import dataclasses
import random
import re

from idioms import Idioms
from samples import SHAPES, Sample, Sizes
from watch import UnsuitableError

# Names that mean something else in C++, in the generated code or in the text form.
AWKWARD = """
    new delete double long template this auto switch default case namespace operator void char
    main errno NULL std linux unix EOF sin y0 i64 f64 size_t triode call work body end grain map
    loop let temp view reduce check carry select program index none python inf nan __x _0 i_1
    α Δt ρ é 速度 ν_x ﬁ
""".split()
VARIABLE = re.compile(r"(?<![.\w])(?:[abckhxABST]|[a-z]\d+)\b")


def random_calls(rng):
    """The first is ordinary: no slice of it is empty or could be broadcast."""

    def sizes(n, m):
        return Sizes(n, m, rng.randint(0, min(n, m)), rng.randint(-2, 2))

    n, m = rng.randint(5, 7), rng.randint(4, 6)
    return (
        Sizes(n, m + (m == n) * rng.choice([-1, 1]), 2, rng.choice([-1, 1, 2])),
        sizes(rng.randint(2, 9), rng.randint(2, 7)),
        rng.choice([sizes(rng.randint(0, 2), rng.randint(0, 3)), Sizes(n, n, n + 1, -2)]),
    )


def is_ordinary(sample):
    try:
        return not isinstance(sample.expect(sample.calls[0]).result, Exception)
    except UnsuitableError:
        return False


def random_aliases(rng, body):
    names = sorted(set(VARIABLE.findall(body)))
    names = rng.sample(names, min(len(names), len(AWKWARD), rng.choice([0, 0, 3, 99])))
    return dict(zip(names, rng.sample(AWKWARD, len(names))))


def extended(sample, writer, write, limit):
    """With one more statement, if NumPy accepts one of several on the first call."""
    for _ in range(10):
        with writer.scope() as saved:
            longer = dataclasses.replace(sample, body=f"{sample.body}\n{write()}")
            if len(longer.body) <= limit and is_ordinary(longer):
                saved.clear()
                return longer
    return sample


def generate(seed, scale=1):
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

    writer = Idioms(rng, dtype, dtypes)
    # The host compiler's time follows the length, so long programs are few.
    length = scale * rng.choice([100, 100, 100, 140, 140, 140, 180, 220, 260, 320])
    for _ in range(6 * scale):
        if len(sample.body) < length:
            sample = extended(sample, writer, writer.statement, length + 150 * scale)
    sample = extended(sample, writer, writer.results, len(sample.body) + 100 * scale)
    return dataclasses.replace(sample, aliases=random_aliases(rng, sample.body))
