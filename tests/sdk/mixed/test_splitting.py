"""Where a function is split, what stays whole, and what the user is told."""

import functools
import json
import logging
import os
import pickle
import pty
import subprocess
import sys
import traceback
import types
import warnings

import gpu
import numpy as np
import pytest
from mixing import compiled_text, field, is_whole, mixed, quietly
from oracle import define

import triode
from triode import sharding
from triode._mixed import allowance

jit = functools.partial(triode.jit, fallback=True)


def note(log, value):
    log.append(json.dumps(float(value)))


def calls_of(fast):
    return [entry.calls for entry in fast.report() if entry.compiled]


class TestHotLoops:
    def test_a_rare_branch_leaves_the_loop_compiled(self):
        def kernel(u, log):
            for step in range(1000):
                u[1:] = 0.5 * (u[1:] + u[:-1])
                if step % 250 == 249:
                    note(log, u[-1])
            return step

        fast = mixed(kernel, lambda: (field(), []))
        assert "for step in range(1000):" in compiled_text(fast)
        assert max(calls_of(fast)) <= 4

    def test_an_exit_from_nested_loops_resumes_each_of_them(self):
        def kernel(a, log):
            total, turn = 0.0, 0
            while turn < 3:
                turn += 1
                for i in range(len(a) - 1, 0, -3):
                    for j in range(2, a.shape[1]):
                        total += a[i, j]
                        if a[i, j] > 0.9995:
                            note(log, total + i * j)
                            if turn == 2:
                                break
                            continue
                        a[i, j] *= 0.5
            return total, i, j

        fast = mixed(kernel, lambda: (field().reshape(100, 200), []))
        assert "total += a[i, j]" in compiled_text(fast) and max(calls_of(fast)) < 20

    def test_a_branch_that_is_always_taken_costs_no_exit_in_each_turn(self):
        def kernel(a, log):
            for i in range(len(a)):
                if a[i] > 0.01:
                    note(log, a[i])

        assert sum(calls_of(mixed(kernel, lambda: (field(), [])))) < 20

    def test_a_loop_that_has_ended_leaves_its_inner_parts_on(self):
        def fit(model, u):
            model.epoch = 0
            while model.epoch < model.epochs:
                model.epoch += 1
                json.dumps(model.epoch)
                for _ in range(20):
                    u = np.sqrt(u * u + 1)
            return u

        fast = mixed(fit, lambda: (types.SimpleNamespace(epochs=2), np.ones(9000)), calls=5)
        assert max(calls_of(fast)) == 10

    def test_a_tiny_part_in_a_python_loop_is_not_compiled(self):
        def kernel(counts, x, log):
            total = 0.0
            for i in range(3000):
                note(log, total)
                for k in range(counts[i]):
                    total += x[k]
                total = total * 0.5 + 1
            return total

        assert not compiled_text(mixed(kernel, lambda: (np.full(3000, 2), field(), [])))

    def test_exit_and_an_exception_of_the_users_in_a_helper(self):
        class DivergedError(Exception):
            def __init__(self, step):
                self.step = step

        def check(x, step, limit):
            if x[0] > limit:
                raise DivergedError(step)
            if x[0] < 0:
                sys.exit(3)

        def kernel(x, limit):
            for step in range(100):
                x += 1
                check(x, step, limit)

        fast = mixed(kernel, lambda: (field(), 1e9))
        assert is_whole(fast)
        with pytest.raises(DivergedError) as caught:
            fast(x := np.zeros(20_000), 6.5)
        assert caught.value.step == 6 and (x == 7).all()
        with pytest.raises(SystemExit, match="3"):
            fast(np.full(20_000, -9.0), 0.0)

    def test_a_handler_that_never_runs_costs_nothing_and_one_that_does_is_right(self):
        def kernel(a, where):
            total = 0.0
            for i in range(len(where)):
                try:
                    total += a[where[i]]
                except IndexError:
                    total -= 1
            return total

        assert is_whole(mixed(kernel, lambda: (field(), np.arange(9000))))
        mixed(kernel, lambda: (field(), np.arange(9000) * 3), calls=2)

    def test_warnings_and_logging_happen_in_order(self, caplog):
        def kernel(u):
            for step in range(300):
                u *= 0.99
                if step == 100:
                    warnings.warn(f"halfway {u[0]:.3f}", stacklevel=1)
                if step % 150 == 0:
                    logging.getLogger("sample").warning("step %d", step)

        fast = jit(kernel)
        with pytest.warns(UserWarning, match="halfway 0.362") as caught:
            fast(np.ones(20_000))
        assert [record.filename for record in caught] == [__file__]
        assert [(r.getMessage(), r.funcName) for r in caplog.records] == [
            ("step 0", "kernel"),
            ("step 150", "kernel"),
        ]
        assert "u *= 0.99" in compiled_text(fast)

    def test_a_progress_bar_reaches_its_end(self):
        tqdm = pytest.importorskip("tqdm", reason="tqdm is not installed").tqdm

        def kernel(bar):
            total = 0.0
            for i in bar:
                total += i * 0.5
            return total

        fast, bar = jit(kernel), tqdm(range(100_003), disable=False, leave=False)
        assert fast(bar) == kernel(range(100_003))
        assert bar.n == 100_003 and bar.disable and calls_of(fast) == [101]


class TestPythonsOwnBehaviour:
    def test_a_helper_with_an_obstacle_is_split_too(self):
        class Model:
            def __step(self, u, log):
                note(log, u[0])
                u[1:] = np.sqrt(u[1:] * u[:-1] + 1)

            def run(self, u, log):
                for _ in range(5):
                    self.__step(u, log)

        fast = mixed(Model.run, lambda: (Model(), field(), []))
        assert compiled_text(fast) == ["u[1:] = np.sqrt(u[1:] * u[:-1] + 1)"]

    def test_a_generator_takes_what_it_is_sent(self):
        def kernel(u):
            for _ in range(3):
                u = np.sqrt(u * u + 1) * 0.5
                u = u + (yield u.max())

        fast = jit(kernel)
        ours, theirs = fast(field()), kernel(field())
        assert [ours.send(x) for x in (None, 2, 3)] == [theirs.send(x) for x in (None, 2, 3)]
        assert compiled_text(fast)

    def test_a_traceback_has_the_users_frame_and_line(self):
        def kernel(u):
            v = np.sqrt(u * u + 1) * 2
            json.loads(f"{v[0]} x")

        with pytest.raises(json.JSONDecodeError) as caught:
            jit(kernel)(field())
        frame = traceback.extract_tb(caught.tb)[1]
        assert (frame.name, frame.line) == ("kernel", 'json.loads(f"{v[0]} x")')

    def test_an_iterator_is_asked_for_nothing_twice(self):
        class Batches:
            def __init__(self):
                self.asked = []

            def __iter__(self):
                self.asked.append("iter")
                return self

            def __next__(self):
                self.asked.append("next")
                if len(self.asked) % 700 == 0:
                    raise StopIteration
                return 1

        def kernel(batches, log):
            for item in batches:
                note(log, item + 1)
            else:
                log.append("done")

        mixed(kernel, lambda: (Batches(), []))

    def test_a_property_with_an_effect_runs_once_for_each_use(self):
        class Source:
            def __init__(self):
                self.reads = []

            @property
            def scale(self):
                note(self.reads, 1)
                return len(self.reads)

            def __getattr__(self, name):
                if name != "offset":
                    raise AttributeError(name)
                return self.scale

        def kernel(source, u):
            for _ in range(3):
                u = np.sqrt(u * source.scale + 1) + source.offset
            return u

        mixed(kernel, lambda: (Source(), field()), calls=2)

    def test_a_function_of_the_users_may_be_called_eval(self):
        scope = {"np": np, "json": json, "eval": lambda x: json.dumps(float(x))}
        kernel = define("u", ["u = np.sqrt(u * u + 1) * 2", "return eval(u[0])"], scope)
        assert compiled_text(mixed(kernel, lambda: (np.ones(90_000),)))

    def test_a_variable_that_a_library_finds_by_name_has_its_value(self):
        def look_up(name):
            return sys._getframe(1).f_locals[name]

        def kernel(u):
            hidden = np.sqrt(u * u + 1) * 2  # noqa: F841
            return look_up("hidden")

        assert compiled_text(mixed(kernel, lambda: (field(),)))

    def test_ctrl_c_leaves_the_variables_that_its_handler_reads(self):
        def kernel(u, steps):
            try:
                for step in range(steps):  # noqa: B007
                    u = np.sqrt(u * u + 1) * 0.5
            except KeyboardInterrupt:
                pass
            return u, step

        text = compiled_text(mixed(kernel, lambda: (field(), 5)))
        assert text == ["u = np.sqrt(u * u + 1) * 0.5"]

    def test_ints_beyond_the_limits_of_compiled_code(self):
        def kernel(n, power):
            total = 1
            for _ in range(power):
                total *= n
            return total

        fast = jit(kernel)
        assert [fast(3, 5), fast(2**70, 2), fast(7, 9000)] == [243, 2**140, 7**9000]

    def test_a_limit_is_met_after_an_argument_has_been_written(self):
        def kernel(counts, steps):
            n = 3
            for _ in range(steps):
                n *= 3
                counts[n % 4] += 1
            return n % 7

        mixed(kernel, lambda: (np.zeros(4), 12_000))

    def test_new_defaults_and_new_code_take_effect(self):
        def kernel(u, log, scale=2):
            note(log, scale)
            return np.sqrt(u * u + 1) * scale

        fast, log = jit(kernel), []
        fast(field(), log)
        kernel.__defaults__ = (5,)
        fast(field(), log)
        assert log == ["2.0", "5.0"]

    @pytest.mark.parametrize(
        "function", [eval("lambda x: x + 1"), functools.partial(np.add, 1), abs]
    )
    def test_what_has_no_source_simply_runs(self, function):
        with pytest.warns(triode.FallbackWarning, match="nothing of .* was compiled"):
            assert jit(function)(2) == function(2)

    def test_two_lambdas_on_one_line_stay_apart(self):
        first, second = jit(lambda x: x + 1), jit(lambda x: x - 1)
        assert (quietly(first, 1), quietly(second, 1)) == (2, 0)

    def test_static_and_class_methods(self):
        class Tools:
            @jit
            @staticmethod
            def double(u):
                return 2 * u

            @jit
            @classmethod
            def halve(cls, u):
                return cls.double(u) / 4

        assert Tools().double(np.ones(2)).tolist() == [2, 2] and Tools.halve(np.ones(1))[0] == 0.5

    def test_it_pickles_with_its_options(self):
        assert pickle.loads(pickle.dumps(jit(note)))._options["fallback"]


class TestVariants:
    def test_a_label_that_keeps_changing_is_not_compiled_for_ever(self):
        def kernel(u, label):
            scale = len(label)
            return np.sqrt(u * u + 1) * scale

        fast = jit(kernel, backend="interpreter")
        for k in range(40):
            assert fast(np.zeros(9000), "x" * k)[0] == k
        assert fast._variant_count == 16
        assert any("'label' would need too many" in r for e in fast.report() for r in e.reasons)

    def test_nor_is_a_class_that_is_made_in_each_call(self):
        def scaled(u, settings):
            return np.sqrt(u * u + settings.shift)

        def kernel(u):
            class Settings:
                shift = 4.0

            return scaled(u, Settings())

        fast = jit(kernel, backend="interpreter")
        for _ in range(30):
            assert fast(np.zeros(90_000))[0] == 2
        assert 0 < sum(entry.variants for entry in fast.report()) <= 12

    def test_once_the_allowance_has_gone_only_what_repays_it_is_compiled(self, monkeypatch):
        def kernel(u, log):
            u = np.sqrt(u * u + 1)
            note(log, 1)
            u = np.sqrt(u * u + 2)
            note(log, 2)
            for _ in range(len(log) * 2000):
                u = np.sqrt(u * u + 3)
            return u

        monkeypatch.setattr(allowance, "_SECONDS", 0.1)
        text = compiled_text(mixed(kernel, lambda: (np.ones(20_000), [])))
        assert [line[-2] for line in text if "sqrt" in line] == ["1", "3"]

    def test_a_list_that_is_hardly_read_is_not_copied_once_it_is_long(self):
        def kernel(u, history):
            return u * history[-1] + history[0]

        fast = jit(kernel)
        for length in (20, 30, 100_000):
            assert fast(np.ones(8), [1.0] * length)[0] == 2
        assert calls_of(fast) == [2]


class TestWhatIsSaid:
    def test_the_report_has_lines_reasons_and_times(self):
        def kernel(u, log):
            for _ in range(3):
                u = np.sqrt(u * u + 1) * 0.5
                note(log, u[0])

        fast = jit(kernel)
        assert str(fast.report()) == "It has not been called."
        fast(field(), [])
        first = kernel.__code__.co_firstlineno
        loop, hot, rest = (entry for entry in fast.report() if entry.function.endswith("kernel"))
        assert (loop.lines, hot.lines, rest.lines) == ((first + 1,), (first + 2,), (first + 3,))
        assert (hot.compiled, hot.calls, hot.variants, rest.compiled) == (True, 3, 1, False)
        assert hot.seconds > 0 and rest.seconds > 0
        assert f"line {first + 3}: 'dumps' cannot be compiled" in str(fast.report())

    def test_lines_past_an_exit_that_is_always_taken_are_not_reported_as_compiled(self):
        def kernel(u, log):
            u = np.sqrt(u * u + 1)
            if len(u.shape) == 1:
                note(log, 1)
            note(log, 2)
            return u

        text = compiled_text(mixed(kernel, lambda: (np.ones(90_000), [])))
        assert "u = np.sqrt(u * u + 1)" in text and "note(log, 2)" not in text

    def test_a_function_that_must_be_whole_has_a_report_too(self):
        fast = triode.jit(lambda u: u + 1, fallback=False)
        fast(np.ones(3))
        assert [(entry.compiled, entry.calls) for entry in fast.report()] == [(True, 1)]

    def test_one_warning_if_nothing_is_compiled_and_none_otherwise(self):
        def kernel(u, log):
            note(log, np.sqrt(u * u + 1).sum())

        def partly(u, log):
            total = np.sqrt(u * u + 1).sum()
            note(log, total)

        with warnings.catch_warnings(record=True, action="always") as caught:
            for function in (jit(kernel), jit(partly)):
                for _ in range(20):
                    function(field(), [])
        assert [(w.category, w.filename) for w in caught] == [(triode.FallbackWarning, __file__)]
        assert "kernel" in str(caught[0].message) and "'dumps'" in str(caught[0].message)

    def test_a_refusal_lists_every_obstacle_at_the_users_lines(self):
        def kernel(u, path):
            noise = np.loadtxt(path)
            v = u + noise
            for _ in range(3):
                v = np.roots(v)
                text = json.dumps(1)
            with open(path) as file:
                file.write(text)
            return v

        with pytest.raises(triode.CompileError) as caught:
            triode.jit(kernel, fallback=False)(field(), "x")
        first, lines = kernel.__code__.co_firstlineno, str(caught.value).split("\n")
        places = [line.split(":")[:2] for line in lines if line.startswith("/")]
        assert places == [[__file__, str(first + k)] for k in (1, 4, 5, 6, 7)]

    def test_what_is_not_the_functions_fault_is_still_an_error(self):
        with pytest.raises(triode.CompileError, match="nowhere"):
            jit(lambda u: u + 1, backend="nowhere")(np.ones(3))
        with pytest.raises(ValueError, match="fallback=False"):
            jit(note, recipe=["MapTiling"])

    def test_the_default_follows_the_environment(self, monkeypatch):
        with pytest.raises(triode.CompileError):
            triode.jit(note)([], 1)
        monkeypatch.delenv("TRIODE_FALLBACK")
        assert quietly(triode.jit(note), [], 1) is None


class TestOnAGpu:
    @pytest.fixture(autouse=True)
    def device(self):
        if not gpu.HAS_RUNTIME:
            pytest.skip("Triode was built without the CUDA Toolkit")
        with gpu.watched() as state:
            yield state

    @staticmethod
    def kernel(u, log):
        for step in range(3):
            u = np.sqrt(u * u + 1) * 0.5
            note(log, step)
        return u

    def test_device_arrays_stay_there_between_parts(self, device):
        fast, u = jit(self.kernel, backend="cuda"), triode.cuda.to_device(field())
        before = device and device.bytes_to_device
        result = fast(u, [])
        assert not device or (device.bytes_to_device, device.bytes_to_host) == (before, 0)
        assert np.array_equal(result.get(), self.kernel(field(), []))
        assert not any(entry.copied_bytes for entry in fast.report())

    def test_the_report_shows_what_each_part_copies(self):
        fast = mixed(self.kernel, lambda: (field(), []), backend="cuda")
        assert "160,000 bytes go to the GPU in each" in str(fast.report())

    def test_cpython_never_fetches_an_array_unasked(self):
        with pytest.raises(TypeError):
            quietly(
                jit(lambda u: np.roots(np.asarray(u)), backend="cuda"),
                triode.cuda.zeros(3),
            )


def test_a_function_of_sharded_arrays_is_never_split():
    def kernel(u, log):
        note(log, (u * u).sum())

    rows = sharding.NamedSharding(sharding.Mesh((1,), ("x",)), sharding.PartitionSpec("x"))
    with pytest.raises(triode.CompileError, match="'dumps' cannot be compiled"):
        jit(kernel)(sharding.zeros((8, 3), rows), [])


def test_a_terminal_shows_a_long_compilation_and_erases_it(tmp_path):
    compiler = tmp_path / "slow"
    compiler.write_text('#!/bin/sh\ncase "$*" in *-shared*) sleep 2.5;; esac\nexec c++ "$@"\n')
    compiler.chmod(0o755)
    script = "import numpy, triode; triode.jit(lambda u: u + 1)(numpy.ones(3))"
    variables = {"TRIODE_COMPILER": str(compiler), "TRIODE_CACHE_DIR": str(tmp_path / "cache")}
    screen, terminal = pty.openpty()
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | variables, stderr=terminal, check=True
    )
    os.write(terminal, b"end")
    shown = os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert b"triode: compiling <lambda> (2 s)" in shown and shown.removesuffix(b"end").endswith(
        b"\r\033[K"
    )


@pytest.mark.parametrize("name", ["split", "outer", "part", "run", "enter", "at", "_"])
def test_a_global_may_have_any_name(name):
    statements = [f"y = {name}(np.sin(x) * x)", "note(log, y[0])", f"return {name}(np.cos(y) * y)"]
    kernel = define("x, log", statements, {"np": np, "note": note, name: lambda v: v + 1})
    assert compiled_text(mixed(kernel, lambda: (field(), []))) == statements[::2]
