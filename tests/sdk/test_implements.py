"""The user's own implementations of functions that Triode cannot compile."""

import statistics
import zlib

import numpy as np
import pytest

import triode


@pytest.fixture(autouse=True)
def forget_registrations(monkeypatch):
    monkeypatch.setattr("triode._implements.registry", {"": ""})
    monkeypatch.setattr("triode._classify._implemented", {})


def test_by_name_and_replaced_later():
    @triode.jit
    def spread(a):
        return np.polynomial.polynomial.polyval(a, (1.0, 2.0))

    a = np.arange(3.0)
    with pytest.raises(triode.CompileError, match=r"triode\.implements"):
        spread(a)
    triode.implements("numpy.polynomial.polynomial.polyval")(lambda x, c: c[0] + c[1] * x)
    np.testing.assert_array_equal(spread(a), [1, 3, 5])
    triode.implements("numpy.polynomial.polynomial.polyval")(lambda x, c: c[0] - x)
    np.testing.assert_array_equal(spread(a), [1, 0, -1])


def test_by_object_whether_python_or_compiled():
    @triode.implements(statistics.fmean)
    def fmean(data):
        return float(np.mean(data))

    @triode.implements(zlib.adler32)
    def adler32(data):
        sums = 1 + np.cumsum(data, dtype=np.int64)
        return int(sums.sum() % 65521 << 16 | sums[-1] % 65521)

    def summary(a):
        return statistics.fmean(a), list(map(zlib.adler32, (a, a[:2])))

    a = np.arange(5, dtype=np.uint8)
    assert triode.jit(summary, backend="interpreter")(a) == summary(a)


def test_it_overrides_and_may_call_the_original():
    @triode.jit(backend="interpreter")
    def smooth(a):
        return np.flip(a), np.fliplr(a)

    a = np.eye(2)
    np.testing.assert_array_equal(smooth(a)[0], a)

    @triode.implements(np.flip)
    def flip(m):
        return np.flip(m) + 1

    np.testing.assert_array_equal(smooth(a), (a + 1, a[::-1]))


def test_bad_targets():
    with pytest.raises(AttributeError, match="no_such"):
        triode.implements("numpy.no_such")
    with pytest.raises(TypeError, match="only a function"):
        triode.implements("math.pi")


def test_in_a_file(triode_cli, tmp_path):
    path = tmp_path / "logistic.py"
    path.write_text(
        "import numpy as np, triode\n"
        "from scipy.special import expit\n"
        "@triode.implements('scipy.special.expit')\n"
        "def logistic(x): return 1 / (1 + np.exp(-x))\n"
        "def kernel(): print(expit(0.0))\n"
    )
    result = triode_cli("run", path, "--backend", "interpreter")
    assert result.stdout == "0.5\n", result.stderr
