"""The Python module: calls, what they see, what they return, and the Program interface."""

import collections
import concurrent.futures
import copy
import functools
import gc
import importlib.util
import inspect
import itertools
import linecache
import math
import pickle
import re
import subprocess
import sys
import textwrap
import threading
import traceback
import types
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import triode

# Dispatch does not depend on the backend, and this one needs no host compiler.
interpret = triode.jit(backend="interpreter", optimize=False)

SCALE = 2.0
TABLE = np.arange(3.0)


def add(a, b):
    return a + b


def identity(x):
    return x


def scaled(a):
    return a * SCALE


def shift(target, source):
    target[:] = source + 1.0


@triode.jit
def decorated(a, factor=2.0):
    """Scales an array."""
    return a * factor


def run_python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def import_file(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def a():
    return np.array([1.0, 2.0, 3.0])


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        path = tmp_path / "graph.tir"
        path.write_text(textwrap.dedent(text))
        return triode.load(path)

    return from_text


class TestWrapper:
    def test_keeps_the_functions_identity(self):
        assert (decorated.__name__, decorated.__doc__) == ("decorated", "Scales an array.")
        assert decorated.__module__ == __name__
        assert inspect.isfunction(decorated.__wrapped__)
        assert list(inspect.signature(decorated).parameters) == ["a", "factor"]

    def test_wraps_the_original_when_applied_twice(self):
        assert triode.jit(decorated).__wrapped__ is decorated.__wrapped__

    def test_pickles_by_reference(self, a, monkeypatch):
        # pytest need not leave a test module where pickle can find it.
        module = types.ModuleType("pickled")
        monkeypatch.setitem(sys.modules, "pickled", module)
        for function in (add, decorated):
            monkeypatch.setattr(function, "__module__", "pickled")
            setattr(module, function.__name__, function)
        assert pickle.loads(pickle.dumps(decorated)) is decorated
        assert copy.deepcopy(decorated) is decorated
        again = pickle.loads(pickle.dumps(interpret(add)))
        assert again.__wrapped__ is add
        assert_array_equal(again(a, a), 2 * a)

    def test_is_a_method(self, a):
        class Line:
            def __init__(self, slope):
                self.slope = slope

            @interpret
            def at(self, x):
                return self.slope * x

        assert_array_equal(Line(2.0).at(a), 2 * a)
        assert_array_equal(Line.at(Line(3.0), a), 3 * a)
        assert Line.at._variant_count == 1
        assert_array_equal(interpret(Line(4.0).at)(a), 4 * a)

    @pytest.mark.parametrize("thing", [np.sin, len, 3, functools.partial(add, 1)])
    def test_refuses_what_is_not_a_python_function(self, thing):
        with pytest.raises(triode.CompileError, match="written in Python"):
            triode.jit(thing)

    def test_refuses_bad_options(self, a, tmp_path):
        with pytest.raises(ValueError, match="fp must be"):
            triode.jit(add, fp="loose")
        with pytest.raises(triode.CompileError, match="absent.recipe"):
            triode.jit(add, recipe=tmp_path / "absent.recipe")
        with pytest.raises(triode.CompileError, match="abacus"):
            triode.jit(add, backend="abacus")(a, a)
        with pytest.raises(triode.CompileError, match="MapNothing"):
            triode.jit(add, recipe=["MapNothing"])(a, a)

    def test_has_a_version(self):
        assert triode.__version__.count(".") == 2


class TestArguments:
    @pytest.mark.parametrize("backend", ["cpu", "interpreter"])
    def test_are_written_in_place(self, backend):
        whole = np.zeros((4, 6))
        triode.jit(shift, backend=backend)(whole[::-2, 1::2], np.ones((2, 3)))
        expected = np.zeros((4, 6))
        expected[::-2, 1::2] = 2.0
        assert_array_equal(whole, expected)

    def test_sizes_share_a_variant(self):
        fast = interpret(add)
        for n in (5, 7, 100):
            assert_array_equal(fast(np.ones(n), np.arange(n)), np.arange(n) + 1)
        assert fast._variant_count == 1

    def test_types_ranks_and_layouts_are_told_apart(self):
        square = np.arange(9.0).reshape(3, 3)
        cases = [square, square.T, square[::-1], square[0], square[:1], square.astype("f4")]
        fast = interpret(add)
        for x, y in 2 * list(itertools.product(cases, repeat=2)):
            assert_array_equal(fast(x, y), x + y, strict=True)

    def test_keywords_and_defaults(self, a):
        def line(x, slope=2.0, *, offset=1.0):
            return slope * x + offset

        fast = interpret(line)
        for keywords in ({}, {"slope": 3.0}, {"offset": 3.0}, {"offset": 5.0, "slope": 7.0}):
            assert_array_equal(fast(a, **keywords), line(a, **keywords))
            assert_array_equal(fast(**keywords, x=a), line(a, **keywords))
        line.__defaults__ = (4.0,)
        line.__kwdefaults__["offset"] = 8.0
        assert_array_equal(fast(a), 4 * a + 8)

    @pytest.mark.parametrize(
        "x", [True, -3, 2.5, 1 - 2j, np.True_, np.uint8(200), np.float64(2), np.complex64(1j)]
    )
    def test_numbers_keep_their_types(self, x):
        result = interpret(identity)(x)
        assert (type(result), result) == (type(x), x)

    def test_python_numbers_are_weak(self):
        fast, single = interpret(add), np.ones(2, np.float32)
        assert fast(single, 2.0).dtype == np.float32
        assert fast(single, np.float64(2.0)).dtype == np.float64

    def test_numbers_in_containers_vary(self, a):
        Pair = collections.namedtuple("Pair", "left right")

        @interpret
        def total(x, pair, table, record):
            return x + pair.left + pair[1] + table["k"][0] + record.value

        for v in (1.0, 2.0, 3.0):
            record = types.SimpleNamespace(value=v)
            assert_array_equal(total(a, Pair(v, v), {"k": [v]}, record), a + 4 * v)
        assert total._variant_count == 1

    def test_strings_and_none_select_variants(self, a):
        @interpret
        def pick(x, mode):
            if mode is None:
                return x + 1
            return x * 2 if mode == "double" else -x

        for mode in 2 * [None, "double", "negate"]:
            assert_array_equal(pick(a, mode), pick.__wrapped__(a, mode))
        assert pick._variant_count == 3

    def test_ints_are_64_bits(self):
        fast = interpret(identity)
        with pytest.raises(OverflowError):
            fast(2**63)
        assert fast(2**63 - 1) == 2**63 - 1
        with pytest.raises(OverflowError):
            fast(-(2**63) - 1)

    def test_overlap_has_a_variant_of_its_own(self):
        fast = interpret(shift)
        x, y = np.arange(6.0), np.arange(6.0)
        fast(x[1:], x[:-1])
        shift(y[1:], y[:-1])
        assert_array_equal(x, y)
        fast(np.zeros(5), np.zeros(5))
        assert fast._variant_count == 2
        fast(x[1:], x[:-1])
        shift(y[1:], y[:-1])
        assert_array_equal(x, y)
        assert fast._variant_count == 2

    def test_overlap_of_arrays_that_are_only_read_is_ignored(self, a):
        fast = interpret(add)
        assert_array_equal(fast(a, a + 1), 2 * a + 1)
        assert_array_equal(fast(a, a), 2 * a)
        assert fast._variant_count == 1

    def test_read_only_arrays_are_not_written(self, a):
        fast = interpret(shift)
        fast(np.zeros(3), a)
        a.flags.writeable = False
        fast(np.zeros(3), a)
        with pytest.raises(ValueError, match="read-only"):
            fast(a, np.zeros(3))
        assert_array_equal(a, [1, 2, 3])

    def test_memory_maps_are_arrays(self, a, tmp_path):
        mapped = np.memmap(tmp_path / "data", dtype=float, mode="w+", shape=3)
        interpret(shift)(mapped, a)
        assert_array_equal(mapped, a + 1)

    @pytest.mark.parametrize(
        ("x", "why"),
        [
            (np.ones(3, np.dtype(float).newbyteorder()), "byte order"),
            (np.ma.ones(3), "masked array"),
            (np.zeros(25, np.uint8)[1:].view(float), "aligned"),
            (np.zeros(3, "c16,f8")["f0"], "aligned"),
            ({1.0}, "set"),
            ((0.0,) * 100_000, "too long"),
        ],
    )
    def test_unusable_ones_are_refused(self, a, x, why):
        fast = interpret(add)
        fast(a, a)
        fast(a.astype(complex), a)
        with pytest.raises(triode.CompileError, match=why):
            fast(x, a)


class TestCaptures:
    def test_globals_are_seen_afresh(self, a, monkeypatch):
        fast = interpret(scaled)
        for value in (2.0, 0.0, -0.0, 3, np.array([1.0, 0.0, 1.0])):
            monkeypatch.setitem(globals(), "SCALE", value)
            assert fast(a).tobytes() == scaled(a).tobytes()

    def test_a_number_that_keeps_changing_stops_recompilation(self, a, monkeypatch):
        fast = interpret(scaled)
        for step in range(20):
            monkeypatch.setitem(globals(), "SCALE", float(step))
            assert_array_equal(fast(a), a * step)
        assert fast._variant_count == 3

    def test_a_changing_number_that_must_be_constant_stays_one(self):
        cube = np.arange(16.0).reshape(2, 2, 2, 2)
        axis = 0
        fast = interpret(lambda x: x.sum(axis=axis))
        for axis in range(4):
            assert_array_equal(fast(cube), cube.sum(axis=axis))

    def test_arrays_are_inputs(self, a, monkeypatch):
        fast = interpret(lambda x: x + TABLE)
        for k in range(3):
            monkeypatch.setitem(globals(), "TABLE", np.full(3, float(k)))
            assert_array_equal(fast(a), a + k)
        assert fast._variant_count == 1

    def test_helpers_are_seen_afresh(self, a):
        helper = identity
        fast = interpret(lambda x: helper(x) + 1)
        for helper in (identity, scaled, decorated, np.sqrt, abs):
            assert_allclose(fast(a), helper(a) + 1)

    def test_closures_of_one_def_share_a_variant(self, a):
        def adder(table):
            return lambda x: x + table

        fast = interpret(lambda f, x: f(x))
        for k in range(3):
            assert_array_equal(fast(adder(np.full(3, float(k))), a), a + k)
        assert fast._variant_count == 1

    def test_a_new_global_shadows_a_builtin(self, a, monkeypatch):
        fast = interpret(lambda x: abs(x))
        assert_array_equal(fast(-a), a)
        monkeypatch.setitem(globals(), "abs", identity)
        assert_array_equal(fast(-a), -a)

    def test_properties_are_read_in_every_call(self, a):
        class Counter:
            count = 0.0

            @property
            def next(self):
                self.count += 1
                return self.count

        counter = Counter()
        fast = interpret(lambda x: x * counter.next)
        for _ in range(6):
            assert_array_equal(fast(a), a * counter.count)

    def test_an_exception_in_a_property_is_passed_on(self, a):
        class Broken:
            @property
            def value(self):
                raise KeyError("value")

        with pytest.raises(KeyError):
            interpret(lambda x, b: x * b.value)(a, Broken())

    def test_library_functions_are_known_under_any_name(self):
        root, kind = math.sqrt, np.float32
        assert interpret(lambda x: kind(root(x)))(4.0) == np.float32(2)

    def test_variants_are_bounded(self):
        @interpret
        def fast(x, tag):
            return x + 1

        for k in range(1100):
            assert fast(1, str(k)) == 2
        assert fast._variant_count == 1024


class TestSource:
    def test_a_stale_file_is_refused(self, a, tmp_path):
        path = tmp_path / "edited.py"
        path.write_text("def f(x):\n    return x + 1\n")
        old = import_file(path).f
        path.write_text("def f(x):\n    return x + 200\n")
        with pytest.raises(triode.CompileError, match="has changed"):
            interpret(old)(a)
        path.write_text("def f(x):\n    return x + 30\n")
        assert_array_equal(interpret(import_file(path).f)(a), a + 30)

    def test_missing_source_is_refused(self, a):
        with pytest.raises(triode.CompileError, match="cannot be found"):
            interpret(eval("lambda x: x"))(a)

    def test_notebook_cells(self, a, monkeypatch):
        lines = ["import numpy as np\n", "def f(x):\n", "    return np.sqrt(x)\n"]
        monkeypatch.setitem(linecache.cache, "<cell>", (1, None, lines, "<cell>"))
        scope = {"np": np}
        exec(compile("".join(["\n", *lines[1:]]), "<cell>", "exec"), scope)
        assert_allclose(interpret(scope["f"])(a), np.sqrt(a))

    def test_python_dash_c(self):
        script = "import triode\ndef f(x): return x + 1\nprint(triode.jit(f)(2))"
        assert run_python("-c", script, "extra") == "3"

    def test_asserts_that_pytest_rewrote(self):
        @interpret
        def checked(n):
            assert n > 0
            return n

        assert checked(1) == 1
        with pytest.raises(AssertionError):
            checked(0)

    def test_lambdas_on_one_line(self, a):
        first, second = lambda x: x + 1, lambda x: x + 2
        assert_array_equal(interpret(second)(a), a + 2)
        assert_array_equal(interpret(first)(a), a + 1)


class TestResults:
    def test_structure(self, a):
        fast = interpret(lambda x: (None, [x[0], len(x)], ()))
        result = fast(a)
        assert result == (None, [1.0, 3], ())
        assert [type(item) for item in result[1]] == [np.float64, int]

    def test_nothing(self, a):
        assert interpret(shift)(a, a + 1) is None

    @pytest.mark.parametrize("backend", ["cpu", "interpreter"])
    def test_arrays_outlive_calls_and_the_function(self, backend):
        fast = triode.jit(add, backend=backend)
        results = [fast(np.zeros(20_000), float(k)) for k in range(4)]
        del fast
        gc.collect()
        for k, result in enumerate(results):
            assert type(result) is np.ndarray
            assert result.flags.writeable
            assert (result == k).all()

    def test_one_array_twice_is_one_object(self, a):
        @interpret
        def twice(x):
            y = x + 1
            return y, y, y[1:]

        first, second, part = twice(a)
        assert first is second
        assert np.shares_memory(first, part)

    def test_an_argument_is_returned_itself(self, a):
        assert interpret(identity)(a) is a

    def test_a_view_keeps_its_argument_alive(self):
        x = np.arange(5.0)
        x.flags.writeable = False
        view = interpret(lambda x: x[::-2])(x)
        assert view.base is x
        assert not view.flags.writeable
        del x
        assert_array_equal(view, [4, 2, 0])


class TestErrors:
    @pytest.mark.parametrize("backend", ["cpu", "interpreter"])
    def test_a_program_raises_what_numpy_would(self, a, backend):
        def pick(x, indices):
            return x[indices[0]]

        with pytest.raises(IndexError) as raised:
            triode.jit(pick, backend=backend)(a, np.array([7]))
        frame = traceback.extract_tb(raised.tb)[-1]
        assert (frame.filename, frame.line) == (__file__, "return x[indices[0]]")

    def test_so_does_reading_it(self, a):
        with pytest.raises(ValueError, match="broadcast"):
            interpret(add)(a, np.ones(4))
        with pytest.raises(np.exceptions.AxisError):
            interpret(lambda x: x.sum(axis=3))(a)
        with pytest.raises(TypeError):
            interpret(add)(a)

    def test_a_refusal_shows_the_line(self, a):
        with pytest.raises(triode.CompileError, match=r"test_python.py:\d+(.|\n)*open\("):
            interpret(lambda x: open("file"))(a)  # noqa: SIM115

    @pytest.mark.parametrize(
        ("name", "expected"),
        [
            ("ZeroDivisionError", ZeroDivisionError),
            ("AxisError", np.exceptions.AxisError),
            ("LinAlgError", np.linalg.LinAlgError),
            ("UFuncTypeError", TypeError),
        ],
    )
    def test_exception_types(self, load, name, expected):
        program = load(f'program p(n: index) {{ check n > 0 else {name}("bad {{}}", n) }}')
        with pytest.raises(expected, match=r"^bad -1$") as raised:
            program(n=-1)
        frame = traceback.extract_tb(raised.tb)[-1]
        assert frame.filename.endswith("graph.tir")
        assert "check n > 0" in frame.line

    def test_running_out_of_memory(self):
        with pytest.raises(MemoryError):
            triode.jit(lambda n: np.ones(n))(2**56)


class TestThreads:
    def test_the_gil_is_released(self):
        @interpret
        def wait(flags, limit):
            flags[0] = 1
            for _ in range(limit):
                if flags[1] != 0:
                    flags[2] = 1
                    break

        # The kernel sees the answer only if this thread runs while it does.
        flags = np.zeros(3, np.int64)
        thread = threading.Thread(target=wait, args=(flags, 20_000_000))
        thread.start()
        while flags[0] == 0 and thread.is_alive():
            pass
        flags[1] = 1
        thread.join()
        assert flags[2] == 1

    def test_many_threads_share_a_function(self):
        fast = triode.jit(add)

        def work(k):
            x = np.full(50, k, dtype=("f8", "i4")[k % 2])
            return all((fast(x, x) == 2 * k).all() for _ in range(200))

        with concurrent.futures.ThreadPoolExecutor(8) as pool:
            assert all(pool.map(work, range(16)))
        assert fast._variant_count == 2

    def test_exit_with_a_daemon_thread_in_a_call(self):
        script = """if True:
            import threading, triode
            def f(x): return x + 1
            fast, started = triode.jit(f), threading.Event()
            def spin():
                while fast(1): started.set()
            threading.Thread(target=spin, daemon=True).start()
            print(started.wait(100))"""
        assert run_python("-c", script) == "True"


class TestReferences:
    def test_calls_leak_none(self, a):
        fast = interpret(lambda x, s: (x, x[1:], x + TABLE * s, x[0]))
        watched = (a, TABLE, a.dtype, fast)
        fast(a, 2.0)
        gc.collect()
        before = [sys.getrefcount(item) for item in watched]
        for _ in range(100):
            fast(a, 2.0)
            with pytest.raises(OverflowError):
                fast(a, 2**70)
        gc.collect()
        assert [sys.getrefcount(item) for item in watched] == before

    def test_arguments_are_not_kept(self):
        fast, x = interpret(scaled), np.ones(3)
        fast(x)
        program, alive = fast.program(x), weakref.ref(x)
        del x
        assert alive() is None
        assert str(program)

    def test_cycles_are_collected(self, tmp_path):
        path = tmp_path / "cyclic.py"
        path.write_text("K = 2\ndef f(x):\n    return x * K\n")
        module = import_file(path)
        module.fast = interpret(module.f)
        module.fast(1)
        module.program = module.fast.program(1)
        alive = weakref.ref(module.fast)
        del module
        gc.collect()
        assert alive() is None


SCALE_GRAPH = """
    program scale(N: index, A: f64[N], s: f32) {
      map (i in 0:N) { A[i] = A[i] * f64(s) }
      return (A, python(N), [numpy(s), none])
    }"""


class TestLoadedProgram:
    def test_runs_in_place(self, load, a):
        same, count, (factor, nothing) = load(SCALE_GRAPH)(A=a, s=2)
        assert same is a
        assert_array_equal(a, [2, 4, 6])
        assert (count, type(factor), nothing) == (3, np.float32, None)

    def test_checks_its_arguments(self, load, a):
        program = load(SCALE_GRAPH)
        for bad in ({"s": 1.0}, {"A": a.astype("f4"), "s": 1.0}, {"A": [1.0], "s": 1.0}):
            with pytest.raises(triode.CompileError, match="'A'"):
                program(**bad)
        with pytest.raises(TypeError, match="by name"):
            program(a, 1.0)
        a.flags.writeable = False
        with pytest.raises(ValueError, match="read-only"):
            program(A=a, s=1.0)

    def test_text_source_and_files(self, load, tmp_path):
        program = load(SCALE_GRAPH)
        assert str(program).startswith("program scale(")
        assert "triode_main" in program.source()
        program.save(tmp_path / "copy.tir")
        assert str(triode.load(tmp_path / "copy.tir")) == str(program)

    def test_bad_files_are_refused(self, load, tmp_path):
        with pytest.raises(triode.CompileError, match="absent.tir"):
            triode.load(tmp_path / "absent.tir")
        with pytest.raises(triode.CompileError, match="graph.tir:1:"):
            load("program p(")

    def test_python_files(self, a, tmp_path):
        path = tmp_path / "two.py"
        path.write_text("def f(x):\n    return -x\ndef g(x, s):\n    return x * s\n")
        program = triode.load(path, entry="g", inputs={"x": a, "s": 2.0})
        assert_array_equal(program(x=a, s=3.0), 3 * a)


class TestProgramOfFunction:
    def test_takes_arguments_in_any_form(self, a):
        program = interpret(add).program(a, b=a)
        assert_array_equal(program(a, a + 1), 2 * a + 1)
        assert_array_equal(program(b=np.ones(5), a=np.ones(5)), np.full(5, 2))

    def test_sees_captured_arrays_afresh(self, a, monkeypatch):
        program = interpret(lambda x: x + TABLE).program(a)
        monkeypatch.setitem(globals(), "TABLE", np.ones(3))
        assert_array_equal(program(a), a + 1)

    def test_refuses_calls_that_it_was_not_made_for(self, a, monkeypatch):
        program = interpret(scaled).program(a)
        with pytest.raises(triode.CompileError, match="'a'"):
            program(a.astype("f4"))
        monkeypatch.setitem(globals(), "SCALE", 5.0)
        with pytest.raises(triode.CompileError, match="'SCALE'"):
            program(a)

    def test_apply(self, a):
        program = interpret(scaled).program(a)
        before = str(program)
        with pytest.raises(triode.CompileError, match="no parameter 'tiles'"):
            program.apply("MapTiling", tiles=2)
        with pytest.raises(triode.CompileError, match="nothing at 'nowhere'"):
            program.apply("MapTiling", at="nowhere")
        assert str(program) == before
        match = next(m for m in program.matches() if m.name == "MapTiling" and not m.refusal)
        step = program.apply(match, tile_sizes=[2])
        assert step == f"MapTiling(tile_sizes=[2]) at {match.at}"
        assert str(program) != before
        assert_array_equal(program(a), scaled(a))

    def test_optimize_gives_a_recipe(self, a, tmp_path):
        def chain(x):
            y = x + 1
            return y * y

        program, replayed = (triode.jit(chain).program(a) for _ in range(2))
        steps = program.optimize()
        assert steps
        assert [replayed.apply(step) for step in steps] == steps
        assert str(replayed) == str(program)
        (tmp_path / "chain.recipe").write_text("\n".join(steps))
        for recipe in (steps, tmp_path / "chain.recipe"):
            assert_array_equal(triode.jit(chain, recipe=recipe, optimize=False)(a), chain(a))

    def test_strict(self, a):
        assert "strict" in str(triode.jit(scaled).program(a))
        assert "strict" not in str(triode.jit(scaled, fp="fast").program(a))


def test_an_explanation_names_the_line_that_threads_cannot_share():
    def smooth(x):
        y = np.exp(x)
        for i in range(1, len(y)):
            y[i] += 0.5 * y[i - 1]
        return y

    text = triode.jit(smooth).program(np.ones(100_000)).explain()
    span = text[text.index("\nspan, ") :]
    assert f":{smooth.__code__.co_firstlineno + 3} has 100% of it" in span
    assert 1 < float(re.search(r"the work is ([\d.]+) times the span", span)[1]) < 4


def test_brief_calls_give_way_to_long_ones_and_still_raise():
    pick = triode.jit(lambda x, keys: x[keys] + 1, fallback=False)
    x = np.arange(4.0)
    for size in [2] * 30 + [300_000, 2]:
        assert np.array_equal(pick(x, np.full(size, 3)), np.full(size, 4.0))
    with pytest.raises(IndexError):
        pick(x, np.full(2, 4))
