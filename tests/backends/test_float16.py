"""A graph stores float16, and computes on it as NumPy does."""

import numpy as np
import pytest
from graphs import HALVES, check_halves, loaded

import triode


@pytest.mark.parametrize(("backend", "step"), [("cpu", 1), ("interpreter", 7)])
def test_conversions_and_arithmetic_have_numpys_bits(backend, step, tmp_path):
    check_halves(loaded(HALVES, tmp_path, backend=backend), step)


def test_the_text_form_reads_back_and_the_driver_takes_its_files(triode_cli, tmp_path):
    program = loaded(HALVES, tmp_path)
    assert str(loaded(str(program), tmp_path)) == str(program)
    a = np.float16([0.1, -3, 6e-8])
    np.savez(tmp_path / "in.npz", a=a, b=a, wide=a.astype(float))
    done = triode_cli("run", "program.tir", "-i", "in.npz", "-o", "o.npz", "--verify", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load(tmp_path / "o.npz")["__return_3"], a, strict=True)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("reduce (i in 0:N) { y[0] += x[i] }", "'add' is not a reduction of f16"),
        ("y[0] = nextafter(x[0], x[1])", "'nextafter' does not take f16"),
        ("call sort(x[i] for (i in 0:N)) -> (y[i] for (i in 0:N))", "'sort' does not take f16"),
    ],
)
def test_what_has_no_meaning_in_it_is_refused(body, message, tmp_path):
    x, y = np.ones((2, 2), np.float16)
    with pytest.raises(triode.CompileError, match=message):
        loaded(f"program p(N: index, x: f16[N], y: f16[N]) {{ {body} }}", tmp_path)(x=x, y=y)


def test_what_no_node_takes_is_left_to_python(capsys):
    def report(x):
        total = (x * x + 1).max()
        print(x[:2], total)
        return total

    x = np.linspace(0, 1, 50_000).astype(np.float16)
    assert triode.jit(report, fallback=True)(x) == report(x)
    ours, theirs = capsys.readouterr().out.splitlines()
    assert ours == theirs
