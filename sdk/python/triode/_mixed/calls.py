"""Calls that a split function makes in CPython. The user's own helpers are compiled too."""

from __future__ import annotations

import ast
import functools
import os
import sysconfig
from collections.abc import Callable
from types import CellType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from triode import _plugins
from triode._mixed import names

if TYPE_CHECKING:
    from triode._mixed.outline import Step
    from triode._mixed.split import Family, Whole

# A site is turned off when it has made so many calls and none has led to compiled code.
_TRIAL_CALLS = 16
_OURS = os.path.dirname(os.path.dirname(__file__))


@functools.cache
def library_of(filename: str) -> str | None:
    """The installed package or the part of Python that a file belongs to; None for a user's."""
    for marker in ("/site-packages/", "/dist-packages/"):
        if marker in filename:
            return filename.rpartition(marker)[2].partition("/")[0]
    is_given = filename.startswith((sysconfig.get_path("stdlib") + "/", "<frozen ", _OURS + "/"))
    return filename if is_given else None


def may_be_helper(call: ast.Call, callee: object, family: Family) -> bool:
    """`callee` is what the call names now, if that is known."""
    if callee is names.UNKNOWN:
        return not isinstance(getattr(call.func, "value", None), ast.Constant | ast.JoinedStr)
    function = _function_behind(callee)
    return function is not None and (family.owns(function) or bool(_callback_keywords(function)))


def _callback_keywords(function: FunctionType) -> tuple[str, ...]:
    """Of a library's function that calls its first argument, and these, many times."""
    # The cache would keep a user's closure alive, with the arrays that it has captured.
    return _keywords_in_plugin(function) if library_of(function.__code__.co_filename) else ()


@functools.lru_cache(maxsize=1024)
def _keywords_in_plugin(function: FunctionType) -> tuple[str, ...]:
    name = _plugins.name_of(function)
    drivers = _plugins.host_module(name.rpartition(".")[0]).get("DRIVERS", {}) if name else {}
    return tuple(drivers.get(name, ()))


def _function_behind(callee: object) -> FunctionType | None:
    if isinstance(callee, MethodType):
        callee = callee.__func__
    elif type(callee) is not FunctionType and not isinstance(callee, type):
        found = (vars(kind).get("__call__") for kind in type(callee).__mro__)
        callee = next((member for member in found if member is not None), None)
    return callee if type(callee) is FunctionType else None


class CallSite:
    """The calls of one statement."""

    def __init__(self, step: Step, family: Family, names_a_helper: bool) -> None:
        self.step = step
        self.flag = CellType(True)
        self._family = family
        self._names_a_helper = names_a_helper
        self._is_in_loop = step.is_loop or any(outer.is_loop for outer in step.around())
        self._helpers: dict[object, Whole] = {}
        self._calls = 0

    @property
    def is_promising(self) -> bool:
        is_untried = self._calls == 0 and self._names_a_helper
        return bool(self.flag.cell_contents) and (is_untried or self._has_hope())

    def _has_hope(self) -> bool:
        return any(helper.is_promising for helper in self._helpers.values())

    def redirect(self, callee: object) -> object:
        self._calls += 1
        if (
            self._calls % _TRIAL_CALLS == 0
            and self._calls <= _TRIAL_CALLS**3
            and not self._has_hope()
        ):
            self.flag.cell_contents = False
        function = callee if type(callee) is FunctionType else _function_behind(callee)
        if function is None:
            return callee
        if function not in self._helpers:
            helper = self._family.helper_for(function, self._is_in_loop)
            if helper is None:
                is_driver = callee is function and _callback_keywords(function)
                return functools.partial(self._drive, function) if is_driver else callee
            self._helpers[function] = helper
        return _in_place_of(callee, self._helpers[function].fast)

    def _drive(self, driver: FunctionType, /, *args: Any, **kwargs: Any) -> object:
        for keyword in kwargs.keys() & _callback_keywords(driver):
            kwargs[keyword] = self._callback(kwargs[keyword])
        return driver(*map(self._callback, args[:1]), *args[1:], **kwargs)

    def _callback(self, given: object) -> object:
        function = _function_behind(given)
        if function is None or not self._family.owns(function):
            return given
        helper = self._family.helper_for(function, is_in_loop=True, most_closures=1)
        if helper is None:
            helper = self._family.caller_of(function.__code__)
            fast: object = MethodType(helper.fast, given)
        else:
            fast = _in_place_of(given, helper.fast)
        helper.is_callback = True
        self._helpers[helper.plain] = helper
        return fast


def _in_place_of(callee: object, fast: Callable[..., Any]) -> object:
    """`fast` stands for the function behind the callee."""
    if type(callee) is FunctionType:
        return fast
    return MethodType(fast, callee.__self__ if isinstance(callee, MethodType) else callee)


def call_first(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> object:
    return function(*args, **kwargs)
