"""`__cuda_array_interface__` and DLPack, by which device memory passes between libraries.

Our work on another library's array must follow what that library has queued, and precede what it
queues later. Both protocols provide for the first. The second is left to the borrower.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from triode.cuda._native import Handle, native
from triode.cuda._window import Window

# The default stream, as both protocols number it.
DEFAULT_STREAM = 1
CUDA = 2
_MANAGED = 13


# DLPack does not say on which stream a producer works.
_UNKNOWN_STREAM = "unknown"


def window_of(value: Any) -> Window | None:
    """None unless the object offers device memory."""
    if not _has_dlpack(value):
        interface = getattr(value, "__cuda_array_interface__", None)
        return None if interface is None else _from_interface(interface, value)
    if value.__dlpack_device__()[0] not in (CUDA, _MANAGED):
        return None
    try:
        return from_dlpack(value)
    except BufferError:
        # A producer may refuse what DLPack cannot say, such as that an array is read-only.
        if (interface := getattr(value, "__cuda_array_interface__", None)) is None:
            raise
    if interface.get("stream") is None:
        native.synchronize()
    return _from_interface(interface, value)


def hand_back(operands: Iterable[object], stream: Handle = None) -> None:
    """After work has been queued: holds back the libraries that have lent any of its operands."""
    lenders = {one.lender for one in operands if isinstance(one, Window)} - {None, DEFAULT_STREAM}
    if _UNKNOWN_STREAM in lenders:
        native.stream_synchronize(stream)
    elif lenders:
        event = native.event()
        native.event_record(event, stream)
        for lender in lenders:
            native.stream_wait(lender, event)


def _has_dlpack(value: object) -> bool:
    return hasattr(type(value), "__dlpack_device__")


def _from_interface(interface: dict[str, Any], owner: object) -> Window:
    if interface.get("mask") is not None:
        raise TypeError("a device array cannot have a mask")
    dtype = np.dtype(interface["typestr"])
    shape = list(interface["shape"])
    address, read_only = interface["data"]
    dense = [dtype.itemsize * math.prod(shape[k + 1 :]) for k in range(len(shape))]
    strides = interface.get("strides") or dense
    if len(strides) != len(shape) or any(extent < 0 for extent in shape):
        raise ValueError(f"no array has shape {tuple(shape)} and strides {tuple(strides)}")
    if (address or 0) % dtype.alignment or any(stride % dtype.itemsize for stride in strides):
        raise ValueError("the elements of a device array must be aligned")
    if interface.get("stream") not in (None, DEFAULT_STREAM):
        native.stream_synchronize(interface["stream"])
    steps = [stride // dtype.itemsize for stride in strides]
    window = native.adopt(dtype, address or 0, shape, steps, owner)
    window.lender = interface.get("stream") or _UNKNOWN_STREAM
    if read_only:
        window.flags.writeable = False
    return window


def from_dlpack(value: Any) -> Window:
    if not _has_dlpack(value) or value.__dlpack_device__()[0] not in (CUDA, _MANAGED):
        raise BufferError(f"this {type(value).__name__} does not offer CUDA memory by DLPack")
    try:
        capsule = value.__dlpack__(stream=DEFAULT_STREAM, max_version=(1, 0), copy=False)
    except TypeError:
        capsule = value.__dlpack__(stream=DEFAULT_STREAM)
    window = native.from_dlpack(capsule)
    window.lender = _UNKNOWN_STREAM
    # The interface, if it is offered too, may know more. Producers fail with any exception for a
    # type that it lacks.
    with contextlib.suppress(Exception):
        interface = value.__cuda_array_interface__
        if interface["data"][1]:
            window.flags.writeable = False
        # A producer that names a stream must keep it for as long as the array lives.
        window.lender, window.owner = interface.get("stream") or _UNKNOWN_STREAM, value
    return window


def interface_of(window: Window) -> dict[str, Any]:
    return {
        "version": 3,
        "shape": window.shape,
        "typestr": window.dtype.str,
        "data": (window.address if window.size else 0, not window.flags.writeable),
        "strides": None if window.flags.c_contiguous else window.strides,
        "stream": DEFAULT_STREAM,
    }


def capsule_of(
    window: Window, stream: int | None, max_version: tuple[int, int] | None, copied: bool
) -> object:
    versioned = max_version is not None and max_version[0] >= 1
    if not versioned and not window.flags.writeable:
        raise BufferError("only DLPack 1.0 and later can say that an array is read-only")
    if stream not in (None, -1, DEFAULT_STREAM):
        event = native.event()
        native.event_record(event, None)
        native.stream_wait(stream, event)
    return native.to_dlpack(window, versioned, copied, stream not in (None, DEFAULT_STREAM))
