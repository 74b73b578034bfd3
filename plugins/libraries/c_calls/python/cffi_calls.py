"""The module cffi. Types are described as in ctypes_calls.py."""

from ctypes import _call, _memory, _Pointer

import numpy as np

_C_TYPES = {
    "void": "void",
    "double": "float64",
    "float": "float32",
    "int": "int32",
    "long": "int64",
    "long long": "int64",
    "unsigned int": "uint32",
    "unsigned long": "uint64",
    "unsigned char": "uint8",
    "size_t": "uint64",
    "int8_t": "int8",
    "int16_t": "int16",
    "int32_t": "int32",
    "int64_t": "int64",
    "uint8_t": "uint8",
    "uint16_t": "uint16",
    "uint32_t": "uint32",
    "uint64_t": "uint64",
}


def _target_of(declaration):
    for name, dtype in _C_TYPES.items():
        if declaration in (name + "*", name + " *", name + "[]", "const " + name + " *"):
            return dtype
    return np._refuse("the C type '" + declaration + "' cannot be compiled")


class FFI:
    _stands_for = "cffi.FFI"

    def __init__(self):
        self.NULL = _Handle(0, "void")

    @staticmethod
    def _from_host(_):
        return FFI()

    def cast(self, cdecl, source):
        if not isinstance(source, _Pointer):
            np._refuse("ffi.cast can be compiled only for a pointer to an array")
        return _Pointer(source._array, _target_of(cdecl))

    def from_buffer(self, cdecl, python_buffer=None):
        array = cdecl if python_buffer is None else python_buffer
        if not isinstance(array, np.ndarray) or not array.flags.c_contiguous:
            np._refuse("ffi.from_buffer can be compiled only for a contiguous array")
        return _Pointer(array, "char" if python_buffer is None else _target_of(cdecl))


class _Handle:
    """A pointer that Python holds, such as ffi.NULL."""

    _stands_for = "cffi pointer"

    def __init__(self, address, target):
        self._address, self._target = address, target

    @staticmethod
    def _from_host(pointer):
        return _Handle(*_ask_host("_cffi_backend.describe_pointer", pointer))


def _converted(value, kind):
    sort, detail = kind
    if sort == "pointer":
        is_pointer = isinstance(value, (_Pointer, _Handle)) and value._target != "int"
        if not is_pointer or not (
            detail in ("void", value._target) or value._target in ("void", "char")
        ):
            np._refuse("this is not a pointer that the function takes")
        return _memory(value._array) if isinstance(value, _Pointer) else np.int64(value._address)
    dtype = np.dtype(detail)
    if not isinstance(value, (int, np.integer) if dtype.kind != "f" else (int, float, np.number)):
        np._refuse("this is not a number that cffi takes for a " + detail)
    with np.errstate(all="ignore"):
        return dtype.type(value if dtype.kind == "f" else int(value))


class _Function:
    _stands_for = "cffi function"

    def __init__(self, address, parameters, result):
        self._address, self._parameters, self._result = address, parameters, result

    @staticmethod
    def _from_host(function):
        described = _ask_host("_cffi_backend.describe_function", function)
        if isinstance(described, str):
            np._refuse(described)
        return _Function(*described)

    def __call__(self, *given):
        if len(given) != len(self._parameters):
            raise TypeError("this C function takes another number of arguments")
        operands = [_converted(value, kind) for value, kind in zip(given, self._parameters)]
        return _call(self._address, operands, self._result)
