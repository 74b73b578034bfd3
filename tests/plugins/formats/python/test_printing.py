"""print() and string formatting, from Python and from the driver."""

# ruff: noqa: UP030, UP031, UP032

import collections
import contextlib
import dataclasses
import io
import math
import runpy

import numpy as np
import oracle
import pytest
from examples import refused

import triode

Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Box:
    size: float
    name: str = "it's"


def printed(function, *arguments):
    output = io.StringIO()
    with contextlib.redirect_stdout(output):
        try:
            function(*arguments)
        except (ValueError, TypeError) as error:
            print(type(error))
    return output.getvalue()


def prints_alike(*calls, cpu=False):
    def make_test(function):
        @pytest.mark.parametrize("mode", ["interpreter", "shuffled", *["cpu"] * cpu])
        def test(mode):
            compiled = triode.jit(function, **oracle.MODES[mode])
            for call in calls:
                arguments = call if type(call) is tuple else (call,)
                assert printed(compiled, *arguments) == printed(function, *arguments)

        return test

    return make_test


FLOATS = (0.1, -0.0, 1e16, 123456789.125, 1e-5, 99999.95, 2.5, 100.0, math.nan, -math.inf, 5e-324)
INTS = (0, -7, 1234567, -(2**63), True, np.uint64(2**64 - 1), np.int8(-5), np.False_)
COMPLEX = (1j, -1.5 + 0j, complex(-0.0, math.nan), np.complex64(0.1 - 2e7j))
SINGLES = (np.float32(0.1), np.float32(1e-4), np.float32(3), np.float64(2))


@prints_alike(*FLOATS, *INTS, *COMPLEX, *SINGLES)
def test_numbers(x):
    print(x, str(x), repr(x), (x,), [x, None], f"{x} {x!r:>30} {x!s:.2}", {"k": x})


@prints_alike(*FLOATS, *INTS[:5], *SINGLES)
def test_float_specifications(x):
    print(f"{x:f} {x:.0f} {x:+10.3e} {x:<12g}| {x:#.3g} {x:G} {x:.0g} {x:08.2%} {x: ,.2f}")
    print(f"{x:*^15.1E} {x:=+12.1f} {x:015,.1f} {x:z.1f} {x:#.0e} {x:é>9} {x:_} {x:<09}")
    print(f"{x:.3} {x:.1} {x:12.8}")


@prints_alike(*INTS, 1.5)
def test_integer_specifications(n):
    print(f"{n:d} {n:+05d} {n:,} {n:#x} {n:#012_b} {n:o} {n:#X} {n:^7} {n:010,d}")


@prints_alike(*COMPLEX)
def test_complex_specifications(z):
    print(f"{z:.2f} {z:>24.3e} {z:+g} {z:.3} {z:12}")


@prints_alike((2.75, 3), (-1e10, -40), (np.float32(0.5), np.int16(7)))
def test_percent_and_format(x, n):
    print("%d%% %5.1f|%-8d|%+.3e %05d %s %8s|%r %x %g" % (x, x, n, x, n, x, "ab", "c", n, n))
    print("%(a)s %(b).2f" % {"a": n, "b": x}, "%.*f" % (2, x), "%s" % [n])
    print("{} {:>{}.{}f} {{}} {p.x} {q[1]!r}".format(n, x, 9, 2, p=Point(x, n), q=(0, "s")))
    print("{1} {0:e}".format(x, n), format(x, ".1f"), f"{x=}, {n = :>4}", f"{f'{x:.1f}':-^12}")


@prints_alike((2.75, 3))
def test_strings_and_records(x, n):
    line = "=" * 4 + f" {n} " + ", ".join([str(x), "b".upper()]) + "x".rjust(3)
    print(line, Point(n, (x, "a\n")), Box(x), np.dtype("f4"), sep=" | ", end="!\n", flush=True)
    print()
    print(round(x, 1), '{\0}\\ "); abort(); //??/ %s é', end="")


@prints_alike(np.array([0.5, -1.0, 3.0]), np.array([0.5, 0.25]), cpu=True)
def test_order_of_effects(a):
    first, seen = None, []
    before = f"{a}"
    for i in range(len(a)):
        if a[i] > 1:
            first = i
        seen.append(a[i])
        print(i, "up" if a[i] > 0 else "down", f"{first}", first, a[: i + 1], (a.sum(), a[:1]))
    print(before, seen, '"); abort(); //??/\n{}')
    if a[0] > 0:
        raise ValueError("after the output")


def test_text_is_taken_when_it_is_made(capsys):
    def show(a):
        text = f"{a}"
        a += 1
        print(text, a)
        raise ValueError(f"at {a[0]:.1f}")

    with np.printoptions(precision=2), pytest.raises(ValueError, match=r"at 1\.3"):
        triode.jit(show, backend="shuffled")(np.array([1 / 3]))
    assert capsys.readouterr().out == "[0.33] [1.33]\n"


@pytest.mark.parametrize("backend", ["interpreter", "cpu"])
def test_a_failed_write_is_raised(backend):
    class Closed:
        def write(self, text):
            raise BrokenPipeError(text)

    def forever(n):
        while n > 0:
            print(n)

    with contextlib.redirect_stdout(Closed()), pytest.raises(BrokenPipeError, match="3"):
        triode.jit(forever, backend=backend)(3)


@refused("cannot be turned into text", 1)
def test_function(x):
    print(math.sin, x)


@refused("with a file", 1)
def test_file(x):
    print(x, file=x)


SCRIPT = """
import numpy as np

def kernel():
    r = np.sin(np.arange(1, 2401) ** 2)
    odd = np.array([np.nan, -np.inf, 0.0, -0.0, 1.5])
    for a in (
        r[:3], r[:40], r[:24].reshape(2, 3, 4), r, r.reshape(40, 60).T, r.reshape(8, 10, 30),
        r[:6] * 1e9, r[:6] * 1e-120, np.exp(9 * r[:9]), np.array([1e5, 1e-5]), np.ones((2, 2)),
        odd, odd[:2], odd * 1e20, r[:9].astype(np.float32), np.float32(1e7) * np.ones(2, "f4"),
        np.array([0.1, 1e-4, 0.099999999999]), np.array([0.1, 0.25], np.float32),
        np.arange(-3, 40), np.arange(2000, dtype=np.int32), np.arange(17, dtype=np.uint8) * 9,
        r[:20] > 0, np.ones(2, bool), r[:5] + 1j * r[5:10].round(2), odd.astype(np.complex64),
        np.zeros(0), np.zeros((0, 2), int), np.array(2.0), np.array(True), np.array(1e-7, "f4"),
    ):
        print(a, (a,))
    print(f"{r[0]:.3f}", 7, flush=True)
"""


def test_the_driver_prints_arrays_as_numpy_does(triode_cli, tmp_path):
    path = tmp_path / "show.py"
    path.write_text(SCRIPT)
    result = triode_cli("run", path, "--backend", "interpreter", "-O0")
    assert result.returncode == 0, result.stderr
    assert result.stdout == printed(runpy.run_path(str(path))["kernel"])
