"""Generator and default_rng."""

import numpy as np


class Generator(_Distributions):
    _stands_for = "numpy.random.Generator"
    _is_legacy = False

    def __init__(self, bit_generator):
        if not isinstance(bit_generator, BitGenerator):
            np._refuse("a Generator can be compiled only on PCG64 or MT19937")
        self.bit_generator, self._state = bit_generator, bit_generator._state

    @staticmethod
    def _from_host(generator):
        return Generator(
            _engine_on(_borrowed(_ask_host("numpy.random.generator_parts", generator)))
        )

    def _to_host(self):
        return "numpy.random.new_generator", (self.bit_generator,)

    def _standard(self, name, size, dtype, out, *parameters):
        dtype = np.dtype(dtype)
        if dtype != np.float64 and dtype != np.float32:
            raise TypeError("Unsupported dtype for " + name)
        name = name if dtype == np.float64 else name + "32"
        if out is None:
            return _draw(self._state, name, size, *parameters, dtype=dtype)
        if not (out.flags.c_contiguous or out.flags.f_contiguous) or not out.flags.writeable:
            raise ValueError("Supplied output array must be contiguous and writable")
        if out.dtype != dtype:
            raise TypeError("Supplied output array has the wrong type")
        if size is not None and np._shape(size) != out.shape:
            raise ValueError("size must match out.shape when used together")
        if not out.flags.c_contiguous and len(parameters) > 0:
            np._refuse("this can be compiled only for an output in C order")
        target = out if out.flags.c_contiguous else out.T
        target[...] = _draw(self._state, name, target.shape, *parameters, dtype=dtype)
        return out

    def random(self, size=None, dtype=np.float64, out=None):
        return self._standard("uniform", size, dtype, out)

    def standard_normal(self, size=None, dtype=np.float64, out=None):
        return self._standard("normal", size, dtype, out)

    def standard_exponential(self, size=None, dtype=np.float64, method="zig", out=None):
        name = "exponential" if method == "zig" else "inverted_exponential"
        return self._standard(name, size, dtype, out)

    def standard_gamma(self, shape, size=None, dtype=np.float64, out=None):
        return self._standard("gamma", size, dtype, out, _not_negative(shape, "shape"))

    def multivariate_normal(
        self, mean, cov, size=None, check_valid="warn", tol=1e-8, *, method="svd"
    ):
        if method not in ("eigh", "svd", "cholesky"):
            raise ValueError("method must be one of {'eigh', 'svd', 'cholesky'}")
        return self._multivariate_normal(mean, cov, size, check_valid, tol, method)

    def integers(self, low, high=None, size=None, dtype=np.int64, endpoint=False):
        return _integers(self._state, low, high, size, dtype, endpoint)

    def choice(self, a, size=None, replace=True, p=None, axis=0, shuffle=True):
        return _choice(self._state, a, size, replace, p, axis, bool(shuffle))

    def shuffle(self, x, axis=0):
        _shuffle(self._state, x, axis)

    def permutation(self, x, axis=0):
        return _permuted_copy(self._state, x, axis)

    def permuted(self, x, *, axis=None, out=None):
        x = np.asarray(x)
        if out is None:
            out = x.copy(order="K")
        elif out.shape != x.shape:
            raise ValueError("out must have the same shape as x")
        else:
            np.copyto(out, x, casting="safe")
        if axis is None:
            ordered = out.T if out.flags.f_contiguous else out
            ordered[...] = _permuted_copy(self._state, ordered.ravel(), 0).reshape(ordered.shape)
        else:
            rows = np.moveaxis(out, axis, -1)
            orders = _fill(self._state, "permutation", np.empty(rows.shape, np.int64))
            rows[...] = np.take_along_axis(rows, orders, -1)
        return out


def default_rng(seed=None):
    if isinstance(seed, Generator):
        return seed
    if isinstance(seed, RandomState):
        return Generator(seed._engine)
    return Generator(seed if isinstance(seed, BitGenerator) else PCG64(seed))
