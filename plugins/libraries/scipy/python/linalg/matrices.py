"""The matrix exponential, and matrices of special forms."""

import numpy as np

# The numerator of the Padé approximant of degree 13, from the constant term up.
_PADE = (
    64764752532480000.0, 32382376266240000.0, 7771770303897600.0, 1187353796428800.0,
    129060195264000.0, 10559470521600.0, 670442572800.0, 33522128640.0, 1323241920.0, 40840800.0,
    960960.0, 16380.0, 182.0, 1.0,
)  # fmt: skip


def _one_norm(a):
    return abs(a).sum(0).max(initial=0)


def _squarings(a, fourth, sixth):
    """As Al-Mohy and Higham (2009) choose their number, which scales no further than needed."""
    size = np.maximum(_one_norm(fourth) ** (1 / 4), _one_norm(sixth) ** (1 / 6))
    size = np.fmin(size, _one_norm(a))
    count = np.maximum(np.ceil(np.log2(size / 4.25)), 0)
    magnitudes, sums = abs(a) * 2.0**-count, np.ones(len(a))
    for _ in range(27):
        sums = sums @ magnitudes
    error = sums.max(initial=0) / (_one_norm(magnitudes) * 1.1325077560602111e35)
    count += np.fmax(np.ceil(np.log2(error * 2.0**53) / 26), 0)
    return int(count) if count < 1100 else 0


def _half_of_pade(first, identity, second, fourth, sixth):
    c = _PADE[first::2]
    high = sixth @ (c[6] * sixth + c[5] * fourth + c[4] * second)
    return high + c[3] * sixth + c[2] * fourth + c[1] * second + c[0] * identity


def expm(A):
    given = _square(A, False)
    a = given.astype(np.result_type(given, np.float64))
    with np.errstate(all="ignore"):
        second = a @ a
        fourth = second @ second
        sixth = fourth @ second
        count = _squarings(a, fourth, sixth)
        shrink = 0.25 ** np.float64(count)
        powers = np.eye(len(a)), second * shrink, fourth * shrink**2, sixth * shrink**3
        even, odd = _half_of_pade(0, *powers), (a * np.sqrt(shrink)) @ _half_of_pade(1, *powers)
        result = powers[0] + 2 * np.linalg.solve(even - odd, odd)
        for _ in range(count):
            result = result @ result
        return result.astype(given.dtype if given.dtype.kind in "fc" else np.float64)


def _vector(values):
    values = np.atleast_1d(values)
    if values.ndim != 1:
        np._refuse("this can be compiled only for vectors")
    return values


def toeplitz(c, r=None):
    c = _vector(c)
    r = c.conj() if r is None else _vector(r)
    values, last = np.concatenate((c[::-1], r[1:])), len(c) - 1
    return np._tabulate((len(c), len(r)), values.dtype, lambda i: values[last - i[0] + i[1]])


def circulant(c):
    c = _vector(c)
    return toeplitz(c, np.roll(c[::-1], 1))


def hankel(c, r=None):
    c = _vector(c)
    r = np.zeros_like(c) if r is None else _vector(r)
    values = np.concatenate((c, r[1:]))
    return np._tabulate((len(c), len(r)), values.dtype, lambda i: values[i[0] + i[1]])


def block_diag(*arrs):
    blocks = [_matrix(np.atleast_2d(block), False) for block in arrs]
    shape = sum([len(block) for block in blocks]), sum([block.shape[1] for block in blocks])
    result, row, column = np.zeros(shape, np.result_type(*blocks)), 0, 0
    for block in blocks:
        result[row : row + len(block), column : column + block.shape[1]] = block
        row, column = row + len(block), column + block.shape[1]
    return result
