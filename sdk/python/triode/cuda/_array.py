"""Device arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from triode.cuda import _memory, _protocols, _work
from triode.cuda._memory import Memory
from triode.cuda._native import Host, native
from triode.cuda._streams import Stream, device, handle_of
from triode.cuda._window import Window, integers

Order = Literal["C", "F"]
_NUMBERS = (bool, int, float, complex)


def _is_supported(dtype: np.dtype[Any]) -> bool:
    return dtype.char in "?bhilqBHILQfdFD"


def _operand(value: object) -> Any:
    """A window or a number; None for anything else."""
    if isinstance(value, Array):
        return value._window
    if type(value) in _NUMBERS or (isinstance(value, np.generic) and _is_supported(value.dtype)):
        return value
    return _protocols.window_of(value)


def operand(value: object) -> Any:
    if (found := _operand(value)) is None:
        hint = "; copy it with to_device" if isinstance(value, np.ndarray) else ""
        raise TypeError(f"expected a device array or a number, not {type(value).__name__}{hint}")
    return found


def _operators(primitive: str) -> tuple[Callable[[Array, object], Array], ...]:
    """The plain one, the reflected one, and the one in place."""

    def run(operands: list[Any], out: Window | None = None) -> Any:
        if any(_operand(x) is None and not isinstance(x, np.ndarray) for x in operands):
            return NotImplemented
        return Array(_work.apply(primitive, [operand(x) for x in operands], out))

    def in_place(self: Array, other: object) -> Any:
        return self if run([self, other], self._target()) is not NotImplemented else NotImplemented

    return (lambda a, b: run([a, b])), (lambda a, b: run([b, a])), in_place


class Array:
    """An array on the device, with NumPy's types, strides and broadcasting.

    Make one with `to_device`, `asarray`, `empty`, `zeros` or `full`. Operations are queued on the
    default stream, and `get` waits for them.
    """

    # NumPy then leaves `host + device` to this class, which refuses it.
    __array_ufunc__ = None

    def __init__(self, window: Window) -> None:
        if not isinstance(window, Window):
            raise TypeError("make a device array with to_device, asarray, empty, zeros or full")
        self._window = window

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._window.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes."""
        return self._window.strides

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._window.dtype
        return dtype

    @property
    def ndim(self) -> int:
        return self._window.ndim

    @property
    def size(self) -> int:
        return self._window.size

    @property
    def nbytes(self) -> int:
        return self._window.nbytes

    @property
    def address(self) -> int:
        return self._window.address

    def __len__(self) -> int:
        return len(self._window)

    def __repr__(self) -> str:
        return "cuda." + repr(self.get()).replace("\n ", "\n      ")

    def _target(self) -> Window:
        if not self._window.flags.writeable:
            raise ValueError("assignment destination is read-only")
        return self._window

    def get(self, out: Host | None = None, stream: Stream | None = None) -> Host:
        """Copies it to the host: into `out`, or a new array whose axes lie in the same order.

        With a stream, a copy into pinned memory of the same layout is only queued.
        """
        if out is None:
            order = self._window.order()
            out = np.empty([self.shape[k] for k in order], self.dtype).transpose(np.argsort(order))
        elif not (isinstance(out, np.ndarray) and out.flags.writeable and out.dtype == self.dtype):
            raise TypeError(f"out must be a writeable NumPy array of {self.dtype}")
        direct = _addressable(out)
        _work.transfer(self._window, direct, handle_of(stream) if direct is out else None)
        if direct is not out:
            out[...] = direct
        return out

    def set(self, values: Any, stream: Stream | None = None) -> None:
        """Copies from the host, converting and broadcasting as an assignment would."""
        host = np.broadcast_to(_addressable(np.asarray(values, self.dtype)), self.shape)
        _work.transfer(host, self._target(), handle_of(stream))

    def item(self) -> Any:
        return self.get().item()

    def __bool__(self) -> bool:
        return bool(self.get())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a device array does not become a NumPy array unasked; call its get()")

    def __getitem__(self, key: object) -> Array:
        return Array(self._window.part(key))

    def __setitem__(self, key: object, values: object) -> None:
        part = self[key]
        if (source := _operand(values)) is None:
            part.set(values)
        else:
            _work.assign(part._target(), source)

    def astype(self, dtype: DTypeLike) -> Array:
        result = native.empty(np.dtype(dtype), list(self.shape), self._window.order())
        _work.assign(result, self._window)
        return Array(result)

    def copy(self) -> Array:
        return self.astype(self.dtype)

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.get(),)

    def transpose(self, *axes: Any) -> Array:
        return Array(self._window.transpose(*axes))

    @property
    def T(self) -> Array:  # noqa: N802
        return self.transpose()

    def reshape(self, *shape: Any) -> Array:
        """A view if it is row-major, and otherwise a copy."""
        source = self
        if not self._window.flags.c_contiguous:
            source = empty(self.shape, self.dtype)
            source[...] = self
        return Array(source._window.reshape(*shape).view(Window))

    def sum(self) -> Array:
        """Of every element, as an array of rank 0. So are `min`, `max` and `dot`."""
        return Array(_work.reduce("sum", [self._window]))

    def min(self) -> Array:
        return Array(_work.reduce("min", [self._window]))

    def max(self) -> Array:
        return Array(_work.reduce("max", [self._window]))

    def dot(self, other: object) -> Array:
        """The inner product of two vectors."""
        return Array(_work.reduce("dot", [self._window, on_device(other)._window]))

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("sub")
    __mul__, __rmul__, __imul__ = _operators("mul")
    __truediv__, __rtruediv__, __itruediv__ = _operators("div")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_div")
    __mod__, __rmod__, __imod__ = _operators("mod")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __lt__, __gt__ = _operators("lt")[:2]
    __le__, __ge__ = _operators("le")[:2]
    __eq__ = _operators("eq")[0]  # type: ignore[assignment]
    __ne__ = _operators("ne")[0]  # type: ignore[assignment]

    def __neg__(self) -> Array:
        return Array(_work.apply("neg", [self._window], None))

    def __abs__(self) -> Array:
        return Array(_work.apply("abs", [self._window], None))

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return _protocols.interface_of(self._window)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _protocols.CUDA, device().ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a device array can be exported only where it lies; call its get()")
        return _protocols.capsule_of(
            (self.copy() if copy else self)._window, stream, max_version, bool(copy)
        )


def _addressable(host: Host) -> Host:
    """Itself, unless its elements are swapped, unaligned, or not whole elements apart."""
    whole = all(stride % host.itemsize == 0 for stride in host.strides)
    if host.dtype.isnative and host.flags.aligned and whole:
        return host
    return host.astype(host.dtype.newbyteorder("="))


def on_device(value: object) -> Array:
    if not isinstance(window := operand(value), Window):
        raise TypeError(f"expected a device array, not {type(value).__name__}")
    return Array(window)


def empty(shape: Any, dtype: DTypeLike = float, order: Order = "C") -> Array:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    sides = integers(shape)
    axes = list(range(len(sides)))
    return Array(native.empty(np.dtype(dtype), sides, axes if order == "C" else axes[::-1]))


def full(shape: Any, value: complex, dtype: DTypeLike | None = None, order: Order = "C") -> Array:
    array = empty(shape, np.asarray(value).dtype if dtype is None else dtype, order)
    array[...] = value
    return array


def zeros(shape: Any, dtype: DTypeLike = float, order: Order = "C") -> Array:
    return full(shape, 0, dtype, order)


def to_device(values: Any) -> Any:
    """A copy of an array or of any buffer, whose axes lie in the same order.

    It is an Array, or if the elements are records or of another type that those lack, Memory.
    """
    if (window := _protocols.window_of(values)) is not None:
        return Array(window).copy()
    host = np.asarray(memoryview(values) if isinstance(values, bytes) else values)
    if host.dtype.hasobject:
        raise TypeError(f"this {type(values).__name__} does not hold numbers or plain records")
    if _is_supported(host.dtype):
        return Array(native.to_device(_addressable(host)))
    memory = _memory.allocate(host.nbytes)
    _memory.copy(memory, np.ascontiguousarray(host))
    return memory


def asarray(values: Any) -> Array:
    """Another library's device array without a copy, or else a copy of what is on the host."""
    if isinstance(values, Array):
        return values
    window = _protocols.window_of(values)
    array = to_device(values) if window is None else Array(window)
    if isinstance(array, Memory):
        raise TypeError(f"a device array cannot hold {np.asarray(values).dtype}")
    return array


def from_dlpack(values: Any) -> Array:
    """Shares the memory of any object that has `__dlpack__`."""
    return Array(_protocols.from_dlpack(values))


def argument_of(value: object) -> object:
    """For the native module: a window that leads back to the value, or else the value."""
    window = value._window.view() if isinstance(value, Array) else _protocols.window_of(value)
    if window is None:
        return value
    window.source = value
    return window


def result_of(window: Window) -> object:
    return Array(window) if window.source is None else window.source
