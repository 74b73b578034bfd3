"""The host's threads, chunks and vectors are steps in the graph, which the printer follows."""

import numpy as np
import pytest
from oracle import agree

import triode

STEPS = [
    "SetThreads(dims=0)",
    "SetThreads(dims=1, dynamic=true)",
    "SetThreads(dims=2)",
    "SetVectors(vector=false)",
    "CPUSchedule",
]


def smooth(u):
    return (u[1:, 1:] + u[:-1, :-1]) * 0.5


def grid():
    return (np.random.default_rng(0).random((300, 400)),)


def body(program):
    return program.source("cpu").split("namespace triode::kernel::program")[1]


def test_the_default_step_shows_what_the_backend_would_choose():
    program = triode.jit(smooth, optimize=False).program(*grid())
    before = body(program)
    assert "parallel(" in before and "omp simd" in before
    program.apply("CPUSchedule")
    assert "[threads = 2] [vector = 1]" in str(program) and body(program) == before


@pytest.mark.parametrize(
    ("step", "shown", "absent"),
    [
        ("SetThreads(dims=0)", "omp simd", "parallel("),
        ("SetThreads(dynamic=true)", ", false, 0", ", true, 0"),
        ("SetVectors(vector=false)", "parallel(", "omp simd"),
    ],
)
def test_a_choice_is_stored_and_overrides_the_default(step, shown, absent, tmp_path):
    program = triode.jit(smooth, optimize=False).program(*grid())
    program.apply(step)
    program.save(tmp_path / "chosen.tir")
    source = body(triode.load(tmp_path / "chosen.tir"))
    assert shown in source and absent not in source


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("function", [smooth, lambda u: (u * u).sum()], ids=["map", "sum"])
def test_no_choice_changes_a_bit(function, step):
    agree(function, grid, recipe=[step], optimize=False, exact=True)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.uint8, np.complex64])
def test_stores_that_pass_by_the_caches_fill_unaligned_arrays_to_their_ends(dtype):
    def spread(x, out):
        out[1:-1] = x[:-2] + x[2:]
        backwards = np.empty_like(x)
        backwards[::-1] = x + x
        return x * x, backwards

    def inputs():
        x = np.resize(np.arange(251).astype(dtype), (33 << 20) // np.dtype(dtype).itemsize + 5)
        return x, np.ones(len(x) + 3, dtype)[3:]

    program = triode.jit(spread).program(*inputs())
    program.apply("CPUSchedule")
    assert "[stream = 32]" in str(program)
    agree(spread, inputs, exact=True)


def test_a_map_that_fills_one_array_and_updates_another_keeps_both_right():
    def both(x, total):
        doubled = np.sqrt(x) * 2 + 1 / (x + 3)
        total += doubled
        return doubled

    agree(both, lambda: (np.arange(1003.0), np.ones(1003)), exact=True)


def test_the_lanes_and_chunks_of_a_reduction_can_be_chosen():
    def peak(u):
        return u.max()

    recipe = ["SetVectors(lanes=4)", "SetThreads(chunks=6)"]
    program = triode.jit(peak, optimize=False).program(*grid())
    program.replay(recipe)
    assert "_lanes[4]" in body(program) and ", 6, 0);" in body(program)
    agree(peak, grid, recipe=recipe, optimize=False, exact=True)


IN_ORDER = """
program total(N: index, x: f64[N]) strict {
  temp s: f64
  s = 0.0
  reduce (i in 0:N) OPTIONS { s += x[i] }
  return numpy(s)
}"""


def test_a_sum_keeps_its_order_until_a_step_that_departs_gives_it_threads(tmp_path):
    path, x = tmp_path / "total.tir", np.random.default_rng(0).random(500_000)
    path.write_text(IN_ORDER.replace("OPTIONS", "[threads = 1] [chunks = 8] [vector = 1]"))
    program = triode.load(path)
    assert program(x=x) == np.cumsum(x)[-1]
    program.apply("SetThreads")
    assert "not strict" in str(program.explain())
    assert program(x=x) != np.cumsum(x)[-1]
    assert program(x=x) == pytest.approx(np.cumsum(x)[-1], rel=1e-12)


def test_an_unknown_option_is_named(tmp_path):
    (tmp_path / "total.tir").write_text(IN_ORDER.replace("OPTIONS", "[treads = 1]"))
    with pytest.raises(triode.CompileError, match="no option 'treads'; it has threads"):
        triode.load(tmp_path / "total.tir").source("cpu")
