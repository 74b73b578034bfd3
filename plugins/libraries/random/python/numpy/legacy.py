"""RandomState, and the functions that draw from the one that the whole process shares."""

import numpy as np


class RandomState(_Distributions):
    _stands_for = "numpy.random.RandomState"
    _is_legacy = True

    def __init__(self, seed=None, *, _spare=None):
        if isinstance(seed, BitGenerator):
            self._engine = seed
        else:
            cursor = np.full(1, _TWISTER_WORDS, np.uint32)
            self._engine = MT19937(_state=(_legacy_key(seed), cursor))
        self._state = (*self._engine._state, np.zeros(2, np.uint64) if _spare is None else _spare)

    @staticmethod
    def _from_host(generator):
        state = _borrowed(_ask_host("numpy.random.legacy_parts", generator))
        return RandomState(_engine_on(state), _spare=state[2])

    def _to_host(self):
        return "numpy.random.new_legacy", (self._engine, self._state[2])

    def _twister(self):
        if not isinstance(self._engine, MT19937):
            np._refuse("this can be compiled only for a RandomState on MT19937")
        return self._state

    def seed(self, seed=None):
        key, cursor, spare = self._twister()
        key[:] = _legacy_key(seed)
        cursor[0], spare[:] = _TWISTER_WORDS, 0

    def get_state(self):
        key, cursor, spare = self._twister()
        deviate = float(spare.view(np.float64)[1])
        return "MT19937", key.copy(), int(cursor[0]), int(spare[0]), deviate

    def set_state(self, state):
        key, cursor, spare = self._twister()
        if not isinstance(state, tuple) or len(state) != 5 or state[0] != "MT19937":
            np._refuse("set_state can be compiled only for what get_state() gives")
        key[:] = state[1][:_TWISTER_WORDS]
        cursor[0], spare[0], spare.view(np.float64)[1] = state[2:]

    def random_sample(self, size=None):
        return _draw(self._state, "uniform", size)

    def random(self, size=None):
        return self.random_sample(size)

    def rand(self, *shape):
        return self.random_sample(shape if len(shape) > 0 else None)

    def standard_normal(self, size=None):
        return _draw(self._state, "normal", size)

    def randn(self, *shape):
        return self.standard_normal(shape if len(shape) > 0 else None)

    def standard_exponential(self, size=None):
        return _draw(self._state, "exponential", size)

    def standard_gamma(self, shape, size=None):
        return _draw(self._state, "gamma", size, _not_negative(shape, "shape"))

    def multivariate_normal(self, mean, cov, size=None, check_valid="warn", tol=1e-8):
        return self._multivariate_normal(mean, cov, size, check_valid, tol, "svd")

    def randint(self, low, high=None, size=None, dtype=int):
        return _integers(self._state, low, high, size, dtype, False)

    def choice(self, a, size=None, replace=True, p=None):
        return _choice(self._state, a, size, replace, p, 0, True)

    def shuffle(self, x):
        _shuffle(self._state, x, 0)

    def permutation(self, x):
        if not _is_integer(x) and np.ndim(x) == 0:
            raise IndexError("x must be an integer or at least 1-dimensional")
        return _permuted_copy(self._state, x, 0)


_SHARED = RandomState._from_host(None) if _has_host() else RandomState()


def _on_shared(method):
    return lambda *given, **named: getattr(_SHARED, method)(*given, **named)


beta = _on_shared("beta")
binomial = _on_shared("binomial")
chisquare = _on_shared("chisquare")
choice = _on_shared("choice")
dirichlet = _on_shared("dirichlet")
exponential = _on_shared("exponential")
f = _on_shared("f")
gamma = _on_shared("gamma")
geometric = _on_shared("geometric")
get_state = _on_shared("get_state")
gumbel = _on_shared("gumbel")
hypergeometric = _on_shared("hypergeometric")
laplace = _on_shared("laplace")
logistic = _on_shared("logistic")
lognormal = _on_shared("lognormal")
logseries = _on_shared("logseries")
multinomial = _on_shared("multinomial")
multivariate_normal = _on_shared("multivariate_normal")
negative_binomial = _on_shared("negative_binomial")
noncentral_chisquare = _on_shared("noncentral_chisquare")
noncentral_f = _on_shared("noncentral_f")
normal = _on_shared("normal")
pareto = _on_shared("pareto")
permutation = _on_shared("permutation")
poisson = _on_shared("poisson")
power = _on_shared("power")
rand = _on_shared("rand")
randint = _on_shared("randint")
randn = _on_shared("randn")
random = _on_shared("random")
random_sample = _on_shared("random_sample")
rayleigh = _on_shared("rayleigh")
seed = _on_shared("seed")
set_state = _on_shared("set_state")
shuffle = _on_shared("shuffle")
standard_cauchy = _on_shared("standard_cauchy")
standard_exponential = _on_shared("standard_exponential")
standard_gamma = _on_shared("standard_gamma")
standard_normal = _on_shared("standard_normal")
standard_t = _on_shared("standard_t")
triangular = _on_shared("triangular")
uniform = _on_shared("uniform")
vonmises = _on_shared("vonmises")
wald = _on_shared("wald")
weibull = _on_shared("weibull")
zipf = _on_shared("zipf")
ranf = _on_shared("random_sample")
sample = _on_shared("random_sample")
