"""A script's top level is evaluated or refused. It never gives another answer than CPython's."""

import importlib
import sys
import textwrap
from unittest import mock

import numpy as np
import pytest
from oracle import PROGRAMS, assert_same, outcome

import triode

X = np.array([3.0, -1.0, 4.0])

NEIGHBOURS = {
    "params": """
        DT = 0.1
        TABLE = np.zeros(3)
        _hidden = 7.0
        def configure(dt):
            global DT
            print("the step is now", dt)
            DT = dt
            return dt
        def step(x):
            return x * DT
        def fill(a):
            a[:] = 2
            return len(a)
        """,
    "overrides": "import params\nparams.DT = 0.25\nparams.TABLE[1] = 9",
    "derived": "import params\nHALF = params.DT / 2",
    "listed": "__all__ = ['A', '_B']\nA, _B, C = 1.0, 2.0, 3.0",
    "plots": "import matplotlib.pyplot as plt\ndef show(a):\n    plt.plot(a)\n    plt.show()",
    "model/__init__": "from . import constants\nconstants.G = 1.62",
    "model/constants": "G = 9.81",
}

# `KERNEL e` stands for a function of x that returns e.
EVALUATED = {
    "a call rebinds a global": """
        N = 1
        def setup(n):
            global N, M
            N, M = n, n + 1
        setup(4)
        KERNEL x * N + M
        """,
    "the entry goes on from what the top level has drawn": """
        import random
        np.random.seed(3)
        random.seed(3)
        for _ in range(3):
            np.random.randn()
        OFFSETS = np.random.rand(3)
        random.random()
        KERNEL x + OFFSETS + np.random.randn() + random.random()
        """,
    "the entry starts the stream afresh": """
        np.random.seed(1)
        token = np.random.bytes(4)
        def kernel(x):
            np.random.seed(5)
            return x + np.random.rand(len(x))
        """,
    "the top level has made and used a generator": """
        rng = np.random.default_rng(8)
        unused = rng.normal(size=5)
        rng.integers(3)
        KERNEL x + rng.integers(100, size=len(x))
        """,
    "SciPy is used without being there": """
        from scipy import constants, ndimage
        from scipy.special import gammaln
        KERNEL ndimage.correlate1d(x, [1.0, 2.0], mode="wrap") * constants.g + gammaln(x * 0 + 2)
        """,
    "a helper's helper rebinds it, and the result is kept": """
        N = 1
        def grow():
            global N
            N *= 3
            return N
        def twice():
            return grow() + grow()
        unused = twice()
        KERNEL x * N
        """,
    "calls in a loop": """
        COUNT = 0
        def bump(k):
            global COUNT
            COUNT += k
        for k in range(5):
            bump(k)
        KERNEL x * COUNT
        """,
    "a copy is taken before the module is configured": """
        import params
        from params import DT as BEFORE
        params.configure(0.5)
        from params import DT, step
        params.configure(2.0)
        KERNEL np.stack((x * BEFORE, x * DT, step(x)))
        """,
    "an attribute of a module is updated through another name": """
        import params
        settings = params
        settings.DT *= 4
        KERNEL params.step(x)
        """,
    "a module is passed to a helper": """
        import params
        def apply(module, **values):
            for name, value in values.items():
                setattr(module, name, value)
        apply(params, DT=0.75)
        KERNEL params.step(x)
        """,
    "an import changes another module": """
        import params
        import overrides
        KERNEL params.step(x) + params.TABLE
        """,
    "a module is imported once": """
        import derived, params
        params.DT = 8.0
        import derived as again
        KERNEL x * again.HALF + params.DT
        """,
    "a function imports a configured module": """
        from params import configure
        configure(3.0)
        def kernel(x):
            import params
            return x * params.DT
        """,
    "a package changes its submodule": "from model.constants import G\nKERNEL x * G",
    "a dotted import": "import model.constants\nKERNEL x * model.constants.G",
    "a star import copies": """
        _hidden = 1.0
        from params import *
        configure(5.0)
        KERNEL x * DT + step(x) + _hidden
        """,
    "a star import follows __all__": """
        A = _B = C = 0.0
        from listed import *
        KERNEL x * A + _B + C
        """,
    "star imports of libraries override": """
        e = 2.0
        from math import *
        from numpy import *
        KERNEL sqrt(x * x) * e
        """,
    "optional settings that exist": """
        DT = 1.0
        try:
            from params import *
        except ImportError:
            pass
        KERNEL x * DT
        """,
    "a decorator with arguments fills a dict": """
        RULES = {}
        def rule(name):
            def add(function):
                RULES[name] = function
                return function
            return add
        @rule("double")
        def double(x):
            return 2 * x
        @rule("double")
        def better(x):
            return 2.5 * x
        KERNEL RULES["double"](x)
        """,
    "a neighbour's function fills an array": """
        from params import fill
        T = np.zeros(3)
        n = fill(T)
        KERNEL x * T
        """,
    "a method changes its object": """
        class Grid:
            def __init__(self):
                self.h = 1.0
            def refine(self):
                self.h /= 2
                return self
        GRID = Grid()
        same = GRID.refine().refine()
        KERNEL x * GRID.h
        """,
    "a constructor keeps an array, and a method writes to it": """
        T = np.ones(3)
        class Holder:
            def __init__(self, a):
                self.a = a
            def __call__(self, k):
                self.a[k] = 5
        done = Holder(T)(1)
        KERNEL x * T
        """,
    "an operator has an effect": """
        LOG = []
        class Sink:
            def __lshift__(self, value):
                LOG.append(value)
                return self
        sink = Sink() << 1.0 << 2.0
        KERNEL x * len(LOG)
        """,
    "class attributes": """
        class Config:
            scale = 1.0
            made = 0
            def __init__(self):
                Config.made += 1
        Config.scale = 3.0
        first, second = Config(), Config()
        KERNEL x * Config.scale + Config.made
        """,
    "a bound method under another name": """
        TERMS = [1.0]
        add = TERMS.append
        add(2.0)
        [add(float(k)) for k in range(2)]
        KERNEL x * len(TERMS)
        """,
    "an alias in a container": """
        T = np.zeros(3)
        fields = {"t": [T]}
        def part():
            return fields["t"][0][1:]
        part()[0] = 6
        KERNEL x + T
        """,
    "an output given by position": """
        T = np.ones(3)
        result = np.multiply(T, 3, T)
        result[0] = 1
        KERNEL x + T
        """,
    "a method whose name is computed": """
        TERMS = [1.0]
        for name in ("append", "append"):
            getattr(TERMS, name)(2.0)
        KERNEL x * len(TERMS)
        """,
    "a default argument is changed": """
        T = np.ones(3)
        def clear(a=T):
            a[0] = 0
        def kernel(x, weights=T):
            return x * weights
        nothing = clear()
        """,
    "a closure's variable": """
        def counter():
            n = 0
            def bump():
                nonlocal n
                n += 1
            return bump, lambda: n
        bump, read = counter()
        bump()
        bump()
        KERNEL x * read()
        """,
    "a map runs when it is consumed": """
        T = np.zeros(3)
        def mark(k):
            T[k] += 1
            return k
        never = map(mark, (0, 1))
        later = map(mark, (2, 2))
        total = sum(later)
        KERNEL x + T
        """,
    "a deleted name uncovers the built-in": "abs = np.sign\ndel abs\nKERNEL abs(x)",
    "the other arm of the main guard": """
        N = 1
        if __name__ == "__main__":
            N = int(input())
        else:
            N = 2
        if __name__ != "__main__":
            N += 10
        KERNEL x * N
        """,
    "rebinding after the definitions": """
        def helper(x):
            return x
        KERNEL helper(x) * N
        N = 2
        def helper(x):
            return x + 1
        while N < 20:
            N *= 2
        """,
    "a name that is computed": """
        import params
        params.configure(0.5)
        KERNEL x * getattr(params, "dt".upper())
        """,
    "the script's own run leaves state behind": """
        STATE = np.zeros(3)
        def kernel(x):
            STATE[:] = STATE + x
            return STATE * 2
        kernel(np.ones(3))
        """,
    "errors are made to raise": "np.seterr(invalid='raise')\nKERNEL np.sqrt(x)",
    "errors are made to raise for a while": """
        np.seterr(all="raise")
        np.seterr(invalid="ignore")
        KERNEL np.sqrt(x)
        """,
}

# None of what follows the definitions can be compiled, and none of it matters.
UNRELATED = {
    "plots": """
        import matplotlib.pyplot as plt
        import plots
        GRID = np.linspace(0, 1, 3)
        KERNEL x * GRID
        plt.rcParams["font.size"] = 8
        def main():
            figure, axes = plt.figure(), plt.gca()
            axes.plot(GRID, kernel(np.random.rand(3)), label="\\N{GREEK SMALL LETTER ALPHA}")
            plots.show(GRID)
            np.testing.assert_array_less(GRID, 2)
        main()
        """,
    "timing and logging": """
        import logging, time, timeit
        STEPS = 2 * 5
        W = np.ones(3)
        KERNEL x * W * STEPS
        def benchmark(function, *arguments):
            left, times = STEPS, []
            while left:
                start = time.perf_counter()
                function(*arguments)
                times.append(time.perf_counter() - start)
                left -= 1
            logging.getLogger("runs").debug("%s took %s", W, min(times))
        benchmark(kernel, W)
        print(timeit.timeit("kernel(W)", globals=globals(), number=1), f"{W!r}")
        """,
    "arguments": """
        import argparse
        N = 3
        parser = argparse.ArgumentParser()
        parser.add_argument("-n", type=int, default=N)
        options = parser.parse_args([])
        KERNEL x * N
        kernel.label = parser.prog
        print(kernel(np.ones(options.n)), eval("N + 1"))
        """,
    "a table of results": """
        import time
        GRID = np.ones(3)
        KERNEL x + GRID
        def main():
            rows = []
            for a in (GRID, 2 * GRID):
                rows.append((a, kernel(a), time.time()))
            for row in rows:
                row[1][0] = 0
        main()
        """,
    "one helper fills two arrays": """
        from params import fill
        T = np.zeros(3)
        noise = np.random.rand(3)
        fill(T)
        KERNEL x * T
        def scramble(a):
            a += np.random.rand(3)
        scramble(noise)
        scramble(T.copy())
        """,
    "the entry changes its own argument": """
        def setup():
            return np.arange(3.0), np.zeros(3)
        GRID, u = setup()
        def kernel(x):
            x += GRID
            return x
        for _ in range(3):
            kernel(u)
            print(np.random.rand(), u)
        """,
    "the entry has a work space": """
        WORK = np.empty(3)
        def kernel(x):
            WORK[:] = 2 * x
            return WORK.sum()
        print(kernel(np.random.rand(3)))
        """,
    "a function that is never called": """
        import atexit, functools
        T = np.ones(3)
        @functools.lru_cache
        def reset():
            T[:] = np.random.rand(3)
        later = functools.partial(reset)
        KERNEL x * T
        """,
    "optional settings that are absent": """
        DT = 1.0
        try:
            from local_settings import *
        except ImportError:
            pass
        np.seterr(all="ignore")
        KERNEL x * DT
        """,
    "a value that is replaced": """
        import os
        N = os.cpu_count()
        N = 2
        KERNEL x * N
        """,
}

# The line to blame is marked.
REFUSED = {
    "a configuring call that reads the environment": """
        import os, params
        params.configure(float(os.environ.get("DT", 0.5)))  # here
        KERNEL params.step(x)
        """,
    "the same, at one remove": """
        import os, params
        params.DT = os.cpu_count()  # here
        HALF = params.DT / 2
        KERNEL x * HALF
        """,
    "globals()": "N = 1\nglobals()['N'] = 2  # here\nKERNEL x * N",
    "globals() updated": "N = 1\nglobals().update(N=2)  # here\nKERNEL x * N",
    "a module's dict": "import params\nvars(params)['DT'] = 2  # here\nKERNEL params.step(x)",
    "sys.modules": "import sys\nN = 1\nsys.modules[__name__].N = 2  # here\nKERNEL x * N",
    "exec": "N = 1\nexec('N = 2')  # here\nKERNEL x * N",
    "exec of a file": "N = 1\nexec(open('settings').read())  # here\nKERNEL x * N",
    "reload": """
        import importlib, params
        params.DT = 2.0
        importlib.reload(params)  # here
        KERNEL params.step(x)
        """,
    "try": "N = 1\ntry:  # here\n    N = 2\nexcept ValueError:\n    pass\nKERNEL x * N",
    "with": """
        T = np.ones(3)
        class Doubling:
            def __enter__(self):
                T[:] *= 2
            def __exit__(self, *details):
                pass
        with Doubling():  # here
            pass
        KERNEL x * T
        """,
    "a class body": "T = np.ones(3)\nclass Setup:  # here\n    T[0] = 2\nKERNEL x * T",
    "subclasses that register": """
        KINDS = []
        class Base:
            def __init_subclass__(cls):
                KINDS.append(cls)
        class First(Base):  # here
            pass
        KERNEL x * len(KINDS)
        """,
    "a generator function": """
        T = np.ones(3)
        def steps():
            T[0] = 2
            yield
        list(steps())  # here
        KERNEL x * T
        """,
    "a callback": """
        import timeit
        T = np.ones(3)
        seconds = timeit.timeit(lambda: T.fill(2), number=1)  # here
        KERNEL x * T
        """,
    "a partial": """
        import functools
        T = np.ones(3)
        def scramble(a, k):
            a[k] = np.loadtxt("t")
        later = functools.partial(scramble, T)
        result = later(0)  # here
        KERNEL x * T
        """,
    "an item is deleted": "D = {'a': 1, 'b': 2}\ndel D['a']  # here\nKERNEL x * len(D)",
    "an unknown library": "import solver\nT = np.ones(3)\nsolver.run(T)  # here\nKERNEL x * T",
    "an unknown star import": "N = 1\nfrom site_settings import *  # here\nKERNEL x * N",
    "a library is patched": "np.pi = 3  # here\nKERNEL x * np.pi",
    "a global that depends on data": """
        N = 1
        def choose(a):
            global N
            if np.sort(a)[0] > 0:
                N = 2
        choose(np.ones(3))  # here
        KERNEL x * N
        """,
}


def write(folder, name, text):
    lines = ["import numpy as np", *textwrap.dedent(text).splitlines()]
    path = folder / f"{name}.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines).replace("KERNEL", "def kernel(x): return") + "\n")
    return path


@pytest.fixture
def folder(tmp_path):
    for name, text in NEIGHBOURS.items():
        write(tmp_path, name, text)
    return tmp_path


def in_cpython(path, x):
    """Imports the script afresh. Its plots go to a stand-in."""
    stand_ins = dict.fromkeys(["matplotlib", "matplotlib.pyplot"], mock.MagicMock())
    with (
        mock.patch.dict(sys.modules, stand_ins),
        mock.patch.object(sys, "path", [str(path.parent), *sys.path]),
        np.errstate(),
    ):
        importlib.invalidate_caches()
        return outcome(importlib.import_module(path.stem).kernel, [x.copy()])


@pytest.fixture
def run(triode_cli, tmp_path):
    def run_script(path, x):
        np.save(tmp_path / "x.npy", x)
        files = "-i", f"x={tmp_path / 'x.npy'}", "-o", tmp_path / "out.npz"
        return triode_cli("run", path, "--entry", "kernel", "--backend", "interpreter", *files)

    return run_script


@pytest.fixture
def check(run, tmp_path):
    def check_script(path, x=X):
        expected, done = in_cpython(path, x), run(path, x)
        if isinstance(expected, FloatingPointError):
            assert "FloatingPointError" in done.stderr
            return
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        with np.load(tmp_path / "out.npz") as results:
            assert_same(results["__return"], np.asarray(expected), exact=True)

    return check_script


@pytest.mark.parametrize("name", EVALUATED)
def test_statements_that_matter_are_evaluated(name, folder, check):
    check(write(folder, "script", EVALUATED[name]))


@pytest.mark.parametrize("name", UNRELATED)
def test_statements_that_do_not_matter_are_skipped(name, folder, check):
    check(write(folder, "script", UNRELATED[name]))


@pytest.mark.parametrize("name", REFUSED)
def test_the_rest_are_refused_with_their_line(name, folder):
    path = write(folder, "script", REFUSED[name])
    line = 1 + [text.endswith("# here") for text in path.read_text().splitlines()].index(True)
    with pytest.raises(triode.CompileError, match=rf"script.py:{line}:"):
        triode.load(path, entry="kernel", inputs={"x": X})


@pytest.mark.parametrize(
    "name",
    ["calls_configure", "decorator_registry", "sets_module_attribute", "star_import_overrides"],
)
def test_scripts_that_configure_themselves(name, check):
    check(PROGRAMS / "top_level" / f"{name}.py", np.ones(2))


def test_print_that_the_top_level_keeps_still_prints(folder, run):
    path = write(folder, "script", "say = print\nsay('loaded')\nKERNEL say(x[0])")
    assert run(path, X).stdout == "3.0\n"
