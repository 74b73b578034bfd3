"""Times Triode beside NumPy, and Numba and JAX where installed, checking every result.

docs/performance.md has the method.
"""

import argparse
import os
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import chart
import gradients_bench
import isolated
import limits
import numpy as np
import roofline
from suite import BY_NAME, Benchmark, call, race

import triode


@dataclass
class Row:
    benchmark: Benchmark
    seconds: dict  # For NumPy and for each compiler that gives its answer.
    fast: float  # Triode's seconds with fp="fast".
    plain: float  # Triode's seconds with -O0.
    compiling: float
    least_seconds: float | None
    memory: tuple = ()  # NumPy's and Triode's.

    def speed_ups(self):
        return {k: self.seconds["NumPy"] / t for k, t in self.seconds.items() if k != "NumPy"}


def measure(benchmark, machine, peers):
    kernel, inputs = benchmark.program.kernel, benchmark.inputs()
    compiled = triode.jit(kernel)
    first, outcome = call(compiled, inputs)
    benchmark.check(outcome)
    least = roofline.least_seconds(compiled, outcome, machine.peaks())
    del outcome
    relaxed = triode.jit(kernel, fp="fast")
    benchmark.check(call(relaxed, inputs)[1])
    unoptimised = triode.jit(kernel, optimize=False)
    benchmark.check(call(unoptimised, inputs)[1])
    theirs, ours, fast, plain = race([kernel, compiled, relaxed, unoptimised], inputs)
    row = Row(benchmark, {"NumPy": theirs, "Triode": ours}, fast, plain, first - ours, least)
    for peer in peers:
        if seconds := isolated.run(peer, benchmark):
            row.seconds[peer] = seconds
    if benchmark.group == "applications":
        row.memory = tuple(isolated.run(f"{k}_memory", benchmark) for k in ("numpy", "triode"))
    return row


def show(name, *cells):
    print(f"{name:<22}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


def show_row(row, peers):
    ratios, ours = row.speed_ups(), row.seconds["Triode"]
    show(
        row.benchmark.name,
        f"{row.seconds['NumPy'] * 1e3:.1f}",
        f"{ours * 1e3:.1f}",
        *(f"{ratios[k]:.2f}x" if k in ratios else "-" for k in ("Triode", *peers)),
        f"{row.plain / ours:.2f}x",
        f"{ours / row.fast:.2f}x",
        f"{row.least_seconds / ours:.0%}" if row.least_seconds else "-",
        f"{row.compiling:.2f}",
        *(f"{size / 2**20:.1f}" for size in row.memory),
    )


def summarise(rows):
    for group in dict.fromkeys(row.benchmark.group for row in rows):
        ratios = [row.speed_ups()["Triode"] for row in rows if row.benchmark.group == group]
        mean = statistics.geometric_mean(ratios)
        print(f"{group:<36}{mean:.2f}x in geometric mean, {min(ratios):.2f}x at worst")
    gains = [row.plain / row.seconds["Triode"] for row in rows]
    mean = statistics.geometric_mean(gains)
    print(f"{'auto, over -O0':<36}{mean:.2f}x in geometric mean, {min(gains):.2f}x at worst")
    price = statistics.geometric_mean(row.seconds["Triode"] / row.fast for row in rows)
    print(f"{'the time of strict, over fast':<36}{price:.2f}x in geometric mean")
    print(f"{'median cold compile':<36}{statistics.median(row.compiling for row in rows):.2f} s")


def show_limits(machine, folder):
    for name, share in limits.streaming(machine):
        print(f"{'streaming: ' + name:<36}{share:.0%} of the triad's bandwidth")
    # A power of two is the worst case, since the planes then compete for the same cache sets.
    for side in (256, 300):
        print(f"{f'time tiling of a cube of side {side}':<36}{limits.time_tiling(side):.2f}x")
    for name, gain in limits.second_core():
        print(f"{'a second core: ' + name:<36}{gain:.2f}x")
    print(f"{'a cached program, start to exit':<36}{limits.cached_start(folder) * 1e3:.1f} ms")
    print(f"{'a call from Python':<36}{limits.call_overhead() * 1e6:.2f} us")


def report(options, folder):
    machine = roofline.Machine(folder)
    peers = [] if options.no_peers else isolated.PEERS
    print(f"NumPy {np.__version__}, {len(os.sched_getaffinity(0))} cores\n")
    times = (
        "NumPy ms",
        "Triode ms",
        "Triode",
        *peers,
        "over -O0",
        "of fast",
        "roofline",
        "compile s",
    )
    show("program", *times, "NumPy MiB", "Triode MiB")
    rows = []
    for name in options.names or BY_NAME:
        rows.append(measure(BY_NAME[name], machine, peers))
        show_row(rows[-1], peers)
    options.chart.write_text(chart.draw({row.benchmark.name: row.speed_ups() for row in rows}))
    print()
    summarise(rows)
    if not options.names:
        show_limits(machine, folder)
    print(f"{'the peaks of this machine':<36}{machine}")
    print(f"\nThe chart is in {options.chart}")
    if not options.names:
        print()
        gradients_bench.main([])


def main():
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, everything")
    parser.add_argument("--no-peers", action="store_true", help="leave out Numba and JAX")
    default = limits.DRIVER.parents[1] / "benchmarks.svg"
    parser.add_argument("--chart", type=Path, default=default, help="where to write the SVG")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BY_NAME):
        parser.error(f"no benchmark is called {', '.join(unknown)}; there are {', '.join(BY_NAME)}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRIODE_CACHE_DIR"] = f"{folder}/cache"
        # A recipe that `triode tune` has stored would be used.
        os.environ["TRIODE_DATA_DIR"] = f"{folder}/data"
        report(options, Path(folder))


if __name__ == "__main__":
    main()
