"""What the running Python does for compiled code that uses its generators.

Compiled code works on a generator's own memory. So the state is right whenever Python can look at
it: after a return or an exception, and in a signal handler. Where that memory lies is found by
giving a scratch generator a recognisable state. One whose state is not found is not compiled.
"""

import ctypes
import functools
import random
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

_KEY = tuple(range(0x51DE0001, 0x51DE0001 + 624))
_POSITION, _HALF, _SPARE = 611, 0x51DE51DE, 0.61803398875
_STATE, _INCREMENT = 0x51DE0001_51DE0002_51DE0003_51DE0004, 0x51DE0005_51DE0006_51DE0007_51DE0009
_RELEASE = tuple(int(part) for part in np.__version__.split(".")[:2])
_CHANGED_IN = {"binomial": (2, 5), "multinomial": (2, 5), "zipf": (2, 1)}
_CHANGED_STREAMS = " ".join(name for name, release in _CHANGED_IN.items() if release > _RELEASE)

Words = NDArray[np.unsignedinteger[Any]]


class _Memory:
    """A part of an object, which it keeps alive."""

    def __init__(self, owner: object, offset: int, dtype: str, count: int) -> None:
        self.owner = owner
        data = (id(owner) + offset, False)
        self.__array_interface__ = {"version": 3, "data": data, "typestr": dtype, "shape": (count,)}


def _view(owner: object, offset: int, dtype: str, count: int) -> Words:
    return np.asarray(_Memory(owner, offset, dtype, count))


def _offset(scratch: object, wanted: bytes) -> int | None:
    found = ctypes.string_at(id(scratch), type(scratch).__basicsize__).find(wanted)
    return found if found >= 0 else None


@functools.cache
def _twister_offset() -> int | None:
    scratch = np.random.MT19937(0)
    scratch.state = {"bit_generator": "MT19937", "state": {"key": np.array(_KEY), "pos": _POSITION}}
    return _offset(scratch, struct.pack("<625I", *_KEY, _POSITION))


@functools.cache
def _pcg_offsets() -> tuple[int | None, int | None]:
    scratch = np.random.PCG64(0)
    scratch.state = {
        "bit_generator": "PCG64",
        "state": {"state": _STATE, "inc": _INCREMENT},
        "has_uint32": 1,
        "uinteger": _HALF,
    }
    lcg = _STATE.to_bytes(16, "little") + _INCREMENT.to_bytes(16, "little")
    return _offset(scratch, lcg), _offset(scratch, struct.pack("<2I", 1, _HALF))


@functools.cache
def _spare_offset() -> int | None:
    scratch = np.random.RandomState(0)
    scratch.set_state(("MT19937", np.array(_KEY, np.uint32), 0, 1, _SPARE))
    return _offset(scratch, struct.pack("<Qd", 1, _SPARE))


@functools.cache
def _standard_offset() -> int | None:
    scratch = random.Random(0)
    scratch.setstate((3, (*_KEY, _POSITION), None))
    return _offset(scratch, struct.pack("<625I", _POSITION, *_KEY))


@functools.lru_cache(16)
def engine_parts(engine: Any) -> tuple[object, Words, Words] | None:
    """A bit generator's lock, words and cursor."""
    if type(engine) is np.random.MT19937 and (at := _twister_offset()):
        return engine.lock, _view(engine, at, "<u4", 624), _view(engine, at + 4 * 624, "<u4", 1)
    lcg, half = _pcg_offsets()
    if type(engine) is np.random.PCG64 and lcg and half:
        return engine.lock, _view(engine, lcg, "<u8", 4), _view(engine, half, "<u4", 2)
    return None


def generator_parts(generator: np.random.Generator) -> tuple[object, ...] | None:
    return engine_parts(generator.bit_generator)


@functools.lru_cache(16)
def _legacy_parts(generator: object, engine: object) -> tuple[object, ...] | None:
    parts, at = engine_parts(engine), _spare_offset()
    return (*parts, _view(generator, at, "<u8", 2)) if parts and at else None


def legacy_parts(generator: Any = np.random.mtrand._rand) -> tuple[object, ...] | None:
    return _legacy_parts(generator, generator._bit_generator)


def changed_streams() -> str:
    """The distributions that NumPy has drawn otherwise since the installed release."""
    return _CHANGED_STREAMS


def pool_of(seeds: np.random.SeedSequence) -> Words:
    pool: Words = seeds.pool
    return pool


class _Spare:
    """Mirrors the second deviate of `gauss` in an array while compiled code runs."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator
        self.array = np.zeros(2)
        self._cells = memoryview(self.array)

    def __enter__(self) -> None:
        spare = self._generator.gauss_next
        self._cells[0], self._cells[1] = (0.0, 0.0) if spare is None else (1.0, spare)  # type: ignore[call-overload]

    def __exit__(self, *_: object) -> None:
        self._generator.gauss_next = self._cells[1] if self._cells[0] else None


_SHARED_STANDARD = vars(random)["_inst"]


@functools.lru_cache(16)
def standard_parts(generator: Any = _SHARED_STANDARD) -> tuple[object, ...] | None:
    at, spare = _standard_offset(), _Spare(generator)
    if not at or vars(generator).keys() != {"gauss_next"}:
        return None
    return spare, _view(generator, at + 4, "<u4", 624), _view(generator, at, "<u4", 1), spare.array


def new_seeds(entropy: Any, words: Words | None) -> np.random.SeedSequence:
    """`words` are the entropy, if that came from the system."""
    if words is not None:
        entropy = sum(int(word) << 32 * k for k, word in enumerate(words))
    return np.random.SeedSequence(entropy)


def new_engine(seeds: np.random.SeedSequence | None, words: Words, cursor: Words) -> object:
    engine = (np.random.PCG64 if len(words) == 4 else np.random.MT19937)(seeds)
    _fill(engine_parts(engine), words, cursor)
    return engine


def new_generator(engine: np.random.BitGenerator) -> np.random.Generator:
    return np.random.Generator(engine)


def new_legacy(engine: np.random.BitGenerator, spare: Words) -> np.random.RandomState:
    generator = np.random.RandomState(engine)
    _fill(legacy_parts(generator), spare)
    return generator


def new_standard(key: Words, cursor: Words, spare: NDArray[np.float64]) -> random.Random:
    generator = random.Random(0)
    generator.setstate((3, (*key.tolist(), int(cursor[0])), float(spare[1]) if spare[0] else None))
    return generator


def _fill(parts: Any, *last: Words) -> None:
    for part, values in zip(parts[-len(last) :], last, strict=True):
        part[:] = values
