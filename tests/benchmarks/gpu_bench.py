"""Times the CUDA backend beside CuPy and JAX where installed, checking every result.

Arguments are on the device before the clock starts. docs/cuda.md has the method.
"""

import argparse
import concurrent.futures
import contextlib
import importlib.util
import statistics
import time
from dataclasses import dataclass

import numpy as np
from suite import BY_NAME, assert_same

import triode
from triode import cuda

CALLS = 7


def total(a):
    return np.sum(a)


def inner_product(a, b):
    return np.sum(a * b)


def row_maxima(a):
    return np.max(a, axis=1)


def column_sums(a):
    return np.sum(a, axis=0)


def matrices(count):
    return lambda n: tuple(np.random.default_rng(k).random((n, n)) for k in range(count))


@dataclass
class Case:
    kernel: object
    inputs: object
    sizes: tuple
    # How often the first argument's size must cross the memory bus, for those bound by it.
    passes: int = 0
    # What rounding errors are relative to, if an array may be far smaller than its neighbours.
    scale: float = 0


def from_suite(name, sizes, **rest):
    program = BY_NAME[name].program
    return name, Case(program.kernel, program.inputs, sizes, **rest)


CASES = dict(
    [
        # A step reads 6 arrays and writes 3 for H, and reads 8 and writes 3 for E.
        # One field is nearly zero by symmetry, and the pulse's last bit is the device's own.
        from_suite("fdtd", (320, 40), passes=20 * 40 + 3 + 7, scale=0.1),
        from_suite("heat_2d", (8000, 40), passes=2 * 40),
        from_suite("heat_3d", (400, 20), passes=4 * 20),
        from_suite("shallow_water", (4000, 20)),
        from_suite("black_scholes", (6000,)),
        from_suite("softmax", (8192,), passes=2),
        from_suite("standardise", (6000,)),
        from_suite("gravity", (16000,)),
        from_suite("matrix_chain", (4000,)),
        from_suite("perceptron", (4000,)),
        from_suite("power_iteration", (8000, 10)),
        ("total", Case(total, matrices(1), (12000,), passes=1)),
        ("inner_product", Case(inner_product, matrices(2), (12000,), passes=2)),
        ("row_maxima", Case(row_maxima, matrices(1), (12000,), passes=1)),
        ("column_sums", Case(column_sums, matrices(1), (12000,), passes=1)),
    ]
)


@contextlib.contextmanager
def numpy_as(module, kernel):
    """The program's own text then runs on another library."""
    scope = kernel.__globals__
    scope["np"] = module
    try:
        yield
    finally:
        scope["np"] = np


def each_array(change, values):
    if isinstance(values, tuple):
        return tuple(each_array(change, value) for value in values)
    return change(values) if np.shape(values) else values


def by_triode(kernel, inputs):
    return triode.jit(kernel, backend="cuda"), each_array(cuda.Array.copy, inputs)


def by_cupy(kernel, inputs):
    import cupy

    def run(*arguments):
        with numpy_as(cupy, kernel):
            return kernel(*arguments)

    return run, each_array(cupy.array, inputs)


def by_jax(kernel, inputs):
    import jax

    jax.config.update("jax_enable_x64", True)
    fixed = [k for k, value in enumerate(inputs) if isinstance(value, int)]
    compiled = jax.jit(kernel, static_argnums=fixed)

    def run(*arguments):
        with numpy_as(jax.numpy, kernel):
            return jax.block_until_ready(compiled(*arguments))

    return run, each_array(lambda x: jax.numpy.from_dlpack(x.copy()), inputs)


PEERS = {"CuPy": by_cupy, "JAX": by_jax}


def assert_close(actual, expected, scale):
    """As `assert_same` does, but on the device, since fetching gigabytes would take minutes."""
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, scale)
    elif expected is None:
        assert actual is None
    elif not np.shape(expected):
        assert_same(float(actual), float(expected), scale=scale)
    else:
        actual = cuda.asarray(actual)
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        tolerance = 1e-5 if expected.dtype == np.float32 else 1e-10
        error, largest = float(abs(actual - expected).max()), float(abs(expected).max())
        assert error <= tolerance * max(largest, scale), f"an error of {error} in {largest}"


def best_seconds(work):
    times = []
    for _ in range(CALLS):
        cuda.synchronize()
        start = time.perf_counter()
        work()
        cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)


def measure(prepare, case, inputs, expected):
    run, arguments = prepare(case.kernel, inputs)
    assert_close((run(*arguments), arguments), expected, case.scale)
    return best_seconds(lambda: run(*arguments))


def reference(name, small):
    """The inputs, and the results and arguments after a call, all on the device."""
    case = CASES[name]
    arguments = case.inputs(*((14, *(2 for _ in case.sizes[1:])) if small else case.sizes))
    inputs = each_array(cuda.to_device, arguments)
    # NumPy would take minutes at these sizes, and the tests hold the CPU backend to it.
    result = (case.kernel if small else triode.jit(case.kernel))(*arguments)
    return inputs, each_array(cuda.to_device, (result, arguments))


def copy_bandwidth(size):
    source, target = cuda.zeros(size, np.uint8), cuda.empty(size, np.uint8)
    return 2 * size / best_seconds(lambda: cuda.copy(target, source))


def compare(name, inputs, expected, peers, bandwidth):
    """Prints a row, and returns Triode's speed-up over each peer that runs the program."""
    case = CASES[name]
    ours = measure(by_triode, case, inputs, expected)
    ratios, notes = {}, ""
    for peer in peers:
        cuda.trim_pool()
        try:
            ratios[peer] = measure(PEERS[peer], case, inputs, expected) / ours
        except Exception as error:
            notes += f"  {peer}: {str(error)[:60]!r}"
        if peer == "CuPy":
            importlib.import_module("cupy").get_default_memory_pool().free_all_blocks()
    share = f"{case.passes * inputs[0].nbytes / ours / bandwidth:.0%}" if case.passes else "-"
    cells = [f"{ratios[peer]:.2f}x" if peer in ratios else "-" for peer in peers]
    show(name, f"{ours * 1e3:.3f}", share, *cells, end=notes)
    return ratios


def show(name, *cells, end=""):
    print(f"{name:<18}" + "".join(f"{cell:>12}" for cell in cells) + end, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, everything")
    parser.add_argument("--small", action="store_true", help="tiny sizes, to try the script")
    options = parser.parse_args()
    if unknown := set(options.names) - set(CASES):
        parser.error(f"no benchmark is called {', '.join(unknown)}; there are {', '.join(CASES)}")
    peers = [peer for peer in PEERS if importlib.util.find_spec(peer.lower())]
    bandwidth = copy_bandwidth(1 << (16 if options.small else 30))
    print(f"{cuda.device().name}: a copy reads and writes {bandwidth / 1e9:.0f} GB/s\n")
    show("program", "Triode ms", "of a copy", *(f"over {peer}" for peer in peers))
    names = options.names or list(CASES)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        references = list(pool.map(lambda name: reference(name, options.small), names))
    rows = [compare(name, *references.pop(0), peers, bandwidth) for name in names]
    for peer in peers:
        if ratios := [row[peer] for row in rows if peer in row]:
            mean = statistics.geometric_mean(ratios)
            print(f"\n{mean:.2f}x the speed of {peer}, in geometric mean over {len(ratios)}")


if __name__ == "__main__":
    main()
