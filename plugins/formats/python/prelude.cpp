// Built-ins and standard modules that are best written in Python.

#include "prelude.hpp"

namespace triode::python {

namespace {

constexpr std::string_view prelude = R"(
import math

import numpy as np


def sum(items, total):
    for item in items:
        total = total + item
    return total


def prod(items, total):
    for item in items:
        total = total * item
    return total


def min(items):
    if len(items) == 0:
        raise ValueError("min() iterable argument is empty")
    best = items[0]
    for item in items:
        best = item if item < best else best
    return best


def max(items):
    if len(items) == 0:
        raise ValueError("max() iterable argument is empty")
    best = items[0]
    for item in items:
        best = item if item > best else best
    return best


def any(items):
    for item in items:
        if item:
            return True
    return False


def all(items):
    for item in items:
        if not item:
            return False
    return True


def contains(items, wanted):
    for item in items:
        if item == wanted:
            return True
    return False


def best(items, key, least):
    if len(items) == 0:
        raise ValueError("the argument is an empty sequence")
    winner, record = None, None
    for item in items:
        score = key(item)
        if record is None or (score < record if least else score > record):
            winner, record = item, score
    return winner


def index(items, wanted):
    for k, item in enumerate(items):
        if item == wanted:
            return k
    raise ValueError("the value is not among the items")


def count(items, wanted):
    total = 0
    for item in items:
        total += 1 if item == wanted else 0
    return total


def reverse(items):
    for k in range(len(items) // 2):
        items[k], items[-1 - k] = items[-1 - k], items[k]


def in_order(items, keys, reverse):
    if keys.ndim != 1:
        np._refuse("sorted() can be compiled only with a number for a key; use np.lexsort")
    order = len(items) - 1 - keys[::-1].argsort()[::-1] if reverse else keys.argsort()
    return _lazily(len(items), lambda k: items[order[k]])


def reduce(function, items, /, *initial):
    result = initial[0] if initial else None
    for item in items:
        result = item if result is None else function(result, item)
    if result is None:
        raise TypeError("reduce() of empty iterable with no initial value")
    return result


def product(*iterables, repeat=1):
    pools = [pool if is_indexed(pool) else tuple(pool) for pool in iterables] * repeat
    sizes = tuple([len(pool) for pool in pools])

    def item(k):
        return tuple([pool[j] for pool, j in zip(pools, np._unravelled(k, sizes))])

    return iter(_lazily(prod(sizes, 1), item))


def combinations(iterable, r):
    if r != 2:
        np._refuse("combinations() can be compiled for pairs only; write nested loops")
    pool = iterable if is_indexed(iterable) else tuple(iterable)
    n = len(pool)
    total = n * (n - 1) // 2

    def item(k):
        # Counted from the end, the pairs form a triangle.
        left = total - 1 - k
        row = (isqrt(8 * left + 1) - 1) // 2
        return pool[n - 2 - row], pool[n - 1 - (left - row * (row + 1) // 2)]

    return iter(_lazily(total, item))


def is_indexed(items):
    return isinstance(items, (np.ndarray, range))


def insert(items, position, item, /):
    n = len(items)
    position = position + n if position < 0 else position
    position = 0 if position < 0 else n if position > n else position
    items.append(item)
    for k in range(n, position, -1):
        items[k] = items[k - 1]
    items[position] = item


def overwrite(items, others):
    for k, item in enumerate(others):
        items[k] = item


def remove(items, wanted, /):
    items.pop(index(items, wanted))


def clear(items):
    for _ in range(len(items)):
        items.pop()


def first(items, /, *default):
    # A generator has become a list, and an iterator can be used just once.
    for item in items:
        return item
    if not default:
        raise StopIteration()
    return default[0]


def pairwise(items, /):
    return zip(items[:-1], items[1:])


def copy(x):
    return np.copy(x) if isinstance(x, np.ndarray) else x.copy() if isinstance(x, (list, dict)) else deepcopy(x)


def deepcopy(x):
    if not isinstance(x, np.ndarray) and not np.isscalar(x):
        np._refuse("this can be compiled only for an array or a number; copy the parts one by one")
    return np.copy(x) if isinstance(x, np.ndarray) else x


def lcm(*integers):
    result = 1
    for n in integers:
        result = abs(result // math.gcd(result, n) * np._index(n)) if result != 0 else 0
    return result


def modf(x, /):
    return tuple([float(part) for part in np.modf(float(x))])


def frexp(x, /):
    mantissa, exponent = np.frexp(float(x))
    return float(mantissa), int(exponent)


def ldexp(x, i, /):
    result = float(np.ldexp(float(x), np._index(i)))
    if math.isinf(result) and math.isfinite(x):
        raise OverflowError("math range error")
    return result


def precedes(a, b, or_equal):
    if len(a) == 0 or len(b) == 0:
        return len(a) < len(b) or (or_equal and len(a) == len(b))
    return precedes(a[1:], b[1:], or_equal) if a[0] == b[0] else bool(a[0] < b[0])


def take_out(items, position):
    item = items[position]
    for k in range(position + len(items) if position < 0 else position, len(items) - 1):
        items[k] = items[k + 1]
    items.pop()
    return item


def hypot(*coordinates):
    total = 0.0
    for x in coordinates:
        total = float(np.hypot(total, float(x)))
    return total


def fsum(items, /):
    # Neumaier's method, whose result is that of a sum in twice the precision.
    total, lost = 0.0, 0.0
    for item in items:
        x = float(item)
        after = total + x
        lost += (total - after) + x if abs(total) >= abs(x) else (x - after) + total
        total = after
    return total + lost if math.isfinite(total) else total


def dist(p, q, /):
    return hypot(*[float(a) - float(b) for a, b in zip(p, q, strict=True)])


def bit_length(n):
    n, bits = np.uint64(abs(n)), 0
    while n > 0:
        n, bits = n >> 1, bits + 1
    return bits


def bind(function, first, named):
    return lambda *rest, **more: function(*first, *rest, **{**named, **more})


def nothing(*args, **kwargs):
    pass


def partial(function, /, *first, **named):
    return bind(function, first, named)


def factorial(n, /):
    if n < 0:
        raise ValueError("factorial() not defined for negative values")
    if n > 20:
        raise OverflowError("this factorial needs more than 64 bits; use math.gamma")
    return prod(range(1, n + 1), 1)


def comb(n, k, /):
    if n < 0 or k < 0:
        raise ValueError("n and k must be non-negative integers")
    result = 1 if k <= n else 0
    for j in range(1, (k if k < n - k else n - k) + 1):
        shared = math.gcd(result, j)
        if result // shared > 9223372036854775807 // (int(n + 1 - j) // (j // shared)):
            raise OverflowError("this binomial coefficient needs more than 64 bits")
        result = result // shared * (int(n + 1 - j) // (j // shared))
    return result


def isqrt(n, /):
    root = int(math.sqrt(np._index(n)))
    return root - 1 if root * root > n else root


def isclose(a, b, *, rel_tol=1e-09, abs_tol=0.0):
    a, b = float(a), float(b)
    gap = abs(a - b)
    near = gap <= rel_tol * abs(a) or gap <= rel_tol * abs(b) or gap <= abs_tol
    return a == b or (bool(near) and gap != math.inf)


def round_to(x, digits):
    if not isinstance(x, float) and digits >= 0:
        return x + 0
    if not 0 <= digits <= 22:
        np._refuse("round() can be compiled for 0 to 22 digits, fixed when compiling; use np.round")
    scale = float(np.array([10.0**k for k in range(23)])[digits])
    if not abs(x * scale) < 2.0**53:
        return x
    nearest, half = float(np.rint(x * scale)), float(np.floor(x * scale)) + 0.5
    if x * scale == half and abs(half) < 2.0**52:
        # The product was rounded, perhaps onto the tie. Those of the factors' halves are exact.
        a, b = float(np.float32(x)), float(np.float32(scale))
        excess = (a * b - half) + a * (scale - b) + (x - a) * b + (x - a) * (scale - b)
        nearest = nearest if excess == 0 else half + math.copysign(0.5, excess)
    return math.copysign(nearest / scale, x)


def stack(items):
    if len(items) == 0:
        raise ValueError("need at least one array to join")
    return np.asarray(items)


def concatenate(items):
    rows = stack(items)
    if rows.ndim == 1:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    return rows.reshape(rows.shape[0] * rows.shape[1], *rows.shape[2:])


def vstack(items):
    rows = stack(items)
    if rows.ndim == 1:
        return rows[:, None]
    return rows if rows.ndim == 2 else concatenate(rows)
)";

constexpr std::string_view complex_math = R"(
import math

import numpy as np

pi = math.pi
tau = math.tau
e = math.e


def _checked(function, z, exception_is_overflow):
    result = function(np.complex128(z))
    if np.isfinite(z) and not np.isfinite(result):
        if exception_is_overflow:
            raise OverflowError("math range error")
        raise ValueError("math domain error")
    return complex(result)


def sqrt(z, /): return _checked(np.sqrt, z, False)
def log(z, /): return _checked(np.log, z, False)
def exp(z, /): return _checked(np.exp, z, True)
def sin(z, /): return _checked(np.sin, z, True)
def cos(z, /): return _checked(np.cos, z, True)
def tan(z, /): return _checked(np.tan, z, True)
def sinh(z, /): return _checked(np.sinh, z, True)
def cosh(z, /): return _checked(np.cosh, z, True)
def tanh(z, /): return _checked(np.tanh, z, True)
def phase(z, /): return math.atan2(complex(z).imag, complex(z).real)
def polar(z, /): return abs(complex(z)), phase(z)
def rect(r, phi, /): return complex(r * math.cos(phi), r * math.sin(phi))
)";

constexpr std::string_view operator_functions = R"(
def add(a, b, /): return a + b
def sub(a, b, /): return a - b
def mul(a, b, /): return a * b
def truediv(a, b, /): return a / b
def matmul(a, b, /): return a @ b
def and_(a, b, /): return a & b
def or_(a, b, /): return a | b
def xor(a, b, /): return a ^ b
def neg(a, /): return -a
def lt(a, b, /): return a < b
def le(a, b, /): return a <= b
def gt(a, b, /): return a > b
def ge(a, b, /): return a >= b
def itemgetter(key, /): return lambda items: items[key]
)";

}  // namespace

std::string_view standard_module(std::string_view name) {
  if (name == "prelude") return prelude;
  if (name == "cmath") return complex_math;
  return name == "operator" ? operator_functions : "";
}

}  // namespace triode::python
