"""The module ctypes.

A C type is described by a pair. ("value", dtype) is a number, and ("pointer", dtype) points to
those, or with "void" to anything. ("array", (dtype, ndim, flags)) is an `ndpointer`, of which any
part may be None. A call that ctypes would reject is refused, so that CPython raises its exception.
"""

import numpy as np


class _Pointer:
    """To an array's first element. `target` is a dtype's name, "void", or "int" for `.data`."""

    _stands_for = "ctypes pointer"

    def __init__(self, array, target):
        self._array, self._target = array, target


class _ArrayInterface:
    _stands_for = "ctypes view of an array"

    def __init__(self, array):
        if not isinstance(array, np.ndarray):
            np._refuse("only an array has the attribute 'ctypes'")
        self._array = array

    @property
    def data(self):
        return _Pointer(self._array, "int")

    def data_as(self, obj):
        return _Pointer(self._array, obj._target)


class _PointerType:
    _stands_for = "ctypes pointer type"

    def __init__(self, target):
        self._target = target

    @staticmethod
    def _from_host(kind):
        return _PointerType(_ask_host("ctypes.describe_type", kind)[1])


class _Box:
    """Its cell is an array of one element."""

    def __init__(self, value=0):
        self._cell = np.full(1, _number(value, self._dtype))

    @property
    def value(self):
        return self._cell[0].item()


class c_bool(_Box):
    _stands_for = "ctypes.c_bool"
    _dtype = "bool"


class c_byte(_Box):
    _stands_for = "ctypes.c_byte"
    _dtype = "int8"


class c_ubyte(_Box):
    _stands_for = "ctypes.c_ubyte"
    _dtype = "uint8"


class c_short(_Box):
    _stands_for = "ctypes.c_short"
    _dtype = "int16"


class c_ushort(_Box):
    _stands_for = "ctypes.c_ushort"
    _dtype = "uint16"


class c_int(_Box):
    _stands_for = "ctypes.c_int"
    _dtype = "int32"


class c_uint(_Box):
    _stands_for = "ctypes.c_uint"
    _dtype = "uint32"


class c_long(_Box):
    _stands_for = "ctypes.c_long"
    _dtype = "int64"


class c_ulong(_Box):
    _stands_for = "ctypes.c_ulong"
    _dtype = "uint64"


class c_float(_Box):
    _stands_for = "ctypes.c_float"
    _dtype = "float32"


class c_double(_Box):
    _stands_for = "ctypes.c_double"
    _dtype = "float64"


class c_void_p:
    _stands_for = "ctypes.c_void_p"
    _target = "void"

    def __init__(self, value=None):
        self._held = value

    @staticmethod
    def _from_host(handle):
        return c_void_p(_ask_host("ctypes.address_in", handle))


c_int8 = c_byte
c_uint8 = c_ubyte
c_int16 = c_short
c_uint16 = c_ushort
c_int32 = c_int
c_uint32 = c_uint
c_int64 = c_long
c_uint64 = c_ulong
c_longlong = c_long
c_ulonglong = c_ulong
c_ssize_t = c_long
c_size_t = c_ulong


def POINTER(kind):
    return _PointerType(kind._dtype)


def byref(box):
    return _Pointer(box._cell, box._dtype)


def pointer(box):
    return byref(box)


def _number(value, dtype):
    """An integer wraps, as it does in ctypes."""
    kind = np.dtype(dtype)
    is_whole = isinstance(value, (int, np.integer))
    if not is_whole and (kind.kind in "iu" or not isinstance(value, (float, np.floating))):
        np._refuse("this is not a number that ctypes takes for a " + dtype)
    with np.errstate(all="ignore"):
        return kind.type(np.uint64(int(value) % 2**64) if kind.kind in "iu" else value)


def _memory(array):
    """The array with its axes in the order of their strides."""
    if array.flags.c_contiguous:
        return array
    if not array.flags.f_contiguous:
        np._refuse("an array that is passed to C must be contiguous; use np.ascontiguousarray")
    return array.T


def _declared_array(value, dtype, ndim, flags):
    suits = (
        isinstance(value, np.ndarray)
        and (dtype is None or value.dtype == np.dtype(dtype))
        and (ndim is None or value.ndim == ndim)
        and all([value.flags[flag] for flag in flags])
    )
    if not suits:
        np._refuse("this is not an array that the function's ndpointer takes")
    return _memory(value)


def _address(value, target):
    if isinstance(value, c_void_p) and target == "void":
        return _address(value._held, target)
    if value is None or (isinstance(value, int) and target == "void"):
        return np.uint64(0 if value is None else value)
    if isinstance(value, _ArrayInterface) and target == "void":
        return _memory(value._array)
    if isinstance(value, _Box) and value._dtype == target:
        return value._cell
    if not isinstance(value, _Pointer) or target not in ("void", value._target):
        np._refuse("this is not a pointer that the function takes")
    return _memory(value._array)


def _declared(value, kind):
    """A scalar of NumPy's to pass by value, or an array to point to."""
    sort, detail = kind
    if sort == "array":
        return _declared_array(value, *detail)
    if sort == "pointer":
        return _address(value, detail)
    is_boxed = isinstance(value, _Box) and value._dtype == detail
    return value._cell[0] if is_boxed else _number(value, detail)


def _undeclared(value):
    if isinstance(value, _Box):
        return value._cell[0]
    if isinstance(value, int):
        return _number(value, "int32")
    if isinstance(value, _Pointer) and value._target == "int":
        np._refuse("without argtypes, ctypes cuts an address down to a C int")
    return _address(value, "void")


def _call(address, operands, returned):
    """`returned` is the name of a dtype, or None."""
    arrays = [isinstance(given, np.ndarray) for given in operands]
    written = [
        given for given, is_array in zip(operands, arrays) if is_array and given.flags.writeable
    ]
    letters = [
        ("w" if given.flags.writeable else "r") if is_array else "v"
        for given, is_array in zip(operands, arrays)
    ]
    results = () if returned is None else (np.empty((), returned),)
    signature = ("arguments", "".join(letters) + "=" * len(results))
    np._settle()
    inputs, outputs = (np.int64(address), *operands), (*written, *results)
    np._node("c_call", inputs, outputs, signature, ("keeps_pointers", ""), ordered=True)
    return None if returned is None else results[0].item()


class _Function:
    _stands_for = "ctypes function"

    def __init__(self, address, parameters, result):
        self._address, self._parameters, self._result = address, parameters, result

    @staticmethod
    def _from_host(function):
        described = _ask_host("ctypes.describe_function", function)
        if isinstance(described, str):
            np._refuse(described)
        return _Function(*described)

    def __call__(self, *given):
        if self._parameters is None:
            operands = [_undeclared(value) for value in given]
        elif len(given) != len(self._parameters):
            np._refuse("this call of a C function does not have as many arguments as its argtypes")
        else:
            operands = [_declared(value, kind) for value, kind in zip(given, self._parameters)]
        if self._result != "void*":
            return _call(self._address, operands, self._result)
        address = _call(self._address, operands, "int64")
        return address if address != 0 else None
