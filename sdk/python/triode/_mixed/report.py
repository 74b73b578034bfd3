"""What a jitted function has done so far: which lines ran where, why, and for how long."""

from __future__ import annotations

import inspect
import itertools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from triode._mixed.outline import Step
from triode._mixed.parts import Part
from triode._mixed.policy import Survey
from triode._mixed.split import Family, Split, Whole
from triode._native import Function


@dataclass(frozen=True)
class Entry:
    """Some lines of one function that ran in the same way."""

    function: str
    file: str
    lines: tuple[int, ...]
    """The first line of each statement."""
    compiled: bool
    seconds: float
    """Time in CPython includes that of the helpers which it calls."""
    calls: int = 0
    variants: int = 0
    copied_bytes: int = 0
    """Of the host's arrays that each call takes to a device."""
    reasons: tuple[str, ...] = ()
    _compiled_from: object = field(default=None, repr=False, compare=False)
    """The Python function whose variants ran."""


class Report(tuple[Entry, ...]):
    """The entries of the function, and then those of the helpers that it called from CPython."""

    __slots__ = ()

    def __str__(self) -> str:
        lines = []
        for (function, file), entries in itertools.groupby(self, lambda e: (e.function, e.file)):
            lines.append(f"{function} in {os.path.basename(file)}")
            lines += [row for entry in entries for row in _rows(entry)]
        return "\n".join(lines) or "It has not been called."

    __repr__ = __str__


def report_of(fast: Function[..., Any]) -> Report:
    whole: Whole | None = vars(fast).get("_whole")
    if whole is None:
        return Report(_unsplit(fast, fast.__wrapped__, "", 0))
    return Report([*_entries(whole), *helper_entries(whole.family)])


def helper_entries(family: Family) -> Iterator[Entry]:
    for helper in list(family.helpers.values()):
        yield from _entries(helper)


def split_entries(split: Split) -> Iterator[Entry]:
    owners: dict[Step, Part] = {}
    ran = [part for part in split.compiled if part.fast._timings[0][0] and not part.is_cut]
    # Where parts overlap, the outer one has the lines.
    for owner in sorted(ran, key=lambda part: -part.site.step.number):
        owners |= dict.fromkeys(_reached_by(owner), owner)
    code, timed = split.function.__code__, set()
    for part, group in itertools.groupby(split.outline.steps, owners.get):
        steps = list(group)
        place = code.co_qualname, code.co_filename, tuple(sorted({s.node.lineno for s in steps}))
        if part is None:
            seconds = sum(split.python_seconds.get(step.number, 0) for step in steps)
            yield Entry(*place, False, seconds, reasons=_reasons(split, steps))
            continue
        count, seconds = part.fast._timings[0]
        copied = _copied_bytes(part.survey, split.family)
        seconds *= part not in timed
        yield Entry(
            *place, True, seconds, count, part.fast._variant_count, copied, (), part.function
        )
        timed.add(part)


def _reached_by(part: Part) -> list[Step]:
    """Without what lies past an exit that it has always taken."""
    steps, end = part.text.steps, max(part.targets, default=part.text.steps[-1].last + 1)
    end = max([end, *(step.last + 1 for step in steps if step.is_loop and step.number < end)])
    return [step for step in steps if step.number < end]


def _entries(whole: Whole) -> Iterator[Entry]:
    copied = _copied_bytes(whole.survey, whole.family)
    for entry in _unsplit(whole.fast, whole.plain, whole.reason, copied):
        if entry.compiled or not whole.splits:
            yield entry
    for split in list(whole.splits.values()):
        yield from split_entries(split)


def _unsplit(
    fast: Function[..., Any], function: Callable[..., Any], reason: str, copied: int
) -> Iterator[Entry]:
    code = getattr(function, "__code__", None)
    name = getattr(function, "__qualname__", repr(function))
    lines = {line for *_, line in code.co_lines() if line} if inspect.iscode(code) else set()
    place = name, code.co_filename if code else "", tuple(sorted(lines))
    (compiled, compiled_seconds), (others, other_seconds) = fast._timings
    if compiled:
        variants = fast._variant_count
        yield Entry(*place, True, compiled_seconds, compiled, variants, copied, (), function)
    if others:
        yield Entry(*place, False, other_seconds, others, reasons=(reason or "it raised",))


def _copied_bytes(survey: Survey | None, family: Family) -> int:
    return survey.host_bytes if survey and family.options.backend == "cuda" else 0


def _reasons(split: Split, steps: list[Step]) -> tuple[str, ...]:
    first_lines: dict[str, int] = {}
    for step in steps:
        if reason := split.reasons.get(step):
            first_lines.setdefault(reason, step.node.lineno)
    return tuple(f"line {line}: {reason}" for reason, line in first_lines.items())


def _rows(entry: Entry) -> Iterator[str]:
    first, last = (entry.lines[0], entry.lines[-1]) if entry.lines else ("?", "?")
    lines = f"line {first}" if first == last else f"lines {first}-{last}"
    details = [_counted(entry.calls, "call")] if entry.calls else []
    details += [_counted(entry.variants, "variant")] if entry.compiled else []
    details += [f"{entry.copied_bytes:,} bytes go to the GPU in each"] if entry.copied_bytes else []
    if entry.compiled and entry.calls and not entry.seconds:
        yield f"  {lines:<16}compiled, with the lines above"
        return
    where = "compiled" if entry.compiled else "CPython"
    yield f"  {lines:<16}{where:<9}{entry.seconds * 1e3:10.3f} ms  {', '.join(details)}".rstrip()
    yield from (f"    {reason}" for reason in entry.reasons)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
