"""`fast.profile()`: the time of each source line, whether it runs compiled or in CPython."""

from __future__ import annotations

import collections
import contextlib
import io
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from triode import _native, _source
from triode._copies import Copier
from triode._mixed.calls import library_of

# As in triode::Profiler::repeat(), but a function in Python may have effects, and so gets fewer.
_ENOUGH_SECONDS, _LONG_CALL, _LEAST_CALLS, _MOST_CALLS = 0.2, 1.0, 3, 100

_Place = tuple[str, int]


@dataclass(frozen=True)
class Line:
    file: str
    line: int
    seconds: float
    """In one call. It includes the library functions that the line calls, but not your helpers."""
    estimate: bool
    """Whether most of it is the line's estimated share of a loop that several lines have become."""


@dataclass(frozen=True)
class Profile:
    """Printing it gives tables of the lines and of the loops."""

    calls: int
    seconds: float
    """The mean of the calls."""
    lines: tuple[Line, ...]
    """The longest first."""
    _text: str = field(compare=False)

    def __repr__(self) -> str:
        return self._text.rstrip()


class _Stopwatch:
    """Gives the time between two of CPython's line events to the user's innermost line."""

    def __init__(self, library: str | None) -> None:
        self.seconds: dict[_Place | None, float] = collections.defaultdict(float)
        self.calls: list[float] = []
        self._library = library
        self._is_traced: dict[str, bool] = {}
        self._stack: list[_Place | None] = [None]
        self._since = self._overhead = 0.0

    def time(self, call: Callable[[], object]) -> float:
        """What the tracing itself takes is left out, as far as that can be measured."""
        outer, self._overhead = sys.gettrace(), 0.0
        start, self._since = _native.clock(), _native.python_clock()
        sys.settrace(self._enter)
        try:
            call()
        finally:
            sys.settrace(outer)
        self.calls.append(_native.clock() - start - self._overhead)
        return self.calls[-1]

    def _enter(self, frame: FrameType, event: str, argument: object) -> Any:
        file = frame.f_code.co_filename
        if file not in self._is_traced:
            self._is_traced[file] = library_of(file) in (None, self._library)
        return self._follow(frame, event, argument) if self._is_traced[file] else None

    def _follow(self, frame: FrameType, event: str, argument: object) -> Any:
        now = _native.python_clock()
        self.seconds[self._stack[-1]] += now - self._since
        place = frame.f_code.co_filename, frame.f_lineno or 0
        if event == "call":
            self._stack.append(place)
        elif event == "return":
            self._stack.pop()
        elif event == "line":
            self._stack[-1] = place
        self._since = _native.python_clock()
        self._overhead += self._since - now
        return self._follow


@contextlib.contextmanager
def inspection(listener: Any = None) -> Iterator[None]:
    _native.begin_inspection(listener)
    try:
        yield
    finally:
        _native.end_inspection()


def profile_of(
    fast: _native.Function[..., Any], args: tuple[object, ...], kwargs: dict[str, object]
) -> Profile:
    code = getattr(fast.__wrapped__, "__code__", None)
    library = library_of(code.co_filename) if code else None
    fresh = Copier(args, kwargs)

    def call_once(watch: _Stopwatch) -> float:
        own_args, own_kwargs = fresh()
        return _native.greatest_on_ranks(watch.time(lambda: fast(*own_args, **own_kwargs)))

    with inspection():
        watch = _Stopwatch(library)
        if call_once(watch) <= _LONG_CALL:
            _native.forget_calls()
            watch, start = _Stopwatch(library), time.perf_counter()
            with contextlib.redirect_stdout(io.StringIO()):
                while len(watch.calls) < _LEAST_CALLS or (
                    len(watch.calls) < _MOST_CALLS
                    and _native.greatest_on_ranks(time.perf_counter() - start) < _ENOUGH_SECONDS
                ):
                    call_once(watch)
        return _summary(getattr(fast, "__qualname__", "the function"), watch)


def _summary(name: str, watch: _Stopwatch) -> Profile:
    count, mean = len(watch.calls), sum(watch.calls) / len(watch.calls)
    in_python = [
        (*place, seconds / count) for place, seconds in watch.seconds.items() if place and place[1]
    ]
    text, lines = _native.profile_of_calls(
        name, count, mean, min(watch.calls), max(watch.calls), in_python, _source.text_of_file
    )
    return Profile(count, mean, tuple(Line(*line) for line in lines), text)
