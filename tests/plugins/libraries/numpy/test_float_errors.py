"""np.errstate and np.seterr: the errors that raise, and what has been written by then."""

import numpy as np
import oracle
import pytest

import triode

KINDS = ["divide", "over", "under", "invalid"]


def inputs():
    return {
        "v": np.array([1.5, 0.0, -2.0]),
        "big": np.array([1e308, 1e308, 3.0]),
        "small": np.array([1e-200, 3e-310, 1e-200]),
        "odd": np.array([np.inf, -np.inf, 1.0]),
        "gaps": np.array([np.nan, np.nan, np.nan]),
        "f32": np.ones(3, np.float32),
        "i8": np.array([100, -128, 0], np.int8),
        "u8": np.array([3, 200, 0], np.uint8),
    }


# The errors that NumPy finds in each line, and the line.
CASES = [
    ("divide", "1 / v"),
    ("invalid", "v / v"),
    ("divide invalid", "np.log(v)"),
    ("invalid", "np.sqrt(v[2])"),
    ("divide", "v**-1"),
    ("invalid", "v % 0"),
    ("divide invalid", "(v + 0j) / 0"),
    ("over", "big + big"),
    ("over", "np.exp(big)"),
    ("under", "np.exp(-big)"),
    ("under", "small * small"),
    ("under", "small / 1e5"),
    ("invalid", "odd - odd"),
    ("", "small * 2, small + small, odd * 2, gaps + 1, gaps < 1, 1 / odd, np.exp(odd), v * 0"),
    ("", "np.divide(1, v, out=big, where=v != 0)"),
    ("divide", "big /= v * 2; big"),
    ("divide", "np.divide.at(big, [0, 1, 2], v * 2)"),
    ("over", "big.sum()"),
    ("invalid", "odd.mean()"),
    ("invalid", "v[:0].mean()"),
    ("under", "small.prod()"),
    ("over", "np.cumsum(big, out=big)"),
    ("over", "big @ big"),
    ("invalid", "np.stack([odd, odd]) @ np.ones((3, 2))"),
    ("under", "np.dot(small, small)"),
    ("", "gaps.sum(), odd[0:1].sum(), big.sum(where=v > 0), gaps @ v, v.prod()"),
    ("over", "big.astype(np.float32)"),
    ("under", "np.float32(small[0])"),
    ("over", "f32 * 1e300"),
    ("over", "f32[:] = big; f32"),
    ("over", "f32[[0, 1, 2]] = big; f32"),
    ("invalid", "odd.astype(int)"),
    ("divide", "i8 // i8"),
    ("over", "i8 // -1"),
    ("over", "i8[0] + i8[0]"),
    ("over", "i8[1] - i8[0]"),
    ("over", "u8[1] * 2"),
    ("over", "-u8[0]"),
    ("", "i8 + i8, i8[0] - i8[0], u8[0] * 85, i8.cumsum(dtype='i1'), np.subtract.reduce(i8)"),
    ("invalid", "np.logaddexp(gaps, v)"),
    ("invalid", "np.median(v[:0])"),
    ("under", "np.nextafter(v, 1)"),
    ("", "np.ptp(i8), np.logaddexp(v, 1), np.nextafter(big, 0)"),
    ("over", "np.ldexp(v, 2000)"),
    ("over", "np.linalg.det(np.diag(big / 1e100))"),
    # The library's own intermediate values must not raise.
    ("", "np.nanmean(gaps), np.nanvar(gaps), np.isclose(odd, odd), np.modf(odd), np.frexp(big)"),
    ("", "np.interp(v, v[:1], v[:1]), np.histogram(odd, 2, (0, 1)), np.spacing(v), np.sinc(v)"),
    ("", "np.einsum('i,i', big, big), np.convolve(big, big), np.vdot(big, big), np.i0(v)"),
    ("", "np.linalg.slogdet(np.diag(v)), np.linalg.pinv(np.diag(v)), np.linalg.cond(np.diag(v))"),
    ("", "np.bitwise_count(i8[0]), np.nan_to_num(odd), np.linspace(1, 1, 3), np.gradient(v)"),
]


def compare(line, mode, kinds, **modes):
    *statements, result = line.split("; ")
    function = oracle.define(", ".join(inputs()), [*statements, f"return {result}"], {"np": np})
    with np.errstate(all="ignore", **modes):
        raises = FloatingPointError if kinds else None
        oracle.agree(function, lambda: tuple(inputs().values()), mode, raises=raises)


@pytest.mark.parametrize(("kinds", "line"), CASES)
def test_each_error_raises_where_numpy_finds_it(kinds, line):
    for kind in kinds.split():
        compare(line, "shuffled", kind, **{kind: "raise"})
    compare(line, "interpreter", "", **{kind: "raise" for kind in KINDS if kind not in kinds})


def test_generated_code_writes_the_whole_output_and_then_raises():
    def update(a, b, c):
        with np.errstate(all="raise"):
            a /= b
        c[:] = 1

    def arguments(divisor):
        return np.ones(100_000), np.where(np.arange(100_000) == 7, divisor, 3.0), np.zeros(3)

    oracle.agree(update, lambda: arguments(2.0), exact=True)
    oracle.agree(update, lambda: arguments(0.0), raises=FloatingPointError, exact=True)


def agree(function, **options):
    oracle.agree(function, lambda: (inputs()["v"],), "interpreter", **options)


def test_the_state_is_restored_on_the_way_out():
    def quietly(v):
        with np.errstate(divide="ignore"):
            return 1 / v

    def nested(v):
        with np.errstate(divide="raise"):
            first = quietly(v)
        return first, 2 / v

    def after_a_return(v):
        with np.errstate(divide="raise"):
            return quietly(v), 2 / v

    agree(nested)
    agree(after_a_return, raises=FloatingPointError)


def test_the_callers_state_selects_a_variant():
    invert = triode.jit(lambda v: 1 / v, backend="interpreter")
    v = inputs()["v"]
    for _ in range(2):
        assert invert(v)[1] == np.inf
        with np.errstate(divide="raise"), pytest.raises(FloatingPointError, match="divide by zero"):
            invert(v)
    assert invert._variant_count == 2
    assert "check" not in str(invert.program(v))


def test_seterr_that_is_undone():
    def kernel(v):
        old = np.seterr(invalid="raise")
        roots = np.sqrt(abs(v))
        np.seterr(**old)
        return roots, np.sqrt(v)

    def failing(v):
        old = np.seterr(invalid="raise")
        roots = np.sqrt(v)
        np.seterr(**old)
        return roots

    agree(kernel)
    with (
        np.errstate(),
        pytest.raises(FloatingPointError, match="invalid value encountered in sqrt"),
    ):
        triode.jit(failing, backend="interpreter")(inputs()["v"])


def test_a_handler_is_an_error_only_when_it_would_run():
    invert = triode.jit(lambda v: 1 / v, backend="interpreter")
    with np.errstate(divide="call", call=print):
        assert invert(np.ones(2)).tolist() == [1, 1]
        with pytest.raises(FloatingPointError, match="would run a handler"):
            invert(np.zeros(2))


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("np.seterr(all='raise')", triode.CompileError, "beyond this call"),
        ("if v[0] > 0: np.seterr(all='raise')", triode.CompileError, "under a condition on data"),
        ("np.errstate(all='raise')", triode.CompileError, "'with' statement"),
        ("with np.errstate(over='loudly'): pass", ValueError, "invalid error mode 'loudly'"),
    ],
)
def test_what_cannot_be_honoured(statement, error, message):
    function = oracle.define("v", [statement], {"np": np})
    with pytest.raises(error, match=message):
        triode.jit(function, backend="interpreter")(inputs()["v"])
