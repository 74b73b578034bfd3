"""A graph's functions: calls, recursion, and steps within them."""

import ctypes
import threading

import numpy as np
import pytest
from graphs import FIBONACCI, PARITY, POWER, QUICKSORT, check_power, check_quicksort, loaded

import triode

pytestmark = pytest.mark.filterwarnings("error")
everywhere = pytest.mark.parametrize(
    "options",
    [{"optimize": True}, {}, {"backend": "shuffled", "optimize": True}],
    ids=["cpu", "O0", "shuffled"],
)


@everywhere
def test_a_function_calls_itself(options, tmp_path):
    program = loaded(FIBONACCI, tmp_path, **options)
    assert [program(n=n) for n in (0, 1, 2, 20)] == [0, 1, 1, 6765]


@everywhere
def test_a_function_writes_its_arrays_in_place_until_it_raises(options, tmp_path):
    check_quicksort(loaded(QUICKSORT, tmp_path, **options))


@everywhere
def test_threads_call_functions_that_call_each_other(options, tmp_path):
    x, even = np.arange(3000) % 90, np.zeros(3000, bool)
    program = loaded(PARITY, tmp_path, **options)
    program(x=x, even=even)
    assert np.array_equal(even, x % 2 == 0)
    program.optimize()
    assert "map (i in 0:N)" in str(program) and "parallel(" in program.source("cpu")


@everywhere
def test_endless_recursion_is_an_error_on_any_thread(options, tmp_path):
    program, raised = loaded(PARITY, tmp_path, **options), []

    def call():
        with pytest.raises(OverflowError, match="nested too deeply") as error:
            program(x=np.full(3000, -1), even=np.zeros(3000, bool))
        raised.append(error)

    call()
    thread = threading.Thread(target=call)
    thread.start(), thread.join()
    assert len(raised) == 2


def test_steps_within_a_function_are_found_verified_and_replayed(tmp_path):
    program = loaded(POWER, tmp_path)
    assert [m.at.split("@")[0] for m in program.matches("LoopToMap")] == ["square()/if"] * 2
    assert "work@2" in program.explain()
    recipe = program.optimize(verify=True)
    assert recipe and all(" at square()/" in step for step in recipe)
    assert "loop" not in str(program) and "parallel(" in program.source("cpu")
    again = loaded(POWER, tmp_path)
    again.replay(recipe)
    program.save(tmp_path / "saved.tir")
    assert str(again) == str(program) == str(triode.load(tmp_path / "saved.tir"))

    check_power(program)


def test_a_call_that_writes_or_raises_keeps_its_loop_in_order(tmp_path):
    text = """program main(N: index, x: f64[N]) strict { loop (i in 0:N) { CALL } }
    function outer(N: index, a: f64[N], i: index) { invoke inner(N, a, i) -> () }
    function inner(N: index, a: f64[N], i: index) { a[i] = a[0] + 1.0 }
    function test(v: f64) { check v > 0.0 else ValueError("") }"""
    (writing,) = loaded(text.replace("CALL", "invoke outer(N, x, i) -> ()"), tmp_path).matches(
        "LoopToMap"
    )
    assert "'x" in writing.refusal
    (raising,) = loaded(
        text.replace("CALL", "invoke test(x[i]) -> ()  x[i] = 1.0"), tmp_path
    ).matches("LoopToMap")
    assert "changes what 'x' holds after a raise" in raising.departure


@pytest.mark.parametrize(
    ("call", "function", "message"),
    [
        ("g(1) -> ()", "f() {}", "there is no function 'g'"),
        ("f(1) -> ()", "f() {}", "'f' takes 0 operands, not 1"),
        ("f(1.0) -> ()", "f(n: index) {}", "takes a value of i64 as 'n'"),
        ("f(x[0]) -> ()", "f(a: f64[2]) {}", "takes an array of f64 as 'a'"),
        ("f() -> (x[0])", "f() { return python(1) }", r"returns \(i64\), not \(f64\)"),
        ("f(1.0) -> ()", "f(v: f64) { v = 2.0 }", "'v' is passed by value"),
        ("f(x) -> ()", "f(a: f64[2]) { return a }", "a function returns scalars"),
        ("f(x, x) -> ()", "f(a: f64[2], b: f64[2]) { a[0] = b[1] }", "needs an overlap clause"),
        ("f() -> ()", "f() strict {}", "as strict as its program"),
        ("f() -> ()", "f() { x[0] = 1.0 }", "'x' is not defined"),
        ("f() -> ()", "f() {} function f() {}", "'f' is defined twice"),
        ("f(1) -> ()", "f(n: index) requires n > 0 {}", "cannot have requirements"),
        ("f(1) -> ()", "f(n: index) { if n > 0 { return python(1) } return none }", "same types"),
    ],
)
def test_a_malformed_call_is_refused(call, function, message, tmp_path):
    with pytest.raises(triode.CompileError, match=message):
        loaded(f"program main(x: f64[2]) {{ invoke {call} }} function {function}", tmp_path)


def test_a_container_may_still_be_called_invoke_or_function(tmp_path):
    text = """program main(function: f64[1]) {
      temp invoke: f64  invoke = (1.0)  invoke += (2.0)  invoke max= (5.0)  function[0] = invoke
    }"""
    result = np.zeros(1)
    loaded(text, tmp_path, backend="interpreter")(function=result)
    assert result == 5


def test_it_is_exported_and_drawn_but_not_written_for_dace(triode_cli, tmp_path):
    (tmp_path / "parity.tir").write_text(PARITY)
    for name in ("libparity.so", "parity.dot", "parity.sdfg"):
        done = triode_cli("compile", tmp_path / "parity.tir", "-o", tmp_path / name)
        assert done.returncode == name.endswith("sdfg"), done.stderr
    assert "a .sdfg cannot call the function 'is_even'" in done.stderr
    assert 'label="is_odd()"' in (tmp_path / "parity.dot").read_text()
    x, even = np.int64([7, 10]), np.zeros(2, bool)
    run = ctypes.CDLL(tmp_path / "libparity.so").parity_run
    assert run(ctypes.c_int64(2), x.ctypes, even.ctypes, None) == 0 and list(even) == [False, True]
