"""Python's module `random`. Each method takes from the stream what CPython's takes."""

import math

import numpy as np
from numpy.random import _entropy, _fill, _is_integer, _of_sizes, _rearrange, _seeding, _words_of


def _index(value):
    if not _is_integer(value):
        raise TypeError("this object cannot be interpreted as an integer")
    return int(value)


def _key_for(seed):
    if seed is None:
        return _seeding("twister_by_array", np.uint32, 624, _entropy())
    if not isinstance(seed, int):
        np._refuse("random.seed can be compiled only for an int")
    size = abs(seed)
    count = 1 + (size >> 32 > 0) + (size >> 64 > 0) + (size >> 96 > 0)
    return _seeding("twister_by_array", np.uint32, 624, _words_of(size)[:count])


def _first_above(totals, value):
    """The search of `bisect`, which stops short of the last."""
    low, high = 0, len(totals) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if value < totals[middle] else (middle + 1, high)
    return low


class Random:
    _stands_for = "random.Random"

    def __init__(self, x=None, *, _parts=None):
        """`_spare` holds whether `gauss` has a second deviate left over, and that deviate."""
        if _parts is None:
            _parts = _key_for(x), np.full(1, 624, np.uint32), np.zeros(2)
        self._state, self._spare = _parts[:2], _parts[2]

    @staticmethod
    def _from_host(generator):
        parts = _ask_host("random.standard_parts", generator)
        if parts is None:
            np._refuse("this generator's state is not as Triode knows it")
        # Nothing but the GIL keeps other threads from drawing.
        _hold(parts[0], with_gil=True)
        return Random(_parts=_of_sizes(parts[1:], (624, 1, 2)))

    def _to_host(self):
        return "random.new_standard", (*self._state, self._spare)

    def seed(self, a=None):
        key, cursor = self._state
        key[:] = _key_for(a)
        cursor[0], self._spare[0] = 624, 0

    def random(self):
        return _fill(self._state, "uniform", np.empty(())).item()

    def _whole(self, name, parameter, most):
        word = _fill(self._state, name, np.empty((), np.uint64), np.uint64(parameter))[()]
        return _int_up_to(word, most)

    def getrandbits(self, k):
        if k < 0:
            raise ValueError("number of bits must be non-negative")
        if k > 64:
            _beyond_limit("compiled code draws at most 64 bits at once")
        return self._whole("python_bits", k, (1 << k) - 1) if k > 0 else 0

    def _below(self, count):
        if count >> 64 != 0:
            _beyond_limit("compiled code draws from fewer than 2**64 numbers")
        return self._whole("python_below", count, count - 1)

    def randrange(self, start, stop=None, step=1):
        start, step = _index(start), _index(step)
        if stop is None and step != 1:
            raise TypeError("Missing a non-None stop argument")
        start, stop = (0, start) if stop is None else (start, _index(stop))
        if step == 0:
            raise ValueError("zero step for randrange()")
        count = -((start - stop) // step)
        if count <= 0:
            raise ValueError("empty range for randrange()")
        return start + step * self._below(count)

    def randint(self, a, b):
        return self.randrange(a, b + 1)

    def choice(self, seq):
        if len(seq) == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._below(len(seq))]

    def shuffle(self, x):
        if isinstance(x, np.ndarray) and x.ndim > 1:
            np._refuse("random.shuffle overwrites rows of a matrix; use numpy.random.shuffle")
        _rearrange(x, _fill(self._state, "python_permutation", np.empty(len(x), np.int64)))

    def sample(self, population, k):
        if not isinstance(population, (list, tuple, range, str)):
            raise TypeError("Population must be a sequence")
        if not 0 <= k <= len(population):
            raise ValueError("Sample larger than population or is negative")
        chosen = _fill(
            self._state, "python_subset", np.empty(k, np.int64), np.int64(len(population))
        )
        return list(_lazily(k, lambda j: population[int(chosen[j])]))

    def choices(self, population, weights=None, *, cum_weights=None, k=1):
        count = len(population)
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        if weights is None and cum_weights is None:
            shares = _fill(self._state, "uniform", np.empty(max(k, 0)))
            return list(_lazily(len(shares), lambda j: population[int(shares[j] * count)]))
        totals = np.asarray(cum_weights) if weights is None else np.cumsum(weights)
        if len(totals) != count:
            raise ValueError("The number of weights does not match the population")
        total = totals[-1] + 0.0
        if total <= 0 or not math.isfinite(total):
            raise ValueError("Total of weights must be finite and greater than zero")
        chosen = np.empty(max(k, 0), np.int64)
        for j in range(len(chosen)):
            chosen[j] = _first_above(totals, self.random() * total)
        return list(_lazily(len(chosen), lambda j: population[int(chosen[j])]))

    def uniform(self, a, b):
        return a + (b - a) * self.random()

    def triangular(self, low=0.0, high=1.0, mode=None):
        u = self.random()
        if mode is not None and high == low:
            _beyond_limit("a triangular distribution of no width needs Python")
        peak = 0.5 if mode is None else (mode - low) / (high - low)
        if u > peak:
            return high + (low - high) * math.sqrt((1.0 - u) * (1.0 - peak))
        return low + (high - low) * math.sqrt(u * peak)

    def gauss(self, mu=0.0, sigma=1.0):
        """The transform of Box and Muller."""
        spare = self._spare
        z = float(spare[1])
        if spare[0] == 0:
            angle = self.random() * math.tau
            radius = math.sqrt(2.0 * self._exponential())
            z, spare[1] = math.cos(angle) * radius, math.sin(angle) * radius
        spare[0] = 1 - spare[0]
        return mu + z * sigma

    def normalvariate(self, mu=0.0, sigma=1.0):
        """The ratio of uniforms of Kinderman and Monahan."""
        while True:
            centred, below = self.random() - 0.5, 1.0 - self.random()
            z = 1.7155277699214135 * centred / below
            if z * z / 4.0 <= -math.log(below):
                return mu + z * sigma

    def lognormvariate(self, mu, sigma):
        return math.exp(self.normalvariate(mu, sigma))

    def _exponential(self):
        return -math.log(1.0 - self.random())

    def expovariate(self, lambd=1.0):
        return self._exponential() / lambd

    def paretovariate(self, alpha):
        return (1.0 - self.random()) ** (-1.0 / alpha)

    def weibullvariate(self, alpha, beta):
        return alpha * abs(self._exponential()) ** (1.0 / beta)

    def vonmisesvariate(self, mu, kappa):
        """The method of Best and Fisher."""
        if kappa <= 1e-6:
            return math.tau * self.random()
        half = 0.5 / kappa
        envelope = half + math.sqrt(1.0 + half * half)
        while True:
            z = math.cos(math.pi * self.random())
            ratio, height = z / (envelope + z), self.random()
            if height < 1.0 - ratio * ratio or height <= (1.0 - ratio) * math.exp(ratio):
                angle = math.acos((1.0 / envelope + z) / (1.0 + 1.0 / envelope * z))
                return (mu + angle if self.random() > 0.5 else mu - angle) % math.tau

    def _large_gamma(self, shape):
        """Cheng's method."""
        root = math.sqrt(2.0 * shape - 1.0)
        while True:
            u = self.random()
            if 1e-7 < u < 0.9999999:
                height = u * u * (1.0 - self.random())
                logit = math.log(u / (1.0 - u)) / root
                x = shape * math.exp(logit)
                level = (shape - math.log(4.0)) + (shape + root) * logit - x
                if level + (1.0 + math.log(4.5)) - 4.5 * height >= 0 or level >= math.log(height):
                    return x

    def _small_gamma(self, shape):
        """The algorithm GS of Ahrens and Dieter."""
        area = (math.e + shape) / math.e
        while True:
            share = area * self.random()
            x = abs(share) ** (1.0 / shape) if share <= 1 else -math.log((area - share) / shape)
            if self.random() <= (math.exp(-x) if share <= 1 else abs(x) ** (shape - 1.0)):
                return x

    def gammavariate(self, alpha, beta):
        if alpha <= 0 or beta <= 0:
            raise ValueError("gammavariate: alpha and beta must be > 0.0")
        if alpha == 1:
            return self._exponential() * beta
        return (self._large_gamma(alpha) if alpha > 1 else self._small_gamma(alpha)) * beta

    def betavariate(self, alpha, beta):
        x = self.gammavariate(alpha, 1.0)
        return x / (x + self.gammavariate(beta, 1.0)) if x != 0 else 0.0


_SHARED = Random._from_host(None) if _has_host() else Random()


def _on_shared(method):
    return lambda *given, **named: getattr(_SHARED, method)(*given, **named)


betavariate = _on_shared("betavariate")
choice = _on_shared("choice")
choices = _on_shared("choices")
expovariate = _on_shared("expovariate")
gammavariate = _on_shared("gammavariate")
gauss = _on_shared("gauss")
getrandbits = _on_shared("getrandbits")
lognormvariate = _on_shared("lognormvariate")
normalvariate = _on_shared("normalvariate")
paretovariate = _on_shared("paretovariate")
randint = _on_shared("randint")
random = _on_shared("random")
randrange = _on_shared("randrange")
sample = _on_shared("sample")
seed = _on_shared("seed")
shuffle = _on_shared("shuffle")
triangular = _on_shared("triangular")
uniform = _on_shared("uniform")
vonmisesvariate = _on_shared("vonmisesvariate")
weibullvariate = _on_shared("weibullvariate")
