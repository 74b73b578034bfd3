"""Which of the process's functions and classes a plugin takes the place of."""

import functools
import linecache
import sys
import types
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from triode import _native


def name_of(value: object) -> str | None:
    """Its qualified name in a module that a plugin is named after, other than `numpy` itself."""
    own = getattr(value, "__name__", None)
    homes = [module for module in _covered_modules() if _may_come_from(value, module)]
    # One part of a package may import it from another, without listing it.
    for module in sorted(homes, key=lambda home: own not in _listed_in(home)):
        members = exports(module)
        if isinstance(own, str) and members.get(own) is value:
            return f"{module}.{own}"
        for name, member in list(members.items()):
            if member is value and not name.startswith("_"):
                return f"{module}.{name}"
    return None


def ask(question: str, value: object) -> Any:
    """The first answer among the host sources of loaded modules that have such a function."""
    is_plain = isinstance(value, types.FunctionType | types.ModuleType)
    for module in () if is_plain else _covered_modules():
        function = host_module(module).get(question) if module in sys.modules else None
        if function and (answer := function(value)):
            return answer
    return None


def host_function(qualified: str) -> Callable[..., Any]:
    """From the host source of the plugin that its name starts with."""
    plugin, _, name = qualified.rpartition(".")
    function: Callable[..., Any] = host_module(plugin)[name]
    return function


@functools.cache
def host_module(plugin: str) -> dict[str, Any]:
    return _run_once(_native.host_source(plugin))


@functools.cache
def _run_once(source: str) -> dict[str, Any]:
    """Several extensions may have one host source, as SciPy's modules do."""
    path = f"<host source {zlib.crc32(source.encode()):08x}>"
    linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
    members: dict[str, Any] = {"__name__": __name__}
    exec(compile(source, path, "exec"), members)
    return members


def exports(module: str) -> dict[str, object]:
    """Read from the dictionary, because getattr may import a submodule or warn."""
    found = sys.modules.get(module)
    return vars(found) if type(found) is types.ModuleType else {}


def in_numpy(value: object) -> bool:
    return _package_of(getattr(value, "__module__", "")) == "numpy"


@functools.cache
def _covered_modules() -> list[str]:
    return [name for name in _native.covered_modules() if name != "numpy"]


def _listed_in(module: str) -> Any:
    return exports(module).get("__all__", ())


def _may_come_from(value: object, module: str) -> bool:
    """A module also holds what it has imported. A ufunc does not say where it was made."""
    if isinstance(value, np.ufunc):
        return exports("numpy").get(value.__name__) is not value
    is_named = isinstance(value, type | types.FunctionType)
    owner = value if is_named else type(getattr(value, "__self__", value))
    homes = (getattr(owner, "__module__", None), getattr(value, "__module__", None))
    return any(_package_of(home).lstrip("_") == _package_of(module).lstrip("_") for home in homes)


def _package_of(module: object) -> str:
    return str(module).partition(".")[0]
