"""A digest of Python code and of all that it refers to, for cache keys.

It follows a function's globals, closure and defaults, a class's members and an object's attributes,
also into the modules that they come from. It stops at Python's own library, NumPy and Triode.
"""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

_SETTLED = sys.stdlib_module_names | {"numpy", "triode"}
_INCIDENTAL = frozenset(["__dict__", "__weakref__", "__firstlineno__", "__module__"])


def digest_of(root: object) -> str:
    digest = hashlib.sha256()
    # It keeps what it has seen alive, so that no id is used twice.
    seen: dict[int, tuple[int, object]] = {}
    waiting = [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, bytes):
            digest.update(b"%d:%b" % (len(value), value))
        elif isinstance(value, str | int | float | complex | np.generic | None):
            waiting.append(ascii(value).encode())
        elif id(value) in seen:
            digest.update(b"@%d" % seen[id(value)][0])
        else:
            seen[id(value)] = len(seen), value
            parts = list(_parts(value))
            waiting += [*parts, len(parts), type(value).__qualname__]
    return digest.hexdigest()


def _is_settled(module: object) -> bool:
    return str(module).partition(".")[0] in _SETTLED


def _parts(value: object) -> Iterable[object]:
    match value:
        case CodeType():
            return value.co_code, value.co_names, value.co_consts, value.co_exceptiontable
        case FunctionType() if not _is_settled(value.__globals__.get("__name__")):
            return _function_parts(value)
        case type() if not _is_settled(value.__module__):
            return value.__bases__, {k: v for k, v in vars(value).items() if k not in _INCIDENTAL}
        case ModuleType():
            return (value.__name__,)
        case dict():
            return value.items()
        case list() | tuple():
            return value
        case set() | frozenset():
            return sorted(map(digest_of, value))
        case np.ndarray() if not value.dtype.hasobject:
            return str(value.dtype), value.shape, value.tobytes()
        case MethodType():
            return value.__func__, value.__self__
        case property():
            return (value.fget,)
        case partial():
            return value.func, value.args, value.keywords
        case _ if not isinstance(value, type) and not _is_settled(type(value).__module__):
            slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
            return type(value), getattr(value, "__dict__", None), slots
    # A wrapper, such as a staticmethod or an lru_cache, has the user's function inside it.
    inside = [getattr(value, name, None) for name in ("__wrapped__", "func")]
    return re.sub(r" at 0x\w+", "", repr(value)), inside


def _function_parts(function: FunctionType) -> Iterator[object]:
    names = sorted(set(_names_in(function.__code__)))
    reached = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        try:
            reached.append(cell.cell_contents)
        except ValueError:
            reached.append(None)
    # It may import a module itself.
    reached += [sys.modules.get(name) for name in names if not _is_settled(name)]
    modules: list[ModuleType] = []
    for value in reached:
        if isinstance(value, ModuleType) and value not in modules:
            modules.append(value)
            reached += [] if _is_settled(value.__name__) else map(vars(value).get, names)
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__, reached)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
