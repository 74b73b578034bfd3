"""The ways in which a sample is compiled and run, each compared with NumPy."""

import random
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from oracle import MODES, assert_same
from samples import Sizes, UnsuitableError

import triode

# The verifier's and the interpreter's complaints. They are never a program's fault.
INTERNAL = re.compile(
    r"is not defined here|is defined twice|but is given|here, not|axes, not|does not take"
    r"|is out of bounds: axis|has not been given storage|is not carried|differ in type"
    r"|loops to leave|cannot leave a|changed nothing"
)
RUN_TIME_ERRORS = (IndexError, ValueError, ZeroDivisionError)
# Enough work for threads along either axis, with a remainder after the vector lanes.
LARGE = (Sizes(37, 41, 19, 2), Sizes(331, 277, 70, -1), Sizes(3, 1_031, 2, 1))


class Outcome(NamedTuple):
    kind: str
    """"passed", "refused", or what went wrong."""
    mode: str = ""
    detail: str = ""

    @property
    def failed(self):
        return self.kind not in ("passed", "refused")


class Trial:
    def __init__(self, sample):
        self.sample = sample
        self.function = sample.function()
        self.expected = self.answers(sample.calls)
        self.context = []

    def answers(self, calls):
        found = {}
        for sizes in calls:
            try:
                found[sizes] = self.sample.expect(sizes)
            except UnsuitableError:
                continue
        return found

    def compare(self, compiled, calls, *, first_error=False):
        """Of several possible errors, only an unoptimised program has to raise the first."""
        for sizes, expected in calls.items():
            self.context.append(sizes)
            arguments = self.sample.arguments(sizes)
            try:
                result = compiled(*arguments)
            except RUN_TIME_ERRORS as error:
                assert isinstance(expected, Exception), f"raised: {error!r}"
                assert not first_error or isinstance(expected, type(error)), (
                    f"exception: {error!r} instead of {expected!r}"
                )
            else:
                assert not isinstance(expected, Exception), f"missed: {expected!r}"
                assert_same(result, expected[0])
                assert_same(arguments, expected[1], "arguments")
            self.context.pop()

    def interpreter(self):
        compiled = triode.jit(self.function, **MODES["interpreter"])
        self.compare(compiled, self.expected, first_error=True)

    def shuffled(self):
        self.compare(triode.jit(self.function, **MODES["shuffled"]), self.expected)

    def cpu(self):
        calls = dict(list(self.expected.items())[:1]) | self.answers(LARGE)
        self.compare(triode.jit(self.function, **MODES["cpu"]), calls)

    def rewritten(self, backend="shuffled"):
        """Takes any legal steps, whether or not they pay."""
        ordinary = [s for s, answer in self.expected.items() if not isinstance(answer, Exception)]
        rng = random.Random(self.sample.seed)
        for sizes in ordinary[:1]:
            compiled = triode.jit(self.function, backend=backend)
            program = compiled.program(*self.sample.arguments(sizes))
            for steps in (rng.randint(0, 8), rng.randint(2, 6)):
                for _ in range(steps):
                    self.step(program, rng)
                if backend != "cpu":
                    self.compare(program, {sizes: self.expected[sizes]})
                assert_round_trip(program)
                program.optimize()
                self.context.append("auto")
            self.step(program, rng)
            self.compare(program, {sizes: self.expected[sizes]})

    def rewritten_cpu(self):
        self.rewritten("cpu")

    def step(self, program, rng):
        legal = [match for match in program.matches() if match.refusal is None]
        if not legal:
            return
        # By name first, or the transformations that match everywhere would crowd out the rest.
        name = rng.choice(sorted({match.name for match in legal}))
        match = rng.choice([match for match in legal if match.name == name])
        small = rng.randint(1, 3)
        options = {"MapTiling": {"tile_sizes": [small]}, "MoveMapIntoLoop": {"width": small}}
        self.context.append(f"{match} {options.get(name, '')}")
        program.apply(match, **options.get(name, {}))


def assert_round_trip(program):
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "first.tir"), Path(folder, "second.tir")
        program.save(first)
        triode.load(first).save(second)
        assert first.read_text() == second.read_text(), "text: it does not read back"


def judge(sample, modes):
    """The unoptimised interpreter goes first: it tells a refusal from a failure."""
    trial = Trial(sample)
    for mode in ("interpreter", *modes):
        trial.context.clear()
        try:
            getattr(trial, mode)()
        except Exception as error:
            refusal = isinstance(error, triode.CompileError) and not INTERNAL.search(str(error))
            kind = "refused" if refusal and mode == "interpreter" else type(error).__name__
            return Outcome(kind, mode, "\n".join(map(str, [str(error).strip(), *trial.context])))
    return Outcome("passed")
