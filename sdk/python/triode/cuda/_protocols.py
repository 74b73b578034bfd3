"""`__cuda_array_interface__` and DLPack, by which device memory passes between libraries."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from triode.cuda._native import native
from triode.cuda._window import Window

# The default stream, as both protocols number it.
DEFAULT_STREAM = 1
CUDA = 2
_MANAGED = 13


def window_of(value: Any) -> Window | None:
    """None unless the object offers device memory."""
    if _has_dlpack(value) and value.__dlpack_device__()[0] not in (CUDA, _MANAGED):
        return None
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return _from_interface(interface, value)
    return from_dlpack(value) if _has_dlpack(value) else None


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
    if read_only:
        window.flags.writeable = False
    return window


def from_dlpack(value: Any) -> Window:
    if not _has_dlpack(value) or value.__dlpack_device__()[0] not in (CUDA, _MANAGED):
        raise BufferError(f"this {type(value).__name__} does not offer CUDA memory by DLPack")
    try:
        capsule = value.__dlpack__(stream=DEFAULT_STREAM, max_version=(1, 0))
    except TypeError:
        capsule = value.__dlpack__(stream=DEFAULT_STREAM)
    return native.from_dlpack(capsule)


def interface_of(window: Window) -> dict[str, Any]:
    return {
        "version": 3,
        "shape": window.shape,
        "typestr": window.dtype.str,
        "data": (window.address if window.size else 0, not window.flags.writeable),
        "strides": None if window.flags.c_contiguous else window.strides,
        "stream": DEFAULT_STREAM,
    }


def capsule_of(window: Window, stream: int | None, max_version: tuple[int, int] | None) -> object:
    versioned = max_version is not None and max_version[0] >= 1
    if not versioned and not window.flags.writeable:
        raise BufferError("only DLPack 1.0 and later can say that an array is read-only")
    if stream not in (None, -1, DEFAULT_STREAM):
        event = native.event()
        native.event_record(event, None)
        native.stream_wait(stream, event)
    return native.to_dlpack(window, versioned)
