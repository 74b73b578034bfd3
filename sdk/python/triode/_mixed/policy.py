"""What is worth compiling. Every choice rests on counts and estimates, and none on a measured time.

A native Function that has a policy calls its `decide` whenever no variant serves a call, after
reading the function for that call. It passes a Survey or an Obstacle, a number for the types of the
arguments, the arguments, and the name of whatever kept the latest variant from serving.
The answer is None to insist on the whole function, a Detour, or a bool to compile it. True asks for
a replay: if the program raises, its writes are undone and the policy's `replay` is given that
number and how much has been printed. It says what to call instead, and whether to drop the variant.

The policy's `allowance` gives the budget for reading, and is told what that took.

If the policy `reviews`, a variant also calls its `review` now and then: see reviews.py.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from triode._errors import FallbackWarning
from triode._mixed.allowance import Allowance
from triode._native import Function

# In nanoseconds: CPython's operations, and a compiled call with its checks.
_SCALAR_STEP, _WRITTEN_STEP, _ARRAY_STEP, _ELEMENT = 25, 15, 700, 0.7
_CALL, _GUARD, _FORM, _LISTED_NUMBER, _COPIED_BYTE = 800, 20, 1500, 5, 0.2
_HOST_CALL = 4000
# What a new variant may lose before its first review.
_LOSS_UNREVIEWED = 100_000
# A cost counts so many times, since a loss matters more than a gain of the same size.
_MARGIN = 1.25
# With cold caches, as in real code. A part outside any loop also pays for splitting its function.
HELPER_CALL, PART_CALL, SPLIT_CALL = 2500, 4000, 10_000
# A solver or a loop calls one function over and over, so the caches are warm.
CALLBACK = 300
# What a survey takes a loop's length to be if that depends on data.
UNKNOWN_TURNS = 100

# In a jitted function, what runs outside any loop is compiled if one run takes the first of these,
# or all so far have taken the second. What nobody has asked for must have taken the third.
_WORTH_AT_ONCE, _WORTH_IN_ALL, _WORTH_UNASKED = 20_000, 2_000_000, 30_000_000
# Work that is too small, and might grow, is looked at again at ever longer intervals.
_LOOKS = (0, 2, 12, 48, 192)

_LARGEST_FIRST_COPY = 1 << 28

MOST_VARIANTS = 16
_MOST_VARIANTS_OF_A_PART, _OPERATIONS_IN_ALL_VARIANTS = 6, 700
FOREVER = -1
TOO_LITTLE = "it does too little to gain from compiling"
MAY_BE_SHORT = "the length of a loop depends on data, and may be too short to gain from compiling"
SMALL_CALLS = "these calls do too little to gain from compiled code"
NOT_YET = "it has not yet run often enough to be worth compiling"


NO_COMPILER = "there is no C++ compiler"


@functools.cache
def warn_of_missing_compiler(compiler: str) -> None:
    """Once in a process."""
    message = (
        f"Triode needs a C++ compiler and '{compiler}' was not found, so functions run in CPython. "
        "Install one with 'apt install g++', 'dnf install gcc-c++' or 'conda install "
        "cxx-compiler', or name yours in TRIODE_COMPILER"
    )
    warnings.warn(message, FallbackWarning, stacklevel=3)


class Options(NamedTuple):
    backend: str
    strict: bool
    optimize: bool
    verify: bool

    def function(
        self, plain: Callable[..., Any], policy: object, is_part: bool = False
    ) -> Function[..., Any]:
        return Function(
            plain, self.backend, (), self.strict, self.optimize, self.verify, policy, is_part
        )


class Detour(NamedTuple):
    target: Callable[..., Any]
    calls: int
    """How many more calls of the same types go there before the function is read again."""
    is_for_small_calls: bool = False
    """Whether a call that is much larger than this one has it read again at once."""


class Work(NamedTuple):
    scalar_steps: float
    array_steps: float
    elements: float

    @property
    def python_time(self) -> float:
        steps = self.scalar_steps * _SCALAR_STEP + self.array_steps * _ARRAY_STEP
        return steps + self.elements * _ELEMENT

    def repays(self, cost: float) -> bool:
        """NumPy is hard to beat at a single operation."""
        is_single = self.array_steps <= 1 and self.scalar_steps * _SCALAR_STEP < cost
        return not is_single and self.python_time >= _MARGIN * cost


class Survey(NamedTuple):
    """A function that can be compiled. The counts are for the call that it was read for."""

    work: Work
    least_work: Work
    """If each loop whose length depends on data has one turn, instead of UNKNOWN_TURNS."""
    written_steps: float
    """The scalar steps of `work` and its copies, less the steps within functions and containers."""
    host_calls: float
    is_unbounded: bool
    fixes_sizes: bool
    """It holds for one value of an int or one length of a container, and others may do more."""
    has_while_loop: bool
    """One that is in no `for` loop, so that the program could count its turns."""
    has_routines: bool
    """Reductions or library nodes."""
    operations: int
    forms: int
    """The results that Python code must put together or store."""
    guards: int
    listed_numbers: int
    host_bytes: int
    written_bytes: int
    is_off_host: bool
    raises: bool
    has_limits: bool
    needs_replay: bool
    has_handlers: bool
    """Its source may go on after an exception, so a replay need not be rare."""
    can_be_undone: bool
    can_be_undone_but_for_prints: bool
    changes_objects: bool
    captured: set[str]
    """The globals and closure variables that it reads."""

    @property
    def python_time(self) -> float:
        return self.work.python_time

    @property
    def most_variants(self) -> int:
        """For a part or a helper. A large one takes long to compile, and so gets few."""
        return max(
            min(_OPERATIONS_IN_ALL_VARIANTS // (self.operations + 1), _MOST_VARIANTS_OF_A_PART), 2
        )

    @property
    def has_arrays(self) -> bool:
        return self.work.array_steps > 0 or self.host_bytes > 0 or self.is_off_host

    def cost(self, overhead: float) -> float:
        """Of one call of the compiled code, beyond its work."""
        return (
            overhead
            + self.guards * _GUARD
            + self.forms * _FORM
            + self.listed_numbers * _LISTED_NUMBER
        )

    @property
    def suffers_from_calls(self) -> bool:
        """Whether it is better read again without its calls of Python, and so perhaps be split."""
        blocks_replay = self.needs_replay and not self.can_be_undone
        return self.host_calls > 0 and (
            blocks_replay or self.host_calls * _HOST_CALL > self.python_time / 2
        )

    @property
    def copies_too_much(self) -> bool:
        """Whether taking in the caller's containers is a large part of what CPython would do."""
        return self.listed_numbers * _LISTED_NUMBER > max(self.python_time / 2, _CALL)

    def gains(self, overhead: float = _CALL) -> bool:
        return self.work.repays(self.cost(overhead))

    def rests_on_guess(self, overhead: float) -> bool:
        """Whether it gains only if a loop of unknown length is long."""
        is_sure = self.is_off_host or self.least_work.repays(self.cost(overhead))
        return self.gains(overhead) and not is_sure

    @property
    def needs_count_of_turns(self) -> bool:
        return self.has_while_loop and self.least_work.python_time < 8 * self.cost(_CALL)

    @property
    def calls_until_review(self) -> int:
        return 0 if self.is_off_host else max(int(_LOSS_UNREVIEWED / self.cost(_CALL)), 2)

    @property
    def gain(self) -> float:
        """Of one call of a whole function, if the functions that it uses are quick in CPython."""
        on_arrays = self.work._replace(scalar_steps=0).python_time
        overhead = CALLBACK if self.work.array_steps > 0 else _CALL
        return on_arrays + self.written_steps * _WRITTEN_STEP - _MARGIN * self.cost(overhead)

    @property
    def replays_limits(self) -> bool:
        """Whether CPython is to repeat a call that meets a value too large for compiled code."""
        is_slight = self.has_limits and self.written_bytes * _COPIED_BYTE <= self.python_time / 500
        return self.can_be_undone_but_for_prints and (is_slight or self.written_bytes == 0)

    @property
    def replays_first_limit(self) -> bool:
        """Most programs that meet a limit do so at once, and a copy is little beside a compile."""
        fits = self.written_bytes <= _LARGEST_FIRST_COPY
        return self.can_be_undone_but_for_prints and self.has_limits and fits

    @property
    def can_replay(self) -> bool:
        is_cheap = self.written_bytes * _COPIED_BYTE <= self.python_time / 8
        return self.can_be_undone and is_cheap


class Remark(NamedTuple):
    file: str
    text: str
    line: int
    column: int
    message: str


class Obstacle(NamedTuple):
    """Why a function was refused, or the exception that it is sure to raise, with any notes."""

    remarks: list[Remark]
    exception: str

    @property
    def reason(self) -> str:
        """Without the advice, which is for those who need the whole function compiled."""
        message = self.remarks[0].message.partition("; ")[0]
        return f"it raises {self.exception}" if self.exception else message

    def place_in(self, text: str) -> Remark | None:
        """The outermost call in that text that led to it, or else its own place there."""
        own = [remark for remark in self.remarks if remark.text == text]
        calls = [remark for remark in own if remark.message.endswith("is called here")]
        return calls[-1] if calls else own[0] if own else None


def survey_from(fields: tuple[Any, ...]) -> Survey:
    work, least_work, *rest = fields
    return Survey(Work(*work), Work(*least_work), *rest)


def obstacle_from(remarks: list[Any], exception: str) -> Obstacle:
    return Obstacle([Remark(*remark) for remark in remarks], exception)


class Patience:
    """Counts how often a part or a helper has been put off."""

    def __init__(self, is_asked_for: bool, allowance: Allowance) -> None:
        self.is_asked_for = is_asked_for
        self.allowance = allowance
        self.looks = 0
        self.python_time = 0.0

    def after_exception(self) -> int:
        """For how many more calls CPython runs what was found to raise."""
        self.looks += 1
        return _LOOKS[min(self.looks, len(_LOOKS)) - 1]

    def delay(self, survey: Survey, overhead: float, is_in_loop: bool) -> tuple[int, str] | None:
        """For how many more calls it stays in CPython, and why; None if it is to be compiled."""
        if survey.is_off_host:
            return None
        self.looks += 1
        interval = _LOOKS[self.looks - 1] if self.looks <= len(_LOOKS) else FOREVER
        if not survey.gains(overhead):
            may_grow = survey.is_unbounded or survey.fixes_sizes or survey.work.array_steps > 1
            return interval if may_grow else FOREVER, TOO_LITTLE
        price = self.allowance.price_of(survey.operations)
        if self.is_asked_for and not price and (is_in_loop or survey.python_time >= _WORTH_AT_ONCE):
            return None
        left = max(price, _WORTH_IN_ALL if self.is_asked_for else _WORTH_UNASKED) - self.python_time
        if left <= survey.python_time:
            self.python_time = 0
            return None
        calls = int(left / survey.python_time)
        if survey.is_unbounded and interval != FOREVER and not price:
            calls = min(calls, interval)
        self.python_time += (calls + 1) * survey.python_time
        return calls, NOT_YET
