"""Seeds and bit generators.

The files of this folder are joined into the module numpy.random. A generator's state is a tuple of
arrays, which routines/stream.hpp describes.
"""

import numpy as np

_TWISTER_WORDS = 624


def _seeding(step, dtype, count, *given):
    result = np.empty(count, dtype)
    marks = (("repeatable", ""), ("local", "")) if step == "entropy" else (("repeatable", ""),)
    np._node("seed", given, (result,), ("text", step), *marks, ordered=True)
    return result


def _entropy():
    return _seeding("entropy", np.uint64, 4) & np.uint64(0xFFFFFFFF)


def _is_integer(value):
    return isinstance(value, (int, np.integer))


def _words_of(number):
    """Four words of 32 bits, the lowest first."""
    if number >> 128 != 0:
        _beyond_limit("a seed has at most 128 bits in compiled code")
    words = np.empty(4, np.uint64)
    for k in (0, 1, 2, 3):
        words[k] = (number >> 32 * k) & 0xFFFFFFFF
    return words


def _natural_numbers(seed):
    numbers = np.ravel(seed)
    if numbers.dtype.kind not in "iub":
        raise TypeError("SeedSequence expects int or sequence of ints for entropy")
    if np.any(numbers < 0):
        raise ValueError("expected non-negative integer")
    return numbers.astype(np.uint64)


def _borrowed(parts):
    """The state of a generator of the host's, which is locked for as long as the call lasts."""
    if parts is None:
        np._refuse("of NumPy's bit generators, only PCG64 and MT19937 can be compiled")
    _hold(parts[0])
    sizes = (624, 1, 2) if parts[1].dtype == np.uint32 else (4, 2, 2)
    return _of_sizes(parts[1:], sizes)


def _of_sizes(arrays, sizes):
    """Tells the program their lengths."""
    return tuple([np.reshape(array, size) for array, size in zip(arrays, sizes)])


class SeedSequence:
    _stands_for = "numpy.random.SeedSequence"

    def __init__(self, entropy=None, *, _pool=None):
        self._entropy, self._drawn, self.pool = entropy, None, _pool
        if _pool is not None:
            return
        if entropy is None:
            numbers = self._drawn = _entropy()
        elif _is_integer(entropy):
            if entropy < 0:
                raise ValueError("expected non-negative integer")
            numbers = _words_of(int(entropy))
        else:
            numbers = _natural_numbers(entropy)
        self.pool = _seeding("pool", np.uint32, 4, numbers)

    @staticmethod
    def _from_host(seeds):
        return SeedSequence(_pool=_ask_host("numpy.random.pool_of", seeds))

    def _to_host(self):
        return "numpy.random.new_seeds", (self._entropy, self._drawn)

    def generate_state(self, n_words, dtype=np.uint32):
        if np.dtype(dtype) != np.uint32 and np.dtype(dtype) != np.uint64:
            raise ValueError("only support uint32 or uint64")
        count = n_words * (np.dtype(dtype).itemsize // 4)
        return _seeding("words", np.uint32, count, self.pool).view(dtype)


class BitGenerator:
    _stands_for = "numpy.random.BitGenerator"

    def __init__(self, seed=None, *, _state=None, _is_borrowed=False):
        self._seeds, self._state, self._is_borrowed = None, _state, _is_borrowed
        if _state is None:
            self._seeds = seed if isinstance(seed, SeedSequence) else SeedSequence(seed)
            self._state = self._start(self._seeds)

    @staticmethod
    def _from_host(engine):
        return _engine_on(_borrowed(_ask_host("numpy.random.engine_parts", engine)))

    def _to_host(self):
        if self._is_borrowed:
            np._refuse("a new generator that shares its state with the caller's cannot be returned")
        return "numpy.random.new_engine", (self._seeds, *self._state)


class PCG64(BitGenerator):
    _stands_for = "numpy.random.PCG64"

    @staticmethod
    def _start(seeds):
        return _seeding("pcg", np.uint64, 4, seeds.generate_state(8)), np.zeros(2, np.uint32)


class MT19937(BitGenerator):
    _stands_for = "numpy.random.MT19937"

    @staticmethod
    def _start(seeds):
        key = seeds.generate_state(_TWISTER_WORDS)
        key[0] = 0x80000000
        return key, np.full(1, _TWISTER_WORDS - 1, np.uint32)


def _engine_on(state):
    kind = MT19937 if state[0].dtype == np.uint32 else PCG64
    return kind(_state=state[:2], _is_borrowed=True)


def _legacy_key(seed):
    """A twister's words, as RandomState seeds them."""
    if seed is None:
        return _seeding("twister_by_array", np.uint32, _TWISTER_WORDS, _entropy())
    if _is_integer(seed):
        if seed < 0 or seed > 0xFFFFFFFF:
            raise ValueError("Seed must be between 0 and 2**32 - 1")
        return _seeding("twister", np.uint32, _TWISTER_WORDS, np.full(1, seed, np.uint64))
    numbers = np.asarray(seed)
    if isinstance(seed, np.ndarray) and numbers.size == 1:
        return _legacy_key(numbers.item())
    if numbers.size == 0:
        raise ValueError("Seed must be non-empty")
    numbers = np._integers(numbers)
    if numbers.ndim != 1:
        raise ValueError("Seed array must be 1-d")
    if np.any((numbers < 0) | (numbers > 0xFFFFFFFF)):
        raise ValueError("Seed must be between 0 and 2**32 - 1")
    return _seeding("twister_by_array", np.uint32, _TWISTER_WORDS, numbers.astype(np.uint64))
