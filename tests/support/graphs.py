"""Programs in the text form that call functions or hold float16, with checks for any backend."""

import numpy as np
import pytest

import triode

FIBONACCI = """
program main(n: index) strict {
  temp r: i64
  invoke fib(n) -> (r)
  return python(r)
}
function fib(n: index) {
  if n < 2 { return python(n) }
  temp a: i64  temp b: i64
  invoke fib(n - 1) -> (a)
  invoke fib(n - 2) -> (b)
  return python(a + b)
}
"""

# The maps around the calls are kernels on a GPU, and shared out among ranks.
QUICKSORT = """
program main(N: index, x: f64[N]) strict {
  temp y: f64[N]  temp depth: i32  temp least: f64
  map (i in 0:N) { x[i] = x[i] * 2.0 }
  invoke sort(N, x, 0, N) -> (depth, least)
  map (i in 0:N) { y[i] = x[i] - least }
  return (y, numpy(depth))
}
function sort(N: index, a: f64[N], low: index, high: index) {
  if low < high {
    temp middle: i64  temp left: i32  temp right: i32  temp unused: f64
    invoke partition(N, a, low, high, a[high - 1]) -> (middle)
    invoke sort(N, a, low, middle) -> (left, unused)
    invoke sort(N, a, middle + 1, high) -> (right, unused)
    return (numpy(max(left, right) + i32(1)), numpy(a[low]))
  }
}
function partition(N: index, a: f64[N], low: index, high: index, pivot: f64) {
  temp next: i64
  next = low
  loop (i in low:high) {
    check a[i] == a[i] else ValueError("element {} is NaN", i)
    if a[i] <= pivot {
      let k = next
      temp held: f64
      held = a[i]  a[i] = a[k]  a[k] = held
      next = k + 1
    }
  }
  return python(next - 1)
}
"""

# Two functions that call each other, from a loop that becomes a map.
PARITY = """
program main(N: index, x: i64[N], even: bool[N]) strict {
  loop (i in 0:N) { invoke is_even(x[i]) -> (even[i]) }
}
function is_even(n: index) {
  temp r: bool
  r = true
  if n != 0 { invoke is_odd(n - 1) -> (r) }
  return python(r)
}
function is_odd(n: index) {
  temp r: bool
  r = false
  if n != 0 { invoke is_even(n - 1) -> (r) }
  return python(r)
}
"""

# A library node, a temporary and a loop that can be a map, all within a function.
POWER = """
program main(N: index, A: f64[N, N], steps: index) strict { invoke square(N, A, steps) -> () }
function square(N: index, A: f64[N, N], steps: index) {
  if steps > 0 {
    temp B: f64[N, N]
    call matmul(A[i, k] for (i in 0:N, k in 0:N), A[k, j] for (k in 0:N, j in 0:N))
      -> (B[i, j] for (i in 0:N, j in 0:N))
    loop (i in 0:N) { loop (j in 0:N) { A[i, j] = B[i, j] % 7.0 } }
    invoke square(N, A, steps - 1) -> ()
  }
}
"""

HALVES = """
program main(N: index, M: index, a: f16[N], b: f16[N], wide: f64[M]) strict {
  temp back: f64[N]  temp mixed: f16[N]  temp less: bool[N]  temp narrow: f16[M]
  map (i in 0:N) {
    back[i] = f64(a[i])
    mixed[i] = sqrt(abs(a[i] * b[i] + f16(0.1))) / b[i]
    less[i] = a[i] < b[i]
  }
  map (i in 0:M) { narrow[i] = f16(wide[i]) }
  return (back, mixed, less, narrow, numpy(f16(65519.0)))
}
"""


def loaded(text, folder, backend="cpu", optimize=False):
    (folder / "program.tir").write_text(text)
    program = triode.Program(triode.load(folder / "program.tir")._graph.copy(backend))
    if optimize:
        program.optimize()
    return program


def depth_of_quicksort(a):
    """Sorts the list as QUICKSORT does."""

    def sort(low, high):
        if low >= high:
            return 0
        pivot, following = a[high - 1], low
        for i in range(low, high):
            if np.isnan(a[i]):
                raise ValueError(f"element {i} is NaN")
            if a[i] <= pivot:
                a[i], a[following] = a[following], a[i]
                following += 1
        return max(sort(low, following - 1), sort(following, high)) + 1

    return sort(0, len(a))


def check_quicksort(program):
    x = np.random.default_rng(0).random(500)
    expected = list(2 * x)
    wanted = depth_of_quicksort(expected)
    y, depth = program(x=x)
    assert list(x) == expected == sorted(expected) and np.array_equal(y, x - x[0])
    assert depth == wanted and depth.dtype == np.int32

    x = np.array([5, 1, 4, 0, np.nan, 2])
    expected = list(2 * x)
    with pytest.raises(ValueError, match="element 4 is NaN"):
        depth_of_quicksort(expected)
    with pytest.raises(ValueError, match="element 4 is NaN"):
        program(x=x)
    np.testing.assert_array_equal(x, expected)


def check_power(program):
    ours = np.random.default_rng(0).integers(7, size=(70, 70)).astype(float)
    theirs = ours.copy()
    program(A=ours, steps=3)
    for _ in range(3):
        theirs = theirs @ theirs % 7
    assert np.array_equal(ours, theirs)


def check_halves(program, step=1):
    """Every float16, and the doubles at and beside each tie between two."""
    a = np.arange(0, 2**16, step).astype(np.uint16).view(np.float16)
    b = np.random.default_rng(0).permutation(a)
    with np.errstate(all="ignore"):
        ties = (a.astype(float) + np.nextafter(a, np.float16(np.inf))) / 2
        beside = [np.nextafter(ties, limit) for limit in (-np.inf, np.inf)]
        wide = np.concatenate([ties, *beside, [65520, np.nextafter(65520, 0), 1e300, 1e-300]])
        mixed = np.sqrt(abs(a * b + np.float16(0.1))) / b
        expected = a.astype(float), mixed, a < b, wide.astype(np.float16), np.float16(65504)
    for ours, theirs in zip(program(a=a, b=b, wide=wide), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert np.all((np.signbit(ours) == np.signbit(theirs)) | np.isnan(theirs))
