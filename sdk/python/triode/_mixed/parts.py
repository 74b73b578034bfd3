"""Parts: runs of statements as native Functions, and what each does when it is refused."""

from __future__ import annotations

from collections.abc import Callable
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from triode import _source
from triode._mixed import names, policy, reprints
from triode._mixed.names import Names
from triode._mixed.outline import Step
from triode._mixed.part_text import PartText
from triode._mixed.policy import Detour, Obstacle, Survey

if TYPE_CHECKING:
    from triode._mixed.sites import Site


class _Replayed:
    """What a part gives if it has raised, and been undone."""

    def __init__(self, *arguments: object) -> None:
        pass


def _declined(*arguments: object) -> None:
    pass


class Part:
    """A run of statements as a native Function, and the policy of that."""

    plain = staticmethod(_declined)
    reviews = False

    def __init__(self, site: Site, unbound: Names, has_step: bool) -> None:
        split = site.split
        self.site = site
        self.text = PartText(site.variables, site.extent(), unbound, has_step)
        self.turn_time = 1.0
        """What CPython takes for one turn, if it is the rest of a loop."""
        self.survey: Survey | None = None
        self.allowance = split.family.allowance
        self.patience = policy.Patience(split.family.is_asked_for, self.allowance)
        self.is_cut = False
        self.targets: set[int] = set()
        """The statements at which CPython has gone on after it."""
        self._sizes: dict[str, tuple[int, object]] = {}
        self.may_replay = site.may_replay
        unit = compile(
            self.text.text, split.function.__code__.co_filename, "exec", dont_inherit=True
        )
        code = next(constant for constant in unit.co_consts if isinstance(constant, CodeType))
        # A message that it logs names the function.
        if (name := split.function.__code__.co_name) != "<lambda>":
            code = code.replace(co_name=name)
        _source.register(code, self.text.text)
        self.function = FunctionType(code, split.function.__globals__)
        self.fast = split.family.options.function(self.function, self, is_part=True)

    def forget_variants(self) -> None:
        """The native function counts them."""

    def lacks_compiler(self, compiler: str) -> None:
        self.survey = None
        policy.warn_of_missing_compiler(compiler)

    def decide(
        self, finding: Survey | Obstacle, _: int, given: tuple[Any, ...], changed: str
    ) -> bool | Detour:
        if isinstance(finding, Obstacle):
            place = finding.place_in(self.text.text)
            culprit = place and self.text.at(place.line, place.column)
            return self._cut(self._steps_for(culprit), finding.reason)
        sizes, earlier = (
            dict(zip(self.text.inputs, map(_size_of, given), strict=False)),
            self._sizes,
        )
        self._sizes = sizes
        if self.fast._variant_count >= finding.most_variants:
            # No guard fails if the program has fixed a size, and the likeliest is a list's length.
            resized = sorted(
                (name for name in sizes if sizes[name] != earlier.get(name)),
                key=lambda name: sizes[name][0],
            )
            variable = changed.partition(".")[0].partition("[")[0] or "".join(resized[:1])
            users = [step for step in self.text.steps if variable in names.read_by(step.own)]
            reason = (
                f"'{changed or variable}' would need too many variants"
                if variable
                else "it would need too many variants"
            )
            self.allowance.spend_on_unsteady_value(finding.operations)
            return self._cut(users[:1], reason)
        if stale := finding.captured & self.text.binds & self.site.split.outline.shared:
            return self._end_after(Names(stale), f"a function that it calls reads '{min(stale)}'")
        if finding.changes_objects and (
            both := finding.captured & {*self.text.inputs} & self.site.split.outline.globals
        ):
            self.site.left_global |= both
            return self._cut(None, "")
        seen = self._seen_after_raise()
        is_observed = bool(seen or finding.changes_objects)
        replays = finding.needs_replay or (finding.raises and bool(seen))
        may_be_stopped = self.site.catches_interrupts and finding.is_unbounded and is_observed
        if may_be_stopped or (replays and not finding.can_replay):
            printing = [step for step in self.text.steps if "print" in names.read_by(step.own)]
            if printing and not may_be_stopped:
                return self._cut(printing, "what is printed could not be undone after an exception")
            if finding.changes_objects or finding.needs_replay:
                self.site.may_replay = False
                return self._cut(None, "")
            return self._end_after(seen, f"'{min(seen)}' may be read after an exception")
        if not self.site.is_while and finding.rests_on_guess(self.site.overhead):
            # CPython then sees the loop's length before it is asked to compile that alone.
            loops = [
                step for step in self.text.steps if step.is_loop and not self.text.is_resumed(step)
            ]
            return self._cut(
                loops or [s for s in self.text.steps if s.number in self.site.split.call_sites],
                policy.MAY_BE_SHORT,
            )
        if delay := self.patience.delay(finding, self.site.overhead, self.site.is_in_loop):
            self.site.put_off(self.text.steps, *delay)
            return Detour(_declined, min(delay[0], 0))
        self.survey, bounds = finding, given[len(self.text.inputs) :]
        work = finding.work if len(bounds) > 1 else finding.least_work
        self.turn_time = max(
            work.python_time / max(len(range(*bounds)) if len(bounds) > 1 else 1, 1), 1
        )
        self.site.least_turns = int(finding.cost(policy.PART_CALL) / self.turn_time)
        self.site.split.note_compiled(self)
        self.allowance.spend_on_variant(finding.operations)
        return replays

    def replay(self, _: int, printed: reprints.Printed) -> tuple[Callable[..., object], bool]:
        if any(printed):
            self.site.split.skip_until_call_ends(printed)
        if not (self.survey and self.survey.has_handlers):
            return _Replayed, False
        self.site.may_replay = False
        return self._cut(None, "").target, True

    def _seen_after_raise(self) -> Names:
        """What the last statement binds is bound last, so nothing can raise after it."""
        *earlier, last = self.text.steps
        is_final = (
            last is self.text.extent.outermost[-1] or last.siblings is self.site.step.siblings
        )
        bound = names.bound_by(n for s in earlier for n in s.own) if is_final else self.text.binds
        return bound & (self.site.step.caught | self.site.split.outline.shared)

    def _steps_for(self, culprit: Step | str | None) -> list[Step]:
        if isinstance(culprit, str):
            return [step for step in self.text.steps if culprit in names.bound_by(step.own)]
        return [culprit] if culprit else []

    def _end_after(self, variables: Names, reason: str) -> Detour:
        """Ends the part once the first of them has been bound, or before a block that binds one."""
        steps = self.text.extent.outermost
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            if variables & names.bound_by([step.node]):
                stays = not step.blocks and following in self.text.steps
                return self._cut([following if stays and following else step], reason)
        return self._cut([], reason)

    def _cut(self, stops: list[Step] | None, reason: str) -> Detour:
        """With no statement to blame, it stops at its last loop, or else half way."""
        if stops == []:
            steps = [step for step in self.text.extent.outermost if step in self.text.steps]
            loops = [step for step in steps if step.is_loop]
            stops = [loops[-1] if loops else steps[len(steps) // 2]]
        self.is_cut = True
        self.site.stop_at(stops or [], reason)
        return Detour(_declined, policy.FOREVER)


def _size_of(value: object) -> tuple[int, object]:
    """After its rank among the things that a program may have to fix."""
    if type(value) is list:
        return 0, len(value)
    return (
        (1, value.shape)
        if type(value) is np.ndarray
        else (2, value if type(value) is int else None)
    )
