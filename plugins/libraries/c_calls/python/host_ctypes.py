"""What the running Python tells compiled code of the objects of ctypes. See ctypes_calls.py."""

import ctypes
import functools
from typing import Any

import numpy as np

_FUNCTION: Any = vars(ctypes)["_CFuncPtr"]
_PLAIN_CALL = vars(ctypes)["_FUNCFLAG_CDECL"]
_THUNK = "CThunkObject"
_ARRAY_FLAGS = {1: "C_CONTIGUOUS", 2: "F_CONTIGUOUS", 0x400: "WRITEABLE"}
_ALIGNED = 0x100


def value_type_of(value: object) -> str | None:
    if isinstance(value, _FUNCTION):
        return "ctypes._Function"
    is_pointer = isinstance(value, type) and issubclass(value, ctypes._Pointer)
    return "ctypes._PointerType" if is_pointer and describe_type(value) else None


def has_plain_attributes(value: object) -> bool:
    return type(value) is ctypes.CDLL


def address_in(handle: ctypes.c_void_p) -> int:
    return handle.value or 0


def _dtype_of(kind: Any) -> str | None:
    is_own = getattr(kind, "__module__", "") == "ctypes" and hasattr(kind, "_type_")
    is_number = is_own and isinstance(kind._type_, str) and kind._type_ in "?bBhHiIlLqQfd"
    return np.dtype(kind).name if is_number else None


@functools.lru_cache(256)
def describe_type(kind: Any) -> tuple[str, object] | None:
    if dtype := _dtype_of(kind):
        return "value", dtype
    if kind is ctypes.c_void_p:
        return "pointer", "void"
    if not isinstance(kind, type):
        return None
    if issubclass(kind, ctypes._Pointer) and (dtype := _dtype_of(kind._type_)):
        return "pointer", dtype
    return _describe_ndpointer(kind) if kind.__name__.startswith("ndpointer_") else None


def _describe_ndpointer(kind: Any) -> tuple[str, object] | None:
    flags, dtype = (kind._flags_ or 0) & ~_ALIGNED, kind._dtype_
    if (
        kind._shape_ is not None
        or flags & ~sum(_ARRAY_FLAGS)
        or not (dtype is None or dtype.isbuiltin)
    ):
        return None
    names = tuple(name for bit, name in _ARRAY_FLAGS.items() if flags & bit)
    return "array", (None if dtype is None else dtype.name, kind._ndim_, names)


@functools.lru_cache(256)
def _signature(argtypes: Any, restype: Any) -> tuple[object, object] | str:
    parameters = None if argtypes is None else tuple(map(describe_type, argtypes))
    result = "void*" if restype is ctypes.c_void_p else _dtype_of(restype)
    if None in (parameters or ()) or (result is None and restype is not None):
        return "this C function has a type other than a number or a pointer to numbers"
    return parameters, result


def describe_function(function: Any) -> tuple[object, ...] | str:
    """Its address, parameters and result, or why it cannot be called directly."""
    if function.errcheck is not None or function._flags_ != _PLAIN_CALL:
        return "this C function has an errcheck, keeps errno, or needs the GIL"
    if any(type(held).__name__ == _THUNK for held in (function._objects or {}).values()):
        return "this C function is a callback that is written in Python"
    declared = function.argtypes
    signature = _signature(None if declared is None else tuple(declared), function.restype)
    if isinstance(signature, str):
        return signature
    return ctypes.c_ssize_t.from_buffer(function).value, *signature
