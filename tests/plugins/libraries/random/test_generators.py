"""Generators as objects: made, returned, shared with Python and with other threads."""

import ctypes
import random
import subprocess
import sys
import threading

import numpy as np
import oracle
import pytest
from mixing import is_whole
from numpy.random import default_rng, randn

import triode

each_mode = pytest.mark.parametrize("mode", ["interpreter", "cpu"])


@each_mode
@pytest.mark.parametrize("seed", [0, 7, 2**32, 2**63 - 1, np.uint8(9), [1, 2**40, 3], np.arange(9)])
def test_a_seed_starts_numpys_stream(seed, mode):
    def draw(seed):
        twister = np.random.Generator(np.random.MT19937(seed))
        words = np.random.SeedSequence(seed).generate_state(3, np.uint64)
        return default_rng(seed).random(3), twister.random(3), words

    oracle.agree(draw, lambda: (seed,), mode, exact=True)


@each_mode
def test_other_ways_to_make_a_generator(mode):
    def draw(child, engine, legacy):
        return (
            default_rng(0x8C3C010CB4754C905776BDAC5EE7501).random(),
            default_rng(child).random(),
            default_rng(engine).random(),
            default_rng(default_rng(legacy)).normal(),
            np.random.RandomState(5).randn(3),
            np.random.RandomState(np.random.PCG64(5)).randn(3),
            random.Random(2**70).random(),
        )

    def inputs():
        return np.random.SeedSequence(4).spawn(2)[1], np.random.PCG64(8), np.random.RandomState(2)

    ours, theirs = inputs(), inputs()
    assert repr(triode.jit(draw, **oracle.MODES[mode])(*ours)) == repr(draw(*theirs))
    assert (ours[1].state, ours[2].rand()) == (theirs[1].state, theirs[2].rand())


@each_mode
def test_generators_without_a_seed_differ(mode):
    @triode.jit(**oracle.MODES[mode])
    def draw():
        new = [default_rng().random() for _ in range(100)]
        return new + [np.random.RandomState().rand(), random.Random().random()]

    assert len({*draw(), *draw()}) == 204


def test_a_generator_that_is_returned_goes_on():
    def make(seed):
        made = default_rng(seed), np.random.RandomState(seed), random.Random(seed)
        made[0].integers(9), made[1].randn(), made[2].gauss()
        return made

    def use(new, legacy, standard):
        child = new.spawn(1)[0]
        return (
            new.integers(1000),
            child.random(),
            legacy.randn(),
            standard.gauss(),
            standard.random(),
        )

    assert use(*triode.jit(make)(3)) == use(*make(3))


def test_the_callers_generator_comes_back_as_itself():
    rng = default_rng(1)
    assert triode.jit(lambda given: default_rng(given))(rng) is rng


def test_one_new_generator_is_not_returned_as_two():
    def make():
        rng = default_rng(1)
        return rng, rng

    with pytest.warns(triode.FallbackWarning):
        first, second = triode.jit(make, fallback=True)()
    assert first is second


def test_two_generators_on_one_engine_share_its_state():
    def draw(a, b):
        return [a.random() - b.random() for _ in range(100)]

    def inputs():
        engine = np.random.PCG64(3)
        return np.random.Generator(engine), np.random.Generator(engine)

    assert triode.jit(draw)(*inputs()) == draw(*inputs())


class Walker:
    def __init__(self):
        self.rng, self.steps, self.position = default_rng(5), 0, np.zeros(3)

    def walk(self, count, limit):
        for _ in range(count):
            self.position += self.rng.normal(size=3) + randn()
            self.steps += 1
            if self.position[0] > limit:
                raise ValueError("too far")


@pytest.mark.parametrize("limit", [np.inf, 8.0])
def test_a_call_that_is_replayed_draws_once(limit):
    def after(walk):
        np.random.seed(2)
        walker = Walker()
        error = oracle.outcome(walk, (walker, 4000, limit))
        return repr(error), walker.steps, walker.position, walker.rng.random(), np.random.randn()

    oracle.assert_same(after(triode.jit(Walker.walk)), after(Walker.walk), exact=True)


def test_python_and_compiled_parts_take_turns():
    def noisy(x, log):
        for step in range(300):
            x += np.random.normal(size=len(x)) * random.gauss()
            if step % 100 == 0:
                log.append((np.random.bytes(3).hex(), random.randbytes(2).hex(), random.gauss()))

    def after(function):
        np.random.seed(4), random.seed(4)
        x, log = np.zeros(1001), []
        function(x, log)
        return x, log, np.random.get_state(), random.getstate()

    fast = triode.jit(noisy, fallback=True)
    oracle.assert_same(after(fast), after(noisy), exact=True)
    assert any(entry.compiled and entry.calls for entry in fast.report()) and not is_whole(fast)


@pytest.mark.parametrize("source", [np.random, default_rng(0), random], ids=["shared", "pcg", "py"])
def test_threads_never_get_the_same_draw(source):
    def draw(source):
        return np.array([source.random() for _ in range(50_000)])

    fast, results = triode.jit(draw), []
    fast(source)
    threads = [
        threading.Thread(target=lambda f=f: results.extend(f(source) for _ in range(3)))
        for f in (fast, fast, draw)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(np.unique(results)) == 9 * 50_000


def test_a_new_bit_generator_for_the_process_is_followed():
    fast, original = triode.jit(lambda: np.random.rand(3)), np.random.get_bit_generator()
    fast()
    try:
        np.random.set_bit_generator(np.random.PCG64(6))
        assert list(fast()) == list(np.random.RandomState(np.random.PCG64(6)).rand(3))
    finally:
        np.random.set_bit_generator(original)


class Loaded(random.Random):
    def random(self):
        return 0.25


@pytest.mark.parametrize("make", [lambda: np.random.Generator(np.random.Philox(1)), Loaded])
@pytest.mark.filterwarnings("ignore::triode.FallbackWarning")
def test_other_generators_are_left_to_python(make):
    def total(rng):
        return sum([rng.uniform(0, 2) for _ in range(20_000)])

    assert triode.jit(total, fallback=True)(make()) == total(make())


def test_a_bit_generator_that_is_not_covered_is_named():
    with pytest.raises(triode.CompileError, match="only PCG64 and MT19937"):
        triode.jit(lambda rng: rng.random())(np.random.Generator(np.random.SFC64(1)))


def test_a_recursion_draws():
    def branch(depth):
        size = np.random.rand()
        return size + branch(depth - 1) + branch(depth - 1) if depth > 0 and size < 0.9 else size

    np.random.seed(1)
    expected = branch(12)
    np.random.seed(1)
    assert triode.jit(branch)(12) == expected


@each_mode
def test_the_first_draw_may_come_in_the_middle_of_an_expression(mode):
    def damped(v):
        for _ in range(3):
            v[:] = 0.5 * v + 0 * np.random.rand(len(v)) + (2 * v + 0 * random.random())

    oracle.agree(damped, lambda: (np.arange(5.0),), mode, exact=True)


@pytest.mark.parametrize("mode", ["interpreter", "cpu"])
def test_the_shared_generator_under_its_own_name(mode):
    def draw(n):
        return np.random.mtrand._rand.permutation(n), np.random.rand()

    found = []
    for function in (draw, triode.jit(draw, **oracle.MODES[mode])):
        np.random.seed(4)
        found.append(function(5))
    oracle.assert_same(*found, exact=True)


def test_bounds_that_depend_on_data_need_no_python():
    def draw(bounds, generator):
        return generator.randint(int(bounds[0]), int(bounds[1]))

    for bounds in np.array([[-5, 2**40], [-(2**63), 2**63 - 1]]):
        compiled = triode.jit(draw, backend="interpreter")
        assert compiled(bounds, random.Random(1)) == draw(bounds, random.Random(1))


EXPORTED = """
import numpy as np
from scipy.special import j0

def kernel(x):
    x[:] = np.random.default_rng(7).normal(size=len(x)) + j0(x)
"""


def test_an_exported_library_draws_without_numpy(triode_cli, tmp_path):
    (tmp_path / "draw.py").write_text(EXPORTED)
    np.savez(tmp_path / "in.npz", x=np.zeros(3))
    done = triode_cli("compile", "draw.py", "-i", "in.npz", "-o", "libdraw.so", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    x = np.zeros(5)
    run = ctypes.CDLL(str(tmp_path / "libdraw.so")).draw_run
    assert run(ctypes.c_int64(len(x)), ctypes.c_void_p(x.ctypes.data), None) == 0
    oracle.assert_same(x, np.random.default_rng(7).normal(size=5) + 1, exact=True)


def test_the_other_names_of_random_sample():
    def draw():
        np.random.seed(2)
        return np.random.ranf(2), np.random.sample()

    oracle.assert_same(triode.jit(draw, backend="interpreter")(), draw(), exact=True)


CHANGED_STREAMS = """
import sys
import numpy as np
import triode

np.__version__ = sys.argv[1]

@triode.jit
def draws():
    g, legacy = np.random.default_rng(1), np.random.RandomState(1)
    rank, wins = g.zipf(1.05, 9)[-1], g.binomial(5000, 0.4, 200000).sum()
    legacy.multinomial(0, [0.5, 0.5], 3)
    return rank, wins, legacy.randint(10**6)

print(*draws())
"""


@pytest.mark.parametrize(
    ("release", "drawn_by_it"),
    [
        ("2.0.2", "5861924 399990063 128037"),
        ("2.4.2", "47055274976375200 399990055 128037"),
        ("2.5.4", "47055274976375200 399990281 371403"),
    ],
)
def test_a_stream_that_numpy_changed_follows_the_installed_release(tmp_path, release, drawn_by_it):
    script = tmp_path / "draws.py"
    script.write_text(CHANGED_STREAMS)
    drawn = subprocess.check_output([sys.executable, "-Werror", script, release], text=True)
    assert drawn.strip() == drawn_by_it
