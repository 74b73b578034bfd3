"""`sum`, `round`, `math` and `cmath` give CPython's bits and its errors."""

import cmath
import itertools
import math

import numpy as np
import pytest
from examples import agrees, raising, refused
from oracle import assert_same, builtin_type, define, outcome

import triode

INF, NAN = math.inf, math.nan
EDGES = (0.0, -0.0, 1.0, -2.5, 5e-324, 3e-310, 709.9, -711.0, 1.7e308, INF, -INF, NAN)


def floats(count, seed=0):
    """Most are of ordinary size, so that terms interact."""
    rng = np.random.default_rng(seed)
    exponents = rng.integers(-1, 2, count) * rng.choice([0, 1, 3, 20, 300], count)
    return rng.normal(size=count) * 10.0**exponents


def compare(expression, calls):
    """The expression is of a and b. One variant serves most calls, so many are cheap."""
    function = define("a, b", [f"return {expression}"], {"math": math, "cmath": cmath})
    compiled = triode.jit(function, backend="interpreter", optimize=False)
    for call in calls:
        actual, expected = outcome(compiled, call), outcome(function, call)
        assert not isinstance(actual, triode.CompileError), actual
        if isinstance(expected, Exception):
            assert isinstance(actual, Exception), f"{call} gave {actual}"
            assert builtin_type(actual) is type(expected), f"{call} raised {actual!r}"
        else:
            assert_same(actual, expected, f"at {call}", exact=True)


RANDOM_PAIRS = floats(600).reshape(-1, 2).tolist()


@pytest.mark.parametrize(
    "expression",
    [
        "math.hypot(a, b), math.hypot(a), math.hypot(), math.hypot(b, 3, a / 7)",
        "math.dist((a, b, 1), (b, 0.1, a))",
        "math.isclose(a, b), math.isclose(a, -a, rel_tol=3), math.isclose(1, 2, abs_tol=b)",
        "math.prod((a, b, 3)), math.modf(a), math.frexp(b)",
        "math.log(a, b)",
        "divmod(a, b)",
        "math.fsum((a, b, 1e-30, a))",
        "sum((a, b, 0.1, 3, -a, 0.7))",
        "cmath.rect(a, b)",
        "cmath.polar(complex(a, b))",
        "cmath.log(complex(a, b), 1.5 + 2j)",
    ],
)
def test_functions_of_floats(expression):
    compare(expression, [*RANDOM_PAIRS, *itertools.product(EDGES, EDGES)])


@pytest.mark.parametrize(
    "name", ["sqrt", "exp", "log", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
)
def test_complex_functions(name):
    finite = [edge for edge in EDGES if math.isfinite(edge)]
    compare(f"cmath.{name}(complex(a, b))", [*RANDOM_PAIRS, *itertools.product(finite, finite)])
    # C leaves the signs of some parts open here.
    parts = f"abs(cmath.{name}(complex(a, b)).real), abs(cmath.{name}(complex(a, b)).imag)"
    compare(parts, [p for p in itertools.product(EDGES, EDGES) if not cmath.isfinite(complex(*p))])


@pytest.mark.parametrize("digits", [-22, -3, -1, 0, 1, 2, 7, 15, 22])
def test_round(digits):
    ties = (np.arange(-100, 100) + 0.5) * 10.0**-digits
    values = [*floats(200), *floats(100) * 10.0 ** (15 - digits), *ties, *EDGES]
    compare("round(a, b)", [(float(value), digits) for value in values])


def test_round_of_ints():
    compare("round(a, b)", itertools.product((0, 14, 15, 25, -25, -35, 250, 251), (-2, -1, 1)))


@pytest.mark.parametrize(
    "value",
    [
        "math.factorial(a)",
        "math.comb(a, b)",
        "math.perm(a, b) + math.perm(b)",
        "math.isqrt(a**21 + b) + math.isqrt(a * a - 1)",
        "math.lcm(a**9, b**9, 6)",
        "(a**b).bit_length()",
    ],
)
def test_functions_of_ints_are_exact(value):
    calls = [(0, 0), (5, 2), (20, 30), (21, 1), (67, 33), (100, 50), (-1, 2), (3, -1)]
    # A negative power is a float, which has no bit length.
    compare(f"({value}) % (2**61 - 1)", calls[:-1] if "**b" in value else calls)


@agrees(floats(300), np.full(10, 0.1), np.zeros(0), np.array([1, INF, 1]), exact=True, cpu=True)
def test_sum_is_compensated_for_python_floats_alone(x):
    return sum(float(v) for v in x), sum(x), sum(map(float, x), 0.5)


@agrees((0.1, np.float64(0.3)), (0.1, np.float32(0.3)), (0.1, 7), (0.1, 1j), exact=True)
def test_sum_of_mixed_items(a, other):
    return sum([a, 1e16, a, other, -1e16, a]), sum([other, a, 1e16, a, -1e16])


@agrees(
    np.concatenate([floats(200), -floats(200)[:150]]),
    np.array([1.0, 2.0**-53, 2.0**-200]),
    np.array([1.0, 2.0**-53, -(2.0**-200)]),
    np.array([-0.0]),
    np.zeros(0),
    np.array([INF, 1.0, NAN]),
    raising(ValueError, np.array([INF, 1.0, -INF])),
    raising(OverflowError, np.array([1.7e308, 1.7e308, -1.7e308])),
    exact=True,
    cpu=True,
)
def test_fsum_is_exact(x):
    return math.fsum(x)


@refused("escape cannot be compiled", 1.0)
def test_a_named_escape_is_refused(x):
    print(f"{x}\N{DEGREE SIGN}")


@agrees(1.0)
def test_a_named_escape_may_stand_in_a_docstring(x):
    """In \N{DEGREE SIGN}C."""
    return x, "\\N{DEGREE SIGN}", r"\N{DEGREE SIGN}"


@pytest.mark.parametrize("text", ["", " a-b--c\t", "-", "2027", "xa-x"])
def test_methods_of_a_fixed_string(text):
    compare(
        "a.split(b), a.partition(b), a.replace(b, '+'), a.isdigit()", [(text, "-"), (text, "--")]
    )
    compare("a.strip(), a.lstrip(b), a.rstrip(b), a.strip(b)", [(text, "x -")])


def test_an_absent_key_is_popped_and_a_list_is_found_empty():
    def options(**given):
        return given.pop("threads", 2)

    def count(n):
        front = [k for k in range(n) if k % 3 == 2]
        return options(plan=n), front == [], front != []

    for n in (1, 5):
        assert triode.jit(count, backend="interpreter")(n) == count(n)
