"""Compares structured arrays, datetime64 and timedelta64 with NumPy, byte for byte."""

import functools
from pathlib import Path

import numpy as np
import oracle
import pytest
from lines import Library, batches, check_refusal, each, run, run_together

import triode

PARTICLE = np.dtype([("m", "f8"), ("at", "f8", 3), ("id", "i4"), ("live", "?")], align=True)
PACKED = np.dtype([("id", "i4"), ("x", "f8"), ("flag", "u1"), ("when", "M8[D]")])
NESTED = np.dtype([("name", "U2"), ("p", [("x", "f4"), ("y", "f4")]), ("when", "M8[s]")])


@functools.cache
def originals():
    rng = np.random.default_rng(0)
    p, packed, nested = np.zeros(5, PARTICLE), np.zeros(5, PACKED), np.zeros((2, 3), NESTED)
    p["m"], p["at"] = rng.random(5), rng.random((5, 3))
    p["id"], p["live"] = [3, 1, 4, 1, 5], [1, 0, 1, 1, 0]
    packed["id"], packed["x"], packed["when"] = [2, 7, 1, 8, 2], rng.random(5), np.arange(5) * 40
    nested["name"], nested["p"]["x"], nested["when"] = "ab", rng.random((2, 3)), 86400
    return {
        "p": p,
        "one": p[2].copy(),
        "packed": packed,
        "nested": nested,
        "days": np.array(["2020-02-29", "1969-12-31", "NaT", "1600-03-01", "2027-01-02"], "M8[D]"),
        "times": np.array([0, -1, 86399, 1_700_000_000, 951_782_400], "M8[s]"),
        "months": np.array(["1999-12", "2000-02", "1900-03", "NaT", "1970-01"], "M8[M]"),
        "spans": np.array([90, -7, "NaT", 0, 3601], "m8[s]"),
        "hours": np.array([1, -2, 30, 4, 5], "m8[h]"),
        "vast": np.array([2**62, 1], "m8[s]"),
        "today": np.datetime64("2027-01-02"),
        "hour": np.timedelta64(1, "h"),
        "i": np.array([2, 0, -3, 1, 4]),
        "v": np.array([0.5, -1.25, 3.0, np.nan, 1e30]),
    }


def assert_same(actual, expected, what, *, exact):
    assert type(actual) is type(expected), what
    if isinstance(expected, tuple | list):
        for a, e in zip(actual, expected, strict=True):
            assert_same(a, e, what, exact=exact)
    elif isinstance(expected, np.ndarray | np.generic) and expected.dtype.kind in "VMmU":
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), what
        for name in expected.dtype.names or ():
            assert_same(actual[name], expected[name], what, exact=exact)
        assert expected.dtype.names or actual.tobytes() == expected.tobytes(), (actual, expected)
    else:
        oracle.assert_same(actual, expected, what, exact=exact)


LIBRARY = Library({"np": np, "PARTICLE": PARTICLE}, originals, assert_same)
LINES = LIBRARY.lines(Path(__file__).parent / "cases")


@each([line for line in LINES if line.mark != "refuse"])
@pytest.mark.parametrize("mode", ["interpreter", "shuffled"])
def test_interpreted(line, mode):
    run(line, mode, line.inputs)


@pytest.mark.parametrize("lines", list(batches([line for line in LINES if not line.mark])))
def test_generated_code(lines):
    run_together(lines)


@each([line for line in LINES if line.mark == "refuse"])
def test_refused(line):
    check_refusal(line)


def drift(particles, steps):
    for _ in range(steps):
        for particle in particles:
            if particle["live"]:
                particle["at"][0] += particle["m"]
        for k in range(1, len(particles)):
            particles["m"][k] += particles[k - 1]["at"][0]


def rebalance(rows):
    total = 0.0
    for k in range(len(rows)):
        total += rows[k]["x"] * rows["id"][k]
        rows["x"][k] = total
    return total


def longest_gap(times):
    longest, previous = np.timedelta64(0, "s"), times[0]
    for now in times[1:]:
        if now - previous > longest:
            longest = now - previous
        previous = now
    return longest


@pytest.mark.parametrize(
    ("function", "name", "rest"),
    [(drift, "p", (3,)), (rebalance, "packed", ()), (longest_gap, "times", ())],
)
@pytest.mark.parametrize("mode", ["shuffled", "cpu"])
def test_loops(function, name, rest, mode):
    ours, theirs = (np.tile(originals()[name], 30)[::-2] for _ in range(2))
    results = triode.jit(function, **oracle.MODES[mode])(ours, *rest), function(theirs, *rest)
    assert_same((results[0], ours), (results[1], theirs), name, exact=True)


def test_a_field_is_returned_as_a_view():
    particles = originals()["p"].copy()
    triode.jit(lambda p: p["at"][:, 1], backend="interpreter")(particles)[:] = 7
    assert (particles["at"][:, 1] == 7).all()


def test_every_day_of_eight_centuries_finds_its_month():
    def round_trip(days):
        return days.astype("M8[M]"), days.astype("M8[M]").astype("M8[D]"), days.astype("M8[Y]")

    days = np.arange("1590-01-01", "2410-01-01", dtype="M8[D]")
    assert_same(triode.jit(round_trip)(days), round_trip(days), "months", exact=True)


def test_records_at_an_odd_address_are_refused():
    records = np.zeros(33, np.uint8)[1:].view("f8,f8")
    with pytest.raises(triode.CompileError):
        triode.jit(lambda p: p["f0"] * 2)(records)


@pytest.mark.parametrize(
    "statement",
    ["v[0] = (5.0, 6)", "v[0] = v[1]", "v[1:] = v[:-1]", "v[v['b'] > 1] = (0.5, 0)"],
)
@pytest.mark.parametrize("hidden", ["i4", "3f8"])
@pytest.mark.parametrize("mode", ["shuffled", "cpu"])
def test_assigning_to_a_view_of_some_fields_keeps_the_others(statement, hidden, mode):
    function = oracle.define("v", [statement], {})
    ours = np.zeros(3, [("a", "f8"), ("hidden", hidden), ("b", "i4")])
    ours["a"], ours["b"], ours["hidden"].T[...] = [1, 2, 3], [1, 2, 3], [7, 8, 9]
    theirs = ours.copy()
    triode.jit(function, **oracle.MODES[mode])(ours[["a", "b"]])
    function(theirs[["a", "b"]])
    assert ours.tobytes() == theirs.tobytes()
