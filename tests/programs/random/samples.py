"""Samples: a function's text together with the arguments to call it on, and NumPy's answers."""

import dataclasses
import functools
import itertools
import linecache
import math
import re
import warnings
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import toolbox
import watch

# Every program draws on the same parameters. `w` holds indices into an axis of length n.
SHAPES = {
    "a": ("n",),
    "b": ("n",),
    "c": ("m",),
    "w": ("n",),
    "A": ("n", "m"),
    "B": ("n", "m"),
    "S": ("n", "n"),
    "T": ("n", "m", "2"),
}
PARAMETERS = (*SHAPES, "n", "m", "k", "h", "x", "self")

_serial = itertools.count()


class Sizes(NamedTuple):
    """`k` usually lies within both axes; `h` is small, and may be negative."""

    n: int
    m: int
    k: int
    h: int


class Answer(NamedTuple):
    result: object
    """What the function returns, or the exception that it raises."""
    arguments: list
    printed: str
    work: float


@dataclass(frozen=True)
class Sample:
    body: str
    calls: tuple[Sizes, ...]
    dtypes: dict[str, str] = field(default_factory=dict)
    layouts: dict[str, str] = field(default_factory=dict)
    """Each is "fortran", "strided", "reversed" or "shifted"; the shifted arrays overlap."""
    seed: int = 0
    aliases: dict[str, str] = field(default_factory=dict)
    """The names that Triode sees in place of those in the body."""

    known = PARAMETERS

    @functools.cached_property
    def parameters(self):
        used = set(re.findall(r"(?<![.\w])\w+", self.body))
        sizes = re.findall(r"\b[nm](?= = |, m = )", self.body)
        return [name for name in self.known if name in used and name not in sizes]

    @property
    def plain_text(self):
        body = "".join(f"    {line}\n" for line in self.body.splitlines())
        return f"def f({', '.join(self.parameters)}):\n{body}"

    @property
    def text(self):
        # Strings and fields are matched too, so that they are passed over.
        words = re.compile(r"""(?<!f)"[^"\n]*"|'[^'\n]*'|\.?\w+""")
        return words.sub(lambda word: self.aliases.get(word[0], word[0]), self.plain_text)

    def function(self):
        name, text = f"<sample {next(_serial)}>", self.text
        linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
        scope = {"np": np, "math": math, "tb": toolbox}
        # The shrinker tries things such as `1[0]`, of which Python warns.
        with warnings.catch_warnings(action="ignore"):
            exec(compile(text, name, "exec"), scope)
        return scope["f"]

    def arguments(self, sizes):
        """Fresh ones, equal each time. The toolbox's globals are set for the call as well."""
        toolbox.TABLE[:] = np.array(sizes) % 5
        toolbox.OFFSET = sizes.h
        numbers = {**sizes._asdict(), "x": float(sizes.h + 1), "2": 2}
        shared = {}

        def argument(name):
            if name == "self":
                return toolbox.State(np.arange(sizes.n) % 4.0, sizes.h)
            return self._array(name, numbers, shared) if name in SHAPES else numbers[name]

        return [argument(name) for name in self.parameters]

    def _array(self, name, extents, shared):
        rng = np.random.default_rng([self.seed, PARAMETERS.index(name)])
        shape = tuple(extents[axis] for axis in SHAPES[name])
        low, high = (-extents["n"] // 4, max(extents["n"], 1)) if name == "w" else (-3, 6)
        dtype = self.dtypes.get(name, "int64" if name == "w" else "float64")

        def filled(*shape):
            return rng.integers(low, high, shape).astype(dtype)

        match self.layouts.get(name):
            case "fortran":
                return np.asfortranarray(filled(*shape))
            case "strided":
                return filled(*shape[:-1], 2 * shape[-1])[..., ::2]
            case "reversed":
                return filled(*shape)[::-1]
            case "shifted":
                whole = shared.setdefault((shape, dtype), filled(shape[0] + 1, *shape[1:]))
                return whole[1:] if name in "bB" else whole[:-1]
        return filled(*shape)

    @functools.cached_property
    def _watched(self):
        return watch.instrumented(self.plain_text)

    def expect(self, sizes):
        """NumPy's answer. It may raise UnsuitableError."""
        arguments = self.arguments(sizes)
        result, printed, work = watch.run(self._watched, arguments)
        return Answer(result, arguments, printed, work)

    def __reduce__(self):
        """Leaves out the cached code, which cannot be pickled."""
        return type(self), tuple(getattr(self, f.name) for f in dataclasses.fields(self))
