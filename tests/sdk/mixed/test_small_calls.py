"""Calls that do too little to repay compiled code go back to CPython, and larger ones do not."""

import collections

import numpy as np
import pytest

import triode

MANY = 3000


def compiled_calls(fast):
    return sum(entry.calls for entry in fast.report() if entry.compiled)


def called_often(function, *arguments, calls=MANY):
    fast = triode.jit(function, fallback=True)
    expected = function(*arguments)
    for _ in range(calls):
        np.testing.assert_array_equal(fast(*arguments), expected)
    return fast


def is_compiled(fast, *arguments):
    before = compiled_calls(fast)
    fast(*arguments)
    return compiled_calls(fast) > before


def gcd(a, b):
    while b:
        a, b = b, a % b
    return a


def collatz(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def follow(links, key):
    while key in links:
        key = links[key]
    return key


def distances(neighbours):
    found = [-1] * len(neighbours)
    found[0] = 0
    queue = collections.deque([0])
    while queue:
        node = queue.popleft()
        for other in neighbours[node]:
            if found[other] < 0:
                found[other] = found[node] + 1
                queue.append(other)
    return found


def ring(n):
    return [[(k + 1) % n, (k - 1) % n] + [0] * (k % 2) for k in range(n)]


def squares(n):
    total = 0
    for k in range(n):
        total += k * k
    return total


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (lambda a: a[0] + a[1], [np.arange(1e4)]),
        (lambda a: a.copy(), [np.ones(4)]),
        (squares, [3]),
        (gcd, [12, 18]),
        (follow, [{k: k + 1 for k in range(500)}, 498]),
        (distances, [ring(6)]),
    ],
)
def test_most_small_calls_run_in_cpython(function, arguments):
    fast = called_often(function, *arguments)
    assert 0 < compiled_calls(fast) < MANY / 5
    assert "too little" in str(fast.report())


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (lambda a, b: a + b, [np.ones(4), np.ones(4)]),
        (lambda a, b: a * b + a / b - 1, [np.ones(4), np.ones(4)]),
        (lambda a, b: np.cross(a, b), [np.ones(3), np.ones(3)]),
        (lambda a: a.mean(), [np.ones(3)]),
        (lambda a: a.T.copy(), [np.ones((99, 99))]),
        (squares, [3000]),
        (collatz, [27]),
        (distances, [ring(1000)]),
    ],
)
def test_calls_that_gain_stay_compiled(function, arguments):
    assert compiled_calls(called_often(function, *arguments, calls=600)) == 600


def test_a_larger_call_is_compiled_at_once():
    fast = called_often(squares, 3)
    assert is_compiled(fast, 5000)
    assert not is_compiled(fast, 4)

    fast = called_often(lambda a: a.copy(), np.ones(4))
    assert is_compiled(fast, np.ones(5000))
    assert not is_compiled(fast, np.ones(5))


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def total(values):
    result = 0.0
    for value in values:
        result += value * value + 1 / (value + 1)
    return result


def repeats(text):
    return sum(text[i] == text[j] for i in range(len(text)) for j in range(i))


@pytest.mark.filterwarnings("ignore::triode.FallbackWarning")
@pytest.mark.parametrize("calls", [1, MANY])
@pytest.mark.parametrize(
    ("function", "small", "large"),
    [
        (fibonacci, 5, 22),
        (total, [1.0, 2.0], [1.0] * 10_000),
        (lambda rows: sum(total(row) for row in rows), [[1.0], [2.0]], [[1.0] * 200] * 200),
        (repeats, "ab", "abc" * 100),
        (lambda is_rough: 0 if is_rough else squares(9000), True, False),
        (lambda mode: 0 if mode == "rough" else squares(9000), "rough", "exact"),
    ],
    ids=["int", "list", "rows", "text", "flag", "label"],
)
def test_small_first_calls_do_not_keep_a_large_one_in_cpython(function, small, large, calls):
    fast = called_often(function, small, calls=calls)
    assert is_compiled(fast, large)
    assert fast(large) == function(large)


def test_so_is_one_whose_size_is_an_attribute_or_a_float():
    class Sum:
        def __init__(self):
            self.count = 2

        def run(self):
            return squares(self.count)

    job = Sum()
    fast = called_often(Sum.run, job)
    assert not is_compiled(fast, job)
    job.count = 5000
    assert is_compiled(fast, job)

    def halvings(x):
        count = 0
        while x > 1:
            x, count = x / 2, count + 1
        return count

    fast = called_often(halvings, 3.0)
    assert not is_compiled(fast, 3.0)
    assert is_compiled(fast, 1e300)


def test_long_calls_among_short_ones_keep_a_function_compiled():
    fast = triode.jit(collatz, fallback=True)
    for k in range(MANY):
        fast(2 if k % 3 else 837799)
    assert compiled_calls(fast) == MANY


def test_without_a_fallback_every_call_is_compiled():
    fast = triode.jit(gcd, fallback=False)
    assert {fast(12, 18) for _ in range(MANY)} == {6}
    assert compiled_calls(fast) == MANY
