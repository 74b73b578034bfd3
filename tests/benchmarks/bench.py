"""Times Triode beside NumPy in one run, checking every result. docs/performance.md has the method.

Usage: ./run bench [NAME...]
"""

import collections
import copy
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import triode

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from oracle import PROGRAMS, assert_same, load, programs  # noqa: E402

KERNELS = PROGRAMS / "kernels"
DRIVER = Path(triode.__file__).parents[2] / "bin" / "triode"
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


BENCHMARKS = [
    Benchmark(PROGRAMS.parents[1] / "sdk/examples/fdtd/fdtd.py", (96, 20)),
    Benchmark(KERNELS / "heat_2d.py", (800, 40)),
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
]


def call(function, inputs):
    """The seconds that one call on a fresh copy takes, and all that can be observed of it."""
    arguments = copy.deepcopy(inputs)
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, (result, arguments)


def measure(benchmark):
    """Seconds for NumPy, for Triode, and for the cold compile."""
    program = load(benchmark.path)
    inputs = program.inputs(*benchmark.sizes)
    compiled = triode.jit(program.kernel)
    first, outcome = call(compiled, inputs)
    assert_same(outcome, call(program.kernel, inputs)[1], benchmark.path.stem)
    del outcome

    best = {program.kernel: np.inf, compiled: np.inf}
    for _ in range(ROUNDS):
        for function in best:
            time.sleep(PAUSE)
            best[function] = min(best[function], *(call(function, inputs)[0] for _ in range(CALLS)))
    return best[program.kernel], best[compiled], first - best[compiled]


def cached_start(folder):
    """The whole process, for a small run of the demo's program that is already in the cache."""
    path = BENCHMARKS[0].path
    program = load(path)
    names = program.kernel.__code__.co_varnames
    np.savez(folder / "in.npz", **dict(zip(names, program.inputs(8, 2), strict=False)))
    command = [DRIVER, "run", path, "--input", folder / "in.npz", "--output", folder / "out.npz"]
    times = timeit.repeat(lambda: subprocess.run(command, check=True), repeat=12, number=1)
    return statistics.median(times[1:])


def axpy(a, x, y):
    return a * x + y


def call_overhead():
    """A call with two short arrays and a float, which returns a new array."""
    compiled, x = triode.jit(axpy), np.ones(4)
    compiled(2.0, x, y := x.copy())
    return min(timeit.repeat(lambda: compiled(2.0, x, y), repeat=7, number=20000)) / 20000


def report(chosen, folder):
    print(f"NumPy {np.__version__}, {len(os.sched_getaffinity(0))} cores\n")
    print(f"{'program':<22}{'NumPy ms':>10}{'Triode ms':>11}{'speed-up':>10}{'compile s':>11}")
    ratios, compiles = collections.defaultdict(list), []
    for benchmark in chosen:
        theirs, ours, compiling = measure(benchmark)
        ratios[benchmark.group].append(theirs / ours)
        compiles.append(compiling)
        figures = (
            f"{theirs * 1e3:>10.1f}{ours * 1e3:>11.1f}{theirs / ours:>9.2f}x{compiling:>11.2f}"
        )
        print(f"{benchmark.path.stem:<22}{figures}", flush=True)
    print()
    for group, values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"{group:<35}{mean:.2f}x in geometric mean, {min(values):.2f}x at worst")
    print(f"median cold compile                {statistics.median(compiles):.2f} s")
    print(f"a cached program, start to exit    {cached_start(folder) * 1e3:.1f} ms")
    print(f"a call from Python                 {call_overhead() * 1e6:.2f} us")


def main(names):
    known = [benchmark.path.stem for benchmark in BENCHMARKS]
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark is called {', '.join(unknown)}; there are {', '.join(known)}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRIODE_CACHE_DIR"] = f"{folder}/cache"
        report([b for b in BENCHMARKS if not names or b.path.stem in names], Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
