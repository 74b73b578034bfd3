"""What an object is to the compiler, where its type alone does not say.

The native module recognises numbers, arrays, strings, dtypes and plain containers, and asks here
about the rest. This happens while a function is read, never in an ordinary call.
"""

import collections
import enum
import functools
import inspect
import logging
import sys
import types
from typing import Literal

import numpy as np

from triode import _classes, _numba, _packing, _plugins, _source
from triode._dace.types import Spelt, texts_of_types

Kind = Literal[
    "library",
    "covered",
    "value",
    "function",
    "tuple",
    "class",
    "object",
    "wrapper",
    "packed",
    "unusable",
]

_PACKAGES = ("numpy", "math", "cmath", "operator", "builtins", "functools", "itertools", "copy")
_NAMESPACES = (*_PACKAGES, "numpy.linalg", "numpy.fft", "numpy.random")

_MEMOISED = type(functools.cache(len))
_LOGGING = ("getLogger", "debug", "info", "warning", "error", "critical")

# By identity: the name, and the function itself to keep that identity its own.
_implemented: dict[int, tuple[str, object]] = {}


def classify(value: object, given: object) -> tuple[Kind, str | tuple[str, ...]]:
    """The kind, with a qualified name, a source text, field names, a type name or a reason.

    `value` is what was `given`, or the plain function behind that.
    """
    if id(value) in _implemented:
        return "library", _implemented[id(value)][0]
    if name := _plugins.ask("value_type_of", given):
        return "value", name
    if _is_routine(given) and (name := _plugins.name_of(given)):
        return "covered", name
    if isinstance(value, Spelt):
        return "library", f"={value.spelling}"
    if getattr(type(value), "_is_dace_program", False):
        return "object", "dace.program"
    if isinstance(value, types.ModuleType) and _is_dialect(value.__name__):
        return "library", value.__name__
    if value is getattr(sys.modules.get("numba"), "prange", range):
        return "library", "builtins.range"
    if type(value) in (collections.deque, collections.defaultdict):
        is_packed = _packing.packed(value) is not None
        return (
            ("packed", "") if is_packed else ("unusable", f"a {type(value).__name__} of such items")
        )
    if value is collections.deque or value is collections.defaultdict:
        return "library", f"collections.{value.__name__}"
    if (
        decorator := "functools.lru_cache"
        if type(value) is _MEMOISED
        else _numba.decorator_of(value)
    ):
        return "wrapper", decorator
    if type(value) in (logging.Logger, logging.RootLogger):
        return "object", "logging.Logger"
    if name := _reporter_name(value):
        return "library", name
    if type(value) in (slice, range):
        return "object", f"builtins.{type(value).__name__}"
    if isinstance(value, enum.Enum) and not isinstance(value, enum.Flag | int | float | str):
        return "object", "enum.Enum"
    if type(value) is functools.partial:
        return "object", "functools.partial"
    if type(value) is np.vectorize and not (value.signature or value.excluded):
        return "object", "numpy.vectorize"
    if name := _library_name(value):
        return "library", name
    if isinstance(value, types.FunctionType):
        try:
            return "function", _source.text_of(value)
        except _source.NoSourceError as error:
            return "unusable", f"the function '{value.__code__.co_name}', {error}"
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        if operator := _classes.overridden_operator(type(value)):
            return "unusable", f"a named tuple with its own {operator} (use a dataclass instead)"
        return "tuple", tuple(value._fields)
    if isinstance(value, type):
        return "class", "type"
    if reason := _why_unusable(value):
        return "unusable", reason
    return "object", _plugins.name_of(type(value)) or type(value).__name__


def is_in_dialect(function: object) -> bool:
    """Whether it is written in DaCe's dialect, and so would mean something else to CPython."""
    if not isinstance(function, types.FunctionType):
        return False
    used = (function.__globals__.get(name) for name in function.__code__.co_names)
    is_daces = (
        isinstance(value, Spelt)
        or (isinstance(value, types.ModuleType) and value.__name__ == "dace")
        for value in used
    )
    names_it = "dace" in function.__code__.co_names
    return names_it or any(is_daces) or texts_of_types(function) is not None


def treat_as_library(function: object) -> str:
    """From now on a function goes by a name, which is returned, even if it has a source."""
    known = _plugins.name_of(function) or _library_name(function)
    name = known or f"{getattr(function, '__name__', 'function')}#{id(function)}"
    return _implemented.setdefault(id(function), (name, function))[0]


def _is_routine(value: object) -> bool:
    return callable(value) and not isinstance(value, type)


def _reporter_name(value: object) -> str | None:
    """Of a function or class of `logging` or `tqdm` that compiled code may call."""
    if not isinstance(value, type | types.FunctionType):
        return None
    module, name = str(value.__module__), value.__name__
    is_ours = module.startswith("tqdm.") or (module == "logging" and name in _LOGGING)
    return f"{module}.{name}" if is_ours and _plugins.exports(module).get(name) is value else None


def _why_unusable(value: object) -> str | None:
    kind = type(value)
    if isinstance(value, np.vectorize):
        return "a numpy.vectorize with a signature or exclusions (write a loop instead)"
    if isinstance(value, np.dtype):
        return f"the dtype {value}"
    if isinstance(value, np.generic):
        return f"a scalar of type numpy.{kind.__name__}"
    if isinstance(value, types.BuiltinMethodType | types.MethodType | types.MethodWrapperType):
        return f"the built-in method {getattr(value, '__qualname__', value)}"
    if isinstance(value, set | frozenset):
        return f"a {kind.__name__} (use a tuple or an array instead)"
    if kind.__module__ == "builtins" and kind not in (object, property, types.ModuleType):
        return f"a value of type {kind.__name__}"
    return None


def _library_name(value: object) -> str | None:
    if isinstance(value, types.ModuleType):
        return value.__name__ if _in_library(value.__name__) else None
    if not callable(value):
        # Index helpers such as numpy.mgrid do not know their own names.
        return _search(value, "numpy") if _plugins.in_numpy(type(value)) else None
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        return None
    for namespace in _NAMESPACES:
        if _plugins.exports(namespace).get(name) is value:
            return f"{namespace}.{name}"
    if isinstance(owner := getattr(value, "__self__", None), np.ufunc):
        return f"{_library_name(owner)}.{name}"
    return _foreign_name(value, name)


def _foreign_name(value: object, name: str) -> str | None:
    """For the rest of NumPy, and for compiled functions of any package."""
    compiled = isinstance(value, np.ufunc) or (
        inspect.isroutine(value)
        and not isinstance(value, types.FunctionType)
        and isinstance(getattr(value, "__self__", None), types.ModuleType | None)
    )
    if not compiled and not _plugins.in_numpy(value):
        return None
    homes = [module for module in list(sys.modules) if _plugins.exports(module).get(name) is value]
    declared = getattr(value, "__module__", None)
    if isinstance(declared, str) and not _is_private(declared):
        return f"{declared}.{name}" if compiled or declared in homes else None
    # The user's modules import it too, so a public home must lie above a private one.
    private = [module for module in homes if _is_private(module)]
    public = [m for m in homes if any(p.startswith(f"{m}.") or p == f"_{m}" for p in private)]
    if home := min(public or private, key=len, default=None):
        return f"{home}.{name}"
    return f"ufunc.{name}" if isinstance(value, np.ufunc) else None


def _search(value: object, namespace: str) -> str | None:
    names = (name for name, found in _plugins.exports(namespace).items() if found is value)
    return next((f"{namespace}.{name}" for name in names), None)


def _in_library(module: str) -> bool:
    return module.partition(".")[0] in _PACKAGES


def _is_dialect(module: str) -> bool:
    return module == "triode" or module.partition(".")[0] == "dace"


def _is_private(module: str) -> bool:
    return module != "__main__" and any(part.startswith("_") for part in module.split("."))
