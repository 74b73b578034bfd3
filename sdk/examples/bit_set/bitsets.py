"""The class for CPython, whose methods do not compile. plugin.cpp gives ones that do."""

import numpy as np


class BitSet:
    def __init__(self, words):
        self.words = words

    def _number(self):
        return int.from_bytes(self.words.tobytes(), "little")

    def __and__(self, other):
        common = self._number() & other._number()
        return BitSet(np.frombuffer(common.to_bytes(self.words.nbytes, "little"), np.uint64))

    def __contains__(self, k):
        return bool(self._number() >> k & 1)

    @property
    def size(self):
        return self._number().bit_count()
