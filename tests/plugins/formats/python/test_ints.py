"""Python's ints never wrap, and cost nothing extra where they are known to be small."""

import math
import random

import numpy as np
import oracle
import pytest
from examples import agrees, raising

import triode

LIMIT = 2**63
EDGES = (0, 1, -1, 3, 2**31, 2**53 + 1, -(2**62), LIMIT - 1, -LIMIT)
LARGE = np.random.default_rng(1).integers(-LIMIT, LIMIT - 1, 40)
BYTES = np.random.default_rng(2).integers(0, 256, 50)


def graph(function, *arguments):
    return str(triode.jit(function, optimize=False).program(*arguments))


@agrees(*[(a, b) for a in EDGES for b in (-1, 7, LIMIT - 1, -LIMIT)], exact=True)
def test_operators_on_arguments(a, b):
    return a + b, a - b, a * b, a // b, a % b, a / b, -a, ~a, abs(a), a < b, a**3, a << 70


@agrees(LARGE, np.array(EDGES[1:]), cpu=True, exact=True)
def test_operators_on_data(x):
    out = np.empty((len(x) - 1, 9))
    for i in range(len(x) - 1):
        a, b = int(x[i]), int(x[i + 1])
        out[i, 0], out[i, 1], out[i, 2] = a + b, a * b, (a * b - b) % 1000003
        out[i, 3], out[i, 4], out[i, 5] = (a + b) // 2, a / b, a * a > b * b
        out[i, 6], out[i, 7], out[i, 8] = abs(a - b), (a * b >> 70) & 255, (a * b ^ a) % 7
    return out


@agrees((), exact=True)
def test_constants():
    return 2**64, -(10**30) // 7, 0xFFFF_FFFF_FFFF_FFFF_F % 1000, 2**200 / 3, np.uint64(2**64 - 1)


@agrees(0, 20, 21, 100, cpu=True)
def test_factorial(n):
    product = 1
    for k in range(2, n + 1):
        product *= k
    return product, 1 / product, product % 1009, product > 1e30


@agrees(10, 92, 93, 300, cpu=True)
def test_fibonacci(n):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    return a


@agrees(93, cpu=True)
def test_an_overflow_that_is_never_used(n):
    out = np.empty(n, np.int64)
    a, b = 0, 1
    for i in range(n):
        out[i] = a
        a, b = b, a + b
    return out


@agrees((3**39, 3**39 - 1), (2**62, 2**62 + 4))
def test_terms_that_cancel(a, b):
    return np.full(2, a * b - b * a + 5), a * b - a * a


@agrees(BYTES, cpu=True)
def test_hashes(data):
    fnv, mersenne, masked, late = 0xCBF29CE484222325, 0, 0, 0
    for v in data:
        fnv = ((fnv ^ int(v)) * 0x100000001B3) % 2**64
        fnv ^= fnv >> 29
        mersenne = (mersenne * 1000003 + int(v)) % (2**61 - 1)
        masked = (masked * 6364136223846793005 + int(v)) & 0xFFFFFFFF
        late = late * 31 + int(v)
    return fnv, mersenne, masked, late & 0xFFFF


@agrees(LARGE, abs(LARGE), BYTES, LARGE.astype(np.uint64), cpu=True, exact=True)
def test_sums(x):
    total = squares = 0
    for v in x:
        if v != 0:
            total += int(v)
        squares += int(v) ** 2
    return total, total / len(x), squares, math.sqrt(squares)


@agrees(27, 2**61 - 1, cpu=True)
def test_collatz(n):
    steps, peak = 0, n
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps, peak = steps + 1, max(peak, n)
    return steps, peak


@agrees(5, 80, cpu=True, exact=True)
def test_powers_of_an_index(n):
    out = np.empty((n, 4))
    for k in range(n):
        out[k] = 1.0 / 2**k, (1 << k) - 1, (-3) ** k, (k * 1000) ** 5 < 10**20
    return out


@agrees(1e19, -3.5e25, 2.5, raising(OverflowError, math.inf), raising(ValueError, math.nan))
def test_ints_of_floats(x):
    return int(x), x - math.floor(x), round(x) % 1000, math.ceil(x) > x


@agrees(*[(n, float(m)) for n in (2**53 + 1, LIMIT - 1, -5) for m in (n, n - 1, 2**53)])
def test_comparison_with_a_float(n, x):
    return n == x, n > x, x >= n, n * n < x * x, n == complex(x)


@agrees((7, 2**61 + 1, 2**61 - 1), (3, -1, 10), (5, 3, -7), raising(ValueError, 2, -1, 4))
def test_modular_powers(base, exponent, modulus):
    return pow(base, exponent, modulus), math.gcd(base**40, 35 * 2**70)


@agrees(200, raising(OverflowError, 2000))
def test_an_int_too_large_for_a_float(n):
    return np.ones(2, np.float64) / 2**n


@agrees(3, raising(OverflowError, 2**40))
def test_an_int_too_large_for_an_array(n):
    return np.arange(3) + n * n


@agrees(40, 120, cpu=True)
def test_lists_of_large_ints(n):
    numbers = [0, 1]
    for _ in range(n):
        numbers.append(numbers[-1] - 3 * numbers[-2])
    numbers[3] = -(2**63)
    powers = sum(k**15 for k in range(n))
    return numbers, numbers.pop(), max(numbers), np.array(numbers, float), powers


@agrees(LARGE.astype(np.uint64))
def test_ints_of_unsigned_words(x):
    tripled = [int(v) * 3 % 2**64 for v in x]
    return x[1].item(), x[:3].tolist(), np.array(tripled, dtype=np.uint64), max(tripled)


@agrees(5, 400, exact=True)
def test_logarithms_of_large_ints(n):
    return math.log(math.factorial(n)), math.log2(7**n), math.log10(n**n), math.log(n**n, 3)


def test_an_int_that_cannot_be_held_says_so():
    @triode.jit(backend="interpreter")
    def tower(n):
        value = 3
        for _ in range(n):
            value *= value
        return value % 1000

    assert tower(10) == 3**1024 % 1000
    with pytest.raises(OverflowError, match="needs more than 16384 bits"):
        tower(20)


def searches(x, wanted):
    low, high = 0, len(x) - 1
    while low < high:
        middle = low + (high - low) // 2
        low, high = (middle + 1, high) if x[middle] < wanted else (low, middle)
    return low


def doubles(x, n):
    size = 1
    while size < len(x):
        x[size // 2] += n
        size *= 2
    return size


def mixes(x, n):
    state = n
    for i in range(len(x)):
        state = (state * 6364136223846793005 + 1) & (2**63 - 1)
        x[i] = (state >> 33) % 1000


def residues(x, n):
    h = 0
    for i in range(len(x)):
        h = (h * 1000003 + i % 256) % 1000000007
    return h + n


@pytest.mark.parametrize("function", [searches, doubles, mixes, residues])
def test_small_ints_need_no_precaution(function):
    oracle.agree(function, lambda: (np.arange(100.0), 7), "interpreter")
    text = graph(function, np.arange(100.0), 7)
    assert "call integer" not in text
    assert "LimitError" not in text


def test_a_sum_of_ints_stays_a_reduction():
    def total(x):
        result = 0
        for v in x:
            result += int(v)
        return result

    program = triode.jit(total).program(LARGE)
    program.optimize()
    assert "loop (" not in str(program)


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "c", "int(x[0])", "int(x[1])", str(rng.choice(EDGES) * 3)])
    left, right = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    return rng.choice(
        [f"({left} {sign} {right})" for sign in "++--**&|^"]
        + [f"({left} {sign} ({right} | 1))" for sign in ("//", "%")]
        + [f"({left} {rng.choice(['<<', '>>', '**'])} {rng.choice([1, 2, 5])})", f"abs({left})"]
        + [f"({left} >> {rng.choice([31, 64, 70])})", f"max({left}, {right})"]
    )


@pytest.mark.parametrize("seed", range(60))
def test_random_formulas(seed):
    rng = random.Random(seed)
    p, q = random_formula(rng, 3), random_formula(rng, 2)
    lines = [f"p, q = {p}, {q}", "return p, p < q, p == q, q / 7, q < 1e19, p % 1000003"]
    function = oracle.define("a, b, c, x", lines, {})
    compiled = triode.jit(function, backend="interpreter")
    for _ in range(6):
        a, b, c, *x = (rng.choice([*EDGES, rng.randrange(-LIMIT, LIMIT)]) for _ in range(5))
        arguments = a, b, c, np.array(x)
        if not isinstance(expected := oracle.outcome(function, arguments), OverflowError):
            oracle.assert_same(
                compiled(*arguments), expected, f"{lines[0]} {arguments}", exact=True
            )


def test_numpys_ints_wrap_even_when_they_come_from_sizes():
    def cubes(a):
        n = np.int64(len(a))
        negative = 0
        for i in np.arange(len(a)):
            if i * i * i < 0:
                negative += 1
        return negative, n * n * n > 0, n**3 // n, abs(n * n * n), (np.arange(n) ** 3 < 0).sum()

    with np.errstate(over="ignore"):
        oracle.agree(cubes, lambda: (np.zeros(2_200_000, np.int8),), exact=True)


def test_numpys_bool_cannot_be_rounded():
    oracle.agree(lambda a: round(a[0]), lambda: (np.ones(1, bool),), raises=TypeError)
