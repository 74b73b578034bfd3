"""The ways in which a sample is compiled and run, each compared with NumPy."""

import contextlib
import io
import math
import random
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import gpu
from exact_samples import ExactSample
from oracle import MODES, assert_same, builtin_type, outcome
from steps import random_step
from toolbox import State
from watch import BUDGET, ERRORS, UnsuitableError

import triode

# The verifier's and the interpreter's complaints. They are never a program's fault.
INTERNAL = re.compile(
    r"is not defined here|is defined twice|but is given|here, not|axes, not|does not take"
    r"|is out of bounds: axis|has not been given storage|is not carried|differ in type"
    r"|loops to leave|cannot leave a|changed nothing"
)
# What is added to the longer and the shorter axis: from a few vectors to enough work for threads.
# The numbers are even, so that a variant which depends on parity still fits.
LADDER = ((14, 10), (62, 46), (326, 270))
LOPSIDED = (1_026, 2)
# The interpreter is given no call with so many elements.
INTERPRETED = 5_000
ANOTHER_VARIANT = re.compile(r"call program\(\) again|requires|must have s|overlap, and")
VALUES = ("result", "arguments", "Not equal", "Arrays are")
AGREED = ("passed", "refused", "limited", "unusable")


class Outcome(NamedTuple):
    kind: str
    """One of AGREED, or what went wrong. A limited sample has a value that compiled code says it
    cannot hold, and for an unusable one NumPy gives no yardstick."""
    mode: str = ""
    detail: str = ""
    calls: int = 0
    """How many calls were compared."""

    @property
    def failed(self):
        return self.kind not in AGREED

    @property
    def symptom(self):
        """What shrinking must preserve, or it would drift to another fault."""
        complaint = re.sub(r"^<.*?error: |'.*?'|\d+", "", self.detail)[:12]
        return self.kind, self.mode, "" if complaint.startswith(VALUES) else complaint


def observed(arguments):
    return [tuple(vars(a).values()) if isinstance(a, State) else a for a in arguments]


class Trial:
    exact = False
    shunned = ()
    """How the names of the steps that are not to be taken start."""

    def __init__(self, sample, listener=None):
        self.listener = listener
        self.sample = sample
        self.function = sample.function()
        self.expected = {sizes: found for sizes in self.usual() if (found := self.answer(sizes))}
        self.ordinary = [s for s, a in self.expected.items() if not isinstance(a.result, Exception)]
        self.context = []
        self.calls = 0

    def usual(self):
        return self.sample.calls

    def note(self, event):
        """Says what is about to be done, in case the process does not survive it."""
        self.context.append(event)
        if self.listener:
            self.listener("\n".join(map(str, self.context)))

    def answer(self, sizes):
        try:
            return self.sample.expect(sizes)
        except UnsuitableError:
            return None

    def larger(self, example):
        """Calls like the example, as far up the ladder as the growth of their work allows."""

        def like(long, short):
            n, m = (long, short) if example.n >= example.m else (short, long)
            return example._replace(n=example.n + n, m=example.m + m)

        work, elements, growth = self.expected[example].work, max(example.n * example.m, 1), 0
        for sizes in (like(*rung) for rung in LADDER):
            scale = sizes.n * sizes.m / elements
            if work * scale**growth > BUDGET or not (found := self.answer(sizes)):
                return
            yield sizes, found
            growth = math.log(max(found.work, 1) / max(work, 1), scale)
            work, elements = found.work, sizes.n * sizes.m
        if growth < 1.1 and (found := self.answer(like(*LOPSIDED))):
            yield like(*LOPSIDED), found

    def compare(self, compiled, calls):
        """The arguments are compared even after an exception."""
        for sizes, expected in calls:
            self.note(sizes)
            arguments = self.sample.arguments(sizes)
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                result = outcome(compiled, arguments)
            if isinstance(result, triode.CompileError) or is_limit(result):
                raise result
            if isinstance(expected.result, Exception):
                assert isinstance(result, Exception), f"missed: {expected.result!r}"
                assert builtin_type(result) is builtin_type(expected.result), (
                    f"exception: {result!r} instead of {expected.result!r}"
                )
            else:
                assert not isinstance(result, Exception), f"raised: {result!r}"
                assert_same(result, expected.result, exact=self.exact)
                assert printed.getvalue() == expected.printed, f"printed: {printed.getvalue()}"
            ours, theirs = observed(arguments), observed(expected.arguments)
            assert_same(ours, theirs, "arguments", exact=self.exact)
            self.calls += 1
            self.context.pop()

    def compare_fitting(self, program, calls):
        """A program serves only the calls of one variant."""
        for call in calls:
            try:
                self.compare(program, [call])
            except triode.CompileError as error:
                if not ANOTHER_VARIANT.search(str(error)):
                    raise
                self.context.pop()

    def interpreter(self):
        compiled = triode.jit(self.function, **MODES["interpreter"])
        self.compare(compiled, self.expected.items())

    def shuffled(self):
        self.compare(triode.jit(self.function, **MODES["shuffled"]), self.expected.items())

    def cpu(self, backend="cpu"):
        """The host compiler runs once. Every eighth sample spends that on its oddest call."""
        for example in self.ordinary[-1:] if self.sample.seed % 8 == 7 else self.ordinary[:1]:
            program = self.program(example, backend)
            program.optimize()
            self.compare_widely(program, example)

    def program(self, sizes, backend):
        return triode.jit(self.function, backend=backend).program(*self.sample.arguments(sizes))

    def compare_widely(self, program, example):
        self.compare(program, [(example, self.expected[example])])
        self.compare_fitting(program, [c for c in self.expected.items() if c[0] != example])
        self.compare_fitting(program, self.larger(example))

    def rewritten(self, backend="shuffled"):
        """Takes any legal steps, whether or not they pay."""
        rng = random.Random(self.sample.seed)
        for sizes in self.ordinary[:1]:
            program, call = self.program(sizes, backend), (sizes, self.expected[sizes])
            for steps in (rng.randint(0, 8), rng.randint(2, 6)):
                for _ in range(steps):
                    self.step(program, rng)
                if backend == "shuffled":
                    self.compare(program, [call])
                assert_round_trip(program)
                self.note("auto")
                program.optimize()
            self.step(program, rng)
            if backend != "shuffled":
                self.compare_widely(program, sizes)
            else:
                self.compare(program, [call])

    def rewritten_cpu(self):
        self.rewritten("cpu")

    def cuda(self):
        with gpu.watched():
            self.cpu("cuda")

    def rewritten_cuda(self):
        with gpu.watched():
            self.rewritten("cuda")

    def step(self, program, rng):
        if found := random_step(program, rng, self.shunned):
            match, parameters = found
            self.note(f"{match} {parameters}")
            program.apply(match, **parameters)


class ExactTrial(Trial):
    """Compares bits, and takes a call that raises as an example too."""

    exact = True
    # A GPU may regroup a sum.
    shunned = ("GPU",)

    def __init__(self, sample, listener=None):
        super().__init__(sample, listener)
        self.ordinary = list(self.expected)

    def usual(self):
        return [sizes for sizes in self.sample.calls if sizes.n * sizes.m < INTERPRETED]

    def rewritten(self, backend="shuffled"):
        """A function that does nothing but raise has no program to rewrite."""
        if not isinstance(
            outcome(self.program, (self.ordinary[0], backend)), (*ERRORS, OverflowError)
        ):
            super().rewritten(backend)

    def cpu(self, backend="cpu"):
        """The host compiler runs once, so the seeds take turns at the large call and the small one."""
        calls = [(s, found) for s in self.sample.calls if (found := self.answer(s))]
        self.compare(triode.jit(self.function, backend=backend), [calls[self.sample.seed % 2 - 1]])

    def compare_widely(self, program, example):
        self.compare(program, [(example, self.expected[example])])


def is_limit(error):
    return isinstance(error, OverflowError) and type(error) is not OverflowError


def assert_round_trip(program):
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "first.tir"), Path(folder, "second.tir")
        program.save(first)
        triode.load(first).save(second)
        assert first.read_text() == second.read_text(), "text: it does not read back"


def judge(sample, modes, listener=None):
    """The unoptimised interpreter goes first: it tells a refusal from a failure."""
    trial = (ExactTrial if isinstance(sample, ExactSample) else Trial)(sample, listener)
    if not trial.expected:
        return Outcome("unusable")
    for mode in ("interpreter", *modes):
        trial.context.clear()
        trial.note(mode)
        try:
            getattr(trial, mode)()
        except Exception as error:
            refusal = isinstance(error, triode.CompileError) and not INTERNAL.search(str(error))
            kind = "refused" if refusal and mode == "interpreter" else type(error).__name__
            kind = "limited" if is_limit(error) else kind
            return Outcome(
                kind, mode, "\n".join(map(str, [str(error).strip(), *trial.context[1:]]))
            )
    return Outcome("passed", calls=trial.calls)
