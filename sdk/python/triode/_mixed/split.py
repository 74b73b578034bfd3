"""A function that may run partly in CPython, and all that has been learned of it."""

from __future__ import annotations

import ast
import collections
import contextlib
import functools
import sys
import warnings
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from triode import _source
from triode._errors import FallbackWarning
from triode._mixed import calls, names, policy, reprints, rewrite
from triode._mixed.allowance import Allowance
from triode._mixed.calls import CallSite
from triode._mixed.names import Names
from triode._mixed.outline import Outline, Step, UnsplittableError, definition_of
from triode._mixed.parts import Part
from triode._mixed.policy import Detour, Obstacle, Options, Survey
from triode._mixed.reviews import Reviewer, Verdict
from triode._mixed.run import Global, Run
from triode._mixed.sites import Site

# A function in which nothing has been compiled after so many calls runs as it was written.
_TRIAL_CALLS = 8
# A closure is a new function each time that it is made, and only the first few are split.
_MOST_CLOSURES = 4
# So often is a function read again for a larger call, if all so far have done too little.
_MOST_SMALL_LOOKS = 12


class Family:
    """A jitted function or a script, with the helpers that it calls from CPython."""

    def __init__(self, options: Options, is_asked_for: bool = True) -> None:
        self.options = options
        self.is_asked_for = is_asked_for
        self.library: str | None = None
        self.helpers: dict[FunctionType, Whole] = {}
        self.has_compiled = False
        self.allowance = Allowance()
        self._closures: collections.Counter[CodeType] = collections.Counter()
        self._callers: dict[CodeType, Whole] = {}

    def owns(self, function: FunctionType) -> bool:
        return calls.library_of(function.__code__.co_filename) in (None, self.library)

    def helper_for(
        self, function: FunctionType, is_in_loop: bool, most_closures: int = _MOST_CLOSURES
    ) -> Whole | None:
        if function not in self.helpers:
            if not self.owns(function) or self._closures[function.__code__] >= most_closures:
                return None
            self._closures[function.__code__] += 1
            self.helpers[function] = Whole(function, self, is_decorated=False)
        self.helpers[function].is_in_loop |= is_in_loop
        return self.helpers[function]

    def caller_of(self, code: CodeType) -> Whole:
        """Serves any number of closures with this code, since it takes each as an argument."""
        if code not in self._callers:
            caller = FunctionType(calls.call_first.__code__, vars(calls), code.co_name)
            self._callers[code] = Whole(caller, self, is_decorated=False)
            self._callers[code].is_in_loop = True
        return self._callers[code]


class Whole:
    """The policy of a function: whether it is compiled whole, split, or left as it is."""

    may_replay = True

    def __init__(self, function: Callable[..., Any], family: Family, is_decorated: bool) -> None:
        self.plain = function
        self.family = family
        self.is_in_loop = self.is_callback = False
        self.splits: dict[int, Split] = {}
        self.reason = ""
        """Why it runs as it was written, if it does."""
        self.survey: Survey | None = None
        self._is_decorated = self._may_warn = is_decorated
        self._is_left = self._is_asked = False
        self._variants: collections.Counter[int] = collections.Counter()
        self._small_looks = _MOST_SMALL_LOOKS
        self._patience = policy.Patience(family.is_asked_for, family.allowance)
        self._reviewers: dict[int, Reviewer] = collections.defaultdict(Reviewer)
        self.reviews = family.options.backend == "cpu" and not family.options.verify
        """Whether speed is the aim, so that CPython should have what it does quicker."""
        if is_decorated and hasattr(function, "__code__"):
            family.library = calls.library_of(function.__code__.co_filename)
        self.fast = family.options.function(function, self)
        self.fast._whole = self

    @property
    def is_promising(self) -> bool:
        """Whether anything of it has been compiled, or may yet be."""
        if self._is_asked:
            return False
        self._is_asked = True
        try:
            if self.splits:
                return bool(self._variants) or any(s.is_promising() for s in self.splits.values())
            return bool(self._variants) or not self._is_left
        finally:
            self._is_asked = False

    @property
    def allowance(self) -> Allowance:
        """What the user has decorated is always read in full."""
        return Allowance() if self._is_decorated else self.family.allowance

    @property
    def _overhead(self) -> float:
        """Of a helper. Outside any loop, it may be all that its caller is split for."""
        if self.is_callback:
            return policy.CALLBACK
        return policy.HELPER_CALL + policy.SPLIT_CALL * (not self.is_in_loop)

    def decide(
        self, finding: Survey | Obstacle, signature: int, given: tuple[object, ...], changed: str
    ) -> bool | Detour | None:
        if any(hasattr(type(value), "_shard_window") for value in given):
            return None
        if isinstance(finding, Obstacle):
            if finding.exception:
                # CPython says it best, and the next call may be a sound one.
                return Detour(self.plain, self._patience.after_exception())
            return self._split(signature, finding.reason)
        most = policy.MOST_VARIANTS if self._is_decorated else finding.most_variants
        if self._variants[signature] >= most:
            self.allowance.spend_on_unsteady_value(finding.operations)
            return self._split(signature, f"'{changed or 'a size'}' would need too many variants")
        if finding.needs_replay and not finding.can_replay:
            return self._split(signature, "its work could not be undone after an exception")
        is_counted = self.reviews and finding.has_while_loop
        if finding.copies_too_much and not (finding.is_off_host or is_counted):
            return self._split(
                signature, "it does too little with a long list to gain from compiling"
            )
        if not self._is_decorated and finding.rests_on_guess(self._overhead):
            return self._split(signature, policy.MAY_BE_SHORT)
        if delay := self._delay(finding):
            detour = self._leave(*delay)
            if detour.calls == policy.FOREVER and finding.fixes_sizes and self._small_looks:
                self._small_looks -= 1
                return Detour(self.plain, sys.maxsize, is_for_small_calls=True)
            return detour
        self._variants[signature] += 1
        self.allowance.spend_on_variant(finding.operations)
        self.survey, self.family.has_compiled = finding, True
        return finding.needs_replay

    def forget_variants(self) -> None:
        """A transformation has been defined, and they must be compiled anew."""
        self._variants.clear()

    def lacks_compiler(self, compiler: str) -> None:
        self.reason, self.survey, self._is_left = policy.NO_COMPILER, None, True
        self._variants.clear()
        policy.warn_of_missing_compiler(compiler)

    def replay(self, signature: int, printed: reprints.Printed) -> tuple[Callable[..., Any], bool]:
        if not (self.survey and self.survey.has_handlers):
            return reprints.without(printed, self.plain), False
        target = self._split(signature, "it goes on after an exception").target
        self.fast._redirect(signature, target)
        return target, True

    def review(
        self, survey: Survey, signature: int, calls: int, values: tuple[object, ...]
    ) -> Verdict:
        verdict = self._reviewers[signature].review(survey, calls, values)
        if verdict.small_calls:
            self.reason = policy.SMALL_CALLS
        return verdict

    def _delay(self, survey: Survey) -> tuple[int, str] | None:
        """What the user has asked for is compiled, unless it is a few steps on scalars."""
        if not self._is_decorated:
            return self._patience.delay(survey, self._overhead, self.is_in_loop)
        is_slight = not (survey.is_unbounded or survey.has_arrays or survey.gains())
        return (policy.FOREVER, policy.TOO_LITTLE) if self.reviews and is_slight else None

    def _leave(self, count: int, reason: str) -> Detour:
        self.reason, self._is_left = reason, count == policy.FOREVER
        self.warn(reason, depth=5)
        return Detour(self.plain, count)

    def _split(self, signature: int, reason: str) -> Detour:
        function = self.plain.__func__ if isinstance(self.plain, MethodType) else self.plain
        if not isinstance(function, FunctionType):
            return self._leave(policy.FOREVER, "it is not a function written in Python")
        try:
            text = _source.text_of(function)
            split = Split(function, definition_of(function.__code__, text), text, self.family)
        except _source.NoSourceError as error:
            return self._leave(policy.FOREVER, f"it is a function {error}")
        except UnsplittableError as error:
            return self._leave(policy.FOREVER, f"{reason}, and {error}")
        split.after_call = functools.partial(self._after_call, signature, reason)
        if self._is_decorated and signature not in self.splits:
            self.family.allowance.renew()
        self.splits[signature] = split
        if isinstance(self.plain, MethodType):
            return Detour(MethodType(split.rewritten, self.plain.__self__), policy.FOREVER)
        return Detour(split.rewritten, policy.FOREVER)

    def _after_call(self, signature: int, reason: str) -> None:
        split = self.splits[signature]
        if split.calls < _TRIAL_CALLS and (not self._may_warn or split.depth > 0):
            return
        if split.is_promising():
            return
        if split.calls >= _TRIAL_CALLS:
            self.fast._redirect(signature, self.plain)
        self.warn(reason, depth=6)

    def warn(self, reason: str, depth: int) -> None:
        if self._may_warn and not self.family.has_compiled:
            self._may_warn = False
            name = getattr(self.plain, "__qualname__", repr(self.plain))
            message = f"nothing of '{name}' was compiled, since {reason}; its report() says more"
            warnings.warn(message, FallbackWarning, stacklevel=depth)


class Split:
    """A function that CPython runs with sites in it, for calls of one kind."""

    def __init__(
        self,
        function: FunctionType,
        definition: ast.FunctionDef,
        text: str,
        family: Family,
        observed: Names | None = None,
    ) -> None:
        self.function = function
        self.family = family
        self.outline = Outline(definition, function, observed)
        self.global_cells = {
            name: Global(function.__globals__, name) for name in self.outline.globals
        }
        self.reasons: dict[Step, str] = {}
        """Why each statement that starts a stretch of CPython does."""
        self.compiled: list[Part] = []
        self.python_seconds: dict[int, float] = collections.defaultdict(float)
        """By the statement at which CPython went on."""
        self.calls = self.depth = 0
        self._skips: contextlib.ExitStack | None = None
        self.after_call: Callable[[], None] = lambda: None

        steps = self.outline.steps
        self.part_sites = {s.number: Site(self, s, False) for s in steps if self._may_start_part(s)}
        self.loop_sites = {s.number: Site(self, s, True) for s in steps if s.is_loop}
        self.call_sites = {s.number: site for s in steps if (site := self._call_site(s))}
        self._loop_flags = {number: CellType(True) for number in self.loop_sites}
        self.rewritten = self._rewrite(text)

    def resolve(self, node: ast.expr) -> object:
        return names.resolve(node, self.function.__globals__, self.outline.variables)

    def sites_at(self, step: Step) -> list[Site]:
        return [
            sites[step.number]
            for sites in (self.part_sites, self.loop_sites)
            if step.number in sites
        ]

    def is_promising(self, loop: Step | None = None) -> bool:
        """Whether a site in the loop, or in the function, has led to compiled code or may yet."""
        first, last = (loop.number, loop.last) if loop else (0, len(self.outline.steps))
        found = any(
            site.is_promising
            for sites in (self.part_sites, self.loop_sites, self.call_sites)
            for number, site in sites.items()
            if first + (sites is not self.call_sites) <= number <= last
        )
        if loop and not found and not self.loop_sites[loop.number].is_on:
            self._loop_flags[loop.number].cell_contents = False
        return found

    def note_compiled(self, part: Part) -> None:
        self.family.has_compiled = True
        if part not in self.compiled:
            self.compiled.append(part)

    def skip_until_call_ends(self, printed: reprints.Printed) -> None:
        self._skips = self._skips or contextlib.ExitStack()
        self._skips.enter_context(reprints.skipping(printed))

    def note_call(self) -> None:
        self.calls += 1
        self.depth -= 1
        if self._skips and self.depth == 0:
            self._skips.close()
        if self.calls.bit_count() == 1:
            self.after_call()

    def _may_start_part(self, step: Step) -> bool:
        """A site is not free, so there is none before statements that only move values about."""
        work = (
            ast.BinOp,
            ast.AugAssign,
            ast.Call,
            ast.Compare,
            ast.For,
            ast.While,
            *names.COMPREHENSIONS,
        )
        return not step.is_for_python and any(
            isinstance(part, work) for part in ast.walk(step.node)
        )

    def _may_be_helper(self, call: ast.Call) -> bool:
        return calls.may_be_helper(call, self.resolve(call.func), self.family)

    def _call_site(self, step: Step) -> CallSite | None:
        if isinstance(step.node, (*names.DEFINITIONS, ast.With, ast.Try, ast.Match, ast.AsyncFor)):
            return None
        own = step.own[:1] if step.blocks else step.own
        found = [p for node in own for p in names.in_scope(node) if isinstance(p, ast.Call)]
        found = [call for call in found if self._may_be_helper(call)]
        is_named = any(self.resolve(call.func) is not names.UNKNOWN for call in found)
        return CallSite(step, self.family, is_named) if found else None

    def _rewrite(self, text: str) -> FunctionType:
        function = self.function
        flags = {rewrite.flag_of("loop", number): flag for number, flag in self._loop_flags.items()}
        flags |= {rewrite.flag_of("part", n): site.flag for n, site in self.part_sites.items()}
        flags |= {rewrite.flag_of("calls", n): site.flag for n, site in self.call_sites.items()}
        code = rewrite.rewritten(self.outline, function.__code__, flags, self._may_be_helper)
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                _source.register(inner, text)
        cells = flags | dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )
        cells[rewrite.ENTER] = CellType(functools.partial(Run, self))
        closure = tuple(cells[name] for name in code.co_freevars)
        made = FunctionType(
            code, function.__globals__, function.__name__, function.__defaults__, closure
        )
        made.__kwdefaults__ = function.__kwdefaults__
        return made
