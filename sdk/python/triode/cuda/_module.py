"""Kernels written in CUDA C++: compiling, loading and launching them."""

from __future__ import annotations

import ctypes
import operator
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np

from triode.cuda import _array, _work
from triode.cuda._memory import Memory
from triode.cuda._native import Handle, Options, native
from triode.cuda._streams import Stream, handle_of
from triode.cuda._window import integers

PathLike = str | os.PathLike[str]
Sides = int | Sequence[int]


class SourceOptions(TypedDict, total=False):
    path: PathLike
    """Names the source in messages. Its folder is searched for quoted includes."""
    options: Sequence[str]
    """For the compiler, such as "-DN=4" or "--use_fast_math"."""
    include_dirs: Sequence[PathLike]
    nvcc: bool
    """Compiles with nvcc instead of NVRTC."""
    extern_c: bool
    """Wraps the source in `extern "C"`. Kernels are found by their plain names either way."""
    architecture: int
    """90 for sm_90. By default the device's."""
    cache: bool


class Cubin(NamedTuple):
    image: bytes
    log: str
    from_cache: bool


def _flatten(given: SourceOptions) -> Options:
    if unknown := given.keys() - SourceOptions.__optional_keys__:
        known = ", ".join(SourceOptions.__annotations__)
        raise TypeError(f"there is no option {unknown.pop()!r}; there are {known}")
    words, folders = given.get("options", ()), given.get("include_dirs", ())
    if isinstance(words, str) or isinstance(folders, str | os.PathLike):
        raise TypeError("options and include_dirs are lists, not single strings")
    return (
        os.fsencode(given.get("path", "kernel.cu")),
        [os.fsencode(word) for word in words],
        [os.fsencode(folder) for folder in folders],
        bool(given.get("nvcc")),
        bool(given.get("extern_c")),
        operator.index(given.get("architecture", 0)),
        bool(given.get("cache", True)),
    )


def compile(source: str, **options: Unpack[SourceOptions]) -> Cubin:
    """Needs no GPU if it is given an architecture. CompileError carries the compiler's log."""
    return Cubin(*native.compile(source, *_flatten(options)))


class Module:
    """Compiles source as `compile` does, and loads it. `module["name"]` is a kernel."""

    def __init__(self, source: str, **options: Unpack[SourceOptions]) -> None:
        self._handle = native.module(source, *_flatten(options))

    @classmethod
    def from_file(cls, file: PathLike, /, **options: Unpack[SourceOptions]) -> Module:
        options.setdefault("path", file)
        return cls(Path(file).read_text(encoding="utf-8-sig"), **options)

    @classmethod
    def load(cls, image: bytes) -> Module:
        """From a cubin, a fatbin or PTX."""
        module = cls.__new__(cls)
        module._handle = native.load(bytes(memoryview(image)))
        return module

    @property
    def cubin(self) -> Cubin:
        return Cubin(*native.cubin(self._handle))

    def __getitem__(self, name: str) -> Kernel:
        """By its name in the source: "saxpy", "ops::scale<float>"."""
        return Kernel(name, *native.function(self._handle, name))

    def variable(self, name: str) -> Memory:
        """The bytes of a `__device__` or `__constant__` variable."""
        return Memory(native.variable(self._handle, name))


class Kernel:
    """A `__global__` function. Its arguments are checked against `parameters`, their C++ types."""

    def __init__(
        self, name: str, handle: Handle, parameters: list[str], registers: int, max_threads: int
    ) -> None:
        self._handle = handle
        self.name = name
        self.parameters = tuple(parameters)
        self.registers = registers
        self.max_threads = max_threads

    def prepare(self, *arguments: object, grid: Sides, block: Sides, shared: int = 0) -> Prepared:
        """Checks and packs a launch once, for calling many times.

        Args:
            arguments: Numbers, device arrays of any library, Memory, None for a null pointer, and
                for a struct, a NumPy record, a ctypes object or bytes.
            shared: Bytes of dynamic shared memory.
        """
        if operator.index(shared) < 0:
            raise ValueError("shared cannot be negative")
        packed = [_argument(value) for value in arguments]
        handle = native.prepare(self._handle, integers(grid), integers(block), int(shared), packed)
        return Prepared(handle, packed)

    def __call__(
        self,
        *arguments: object,
        grid: Sides,
        block: Sides,
        shared: int = 0,
        stream: Stream | None = None,
    ) -> None:
        """Queues a launch and returns."""
        self.prepare(*arguments, grid=grid, block=block, shared=shared)(stream)

    def __repr__(self) -> str:
        return f"<kernel {self.name}({', '.join(self.parameters)})>"


class Prepared:
    """A launch that keeps its arguments alive."""

    def __init__(self, handle: Handle, arguments: list[Any]) -> None:
        self._handle = handle
        self._arguments = arguments

    def __call__(self, stream: Stream | None = None) -> None:
        _work.launch(self._handle, self._arguments, handle_of(stream))


def _argument(value: object) -> Any:
    if value is None:
        return np.uint64(0)
    if isinstance(value, Memory):
        return (value._window,)
    if isinstance(value, np.void | np.float16):
        return value.tobytes()
    if isinstance(value, bytes | ctypes.Structure | ctypes.Union):
        return bytes(value)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return _argument(value[()])
    return _array.operand(value)
