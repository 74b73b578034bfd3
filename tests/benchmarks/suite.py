"""The benchmark programs with their sizes, and how a call is timed."""

import copy
import importlib.util
import sys
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
import ranks  # noqa: E402, F401
from built import DRIVER  # noqa: E402, F401
from oracle import FDTD, PROGRAMS, assert_same, define, load, programs  # noqa: E402, F401

KERNELS = PROGRAMS / "kernels"
BLAS = "kernels bound by BLAS"
ROUNDS = 3
CALLS = 3
# Long enough for the other side's idle threads to stop spinning.
PAUSE = 0.15


@dataclass(frozen=True)
class Benchmark:
    path: Path
    sizes: tuple
    group: str = "kernels"

    @property
    def name(self):
        return self.path.stem

    @property
    def program(self):
        return load(self.path)

    def inputs(self):
        return self.program.inputs(*self.sizes)

    def check(self, outcome):
        """Raises unless the outcome of a call() is NumPy's."""
        assert_same(outcome, call(self.program.kernel, self.inputs())[1], self.name)


def with_libraries():
    """A machine that a bundle is taken to may lack SciPy."""
    has_scipy = importlib.util.find_spec("scipy") is not None
    return [p for p in programs("with_libraries") if has_scipy or "scipy" not in p.read_text()]


BENCHMARKS = [
    Benchmark(FDTD, (96, 20)),
    Benchmark(KERNELS / "heat_2d.py", (800, 40)),
    Benchmark(KERNELS / "heat_3d.py", (160, 8)),
    Benchmark(KERNELS / "shallow_water.py", (800, 20)),
    Benchmark(KERNELS / "black_scholes.py", (1400,)),
    Benchmark(KERNELS / "softmax.py", (2048,)),
    Benchmark(KERNELS / "standardise.py", (2000,)),
    Benchmark(KERNELS / "gravity.py", (2500,)),
    Benchmark(KERNELS / "cholesky.py", (500,)),
    Benchmark(KERNELS / "sparse_product.py", (2000,)),
    Benchmark(KERNELS / "matrix_chain.py", (1200,), BLAS),
    Benchmark(KERNELS / "perceptron.py", (1400,), BLAS),
    Benchmark(KERNELS / "power_iteration.py", (3000, 5), BLAS),
    *(Benchmark(path, (True,), "applications") for path in programs("applications")),
    *(Benchmark(path, (True,), "with libraries") for path in with_libraries()),
]
BY_NAME = {benchmark.name: benchmark for benchmark in BENCHMARKS}


def call(function, inputs):
    """The seconds that one call on a fresh copy takes, and all that can be observed of it."""
    arguments = copy.deepcopy(inputs)
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, (result, arguments)


def race(functions, inputs):
    """The best seconds of each. They take turns, so that a slow spell falls on all of them."""
    best = [float("inf")] * len(functions)
    for _ in range(ROUNDS):
        for k, function in enumerate(functions):
            time.sleep(PAUSE)
            best[k] = min(best[k], *(call(function, inputs)[0] for _ in range(CALLS)))
    return best
