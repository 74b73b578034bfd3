"""What the running Python tells compiled code of the objects of cffi. See cffi_calls.py."""

import functools
import sys
import types
from typing import Any


@functools.cache
def _ffi() -> Any:
    return sys.modules["_cffi_backend"].FFI()


def _type_name(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__name__}"


def value_type_of(value: Any) -> str | None:
    name = _type_name(value)
    if name in ("_cffi_backend.FFI", "cffi.api.FFI"):
        return "_cffi_backend.FFI"
    if name == "builtins.builtin_function_or_method" and has_plain_attributes(value.__self__):
        return "_cffi_backend._Function"
    # Subclasses own their memory, or stand for functions of Python's.
    if name != "_cffi_backend._CDataBase":
        return None
    return {"function": "_cffi_backend._Function", "pointer": "_cffi_backend._Handle"}.get(
        _ffi().typeof(value).kind
    )


def has_plain_attributes(value: object) -> bool:
    return _type_name(value) in ("_cffi_backend.Lib", "cffi.api.FFILibrary")


def _dtype_of(kind: Any) -> str | None:
    if kind.kind != "primitive" or "char" in kind.cname.replace("signed char", ""):
        return None
    if kind.cname in ("float", "double"):
        return "float32" if kind.cname == "float" else "float64"
    if kind.cname == "_Bool" or "double" in kind.cname or "omplex" in kind.cname:
        return None
    return f"{'int' if int(_ffi().cast(kind, -1)) < 0 else 'uint'}{8 * _ffi().sizeof(kind)}"


def _describe(kind: Any) -> tuple[str, str | None]:
    if kind.kind == "pointer":
        return "pointer", _dtype_of(kind.item) or kind.item.cname
    return "value", _dtype_of(kind)


def describe_pointer(pointer: object) -> tuple[int, str | None]:
    return int(_ffi().cast("intptr_t", pointer)), _describe(_ffi().typeof(pointer))[1]


@functools.lru_cache(256)
def _signature(kind: Any) -> tuple[object, object] | None:
    parameters, result = tuple(map(_describe, kind.args)), _dtype_of(kind.result)
    is_known = all(detail for _, detail in parameters) and (result or kind.result.kind == "void")
    return (parameters, result) if is_known and not kind.ellipsis else None


def describe_function(function: Any) -> tuple[object, ...] | str:
    """Its address, parameters and result, or why it cannot be called directly."""
    if isinstance(function, types.BuiltinFunctionType):
        function = _ffi().addressof(function.__self__, function.__name__)
    signature = _signature(_ffi().typeof(function))
    if signature is None:
        return "this C function has a type other than a number or a pointer, or returns a pointer"
    return int(_ffi().cast("intptr_t", function)), *signature
