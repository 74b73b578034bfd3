"""Times listing every match and running `auto` on graphs of 1,000 and 10,000 operations.

./run python tests/benchmarks/scaling.py
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from suite import DRIVER

STATEMENTS = (
    "{a} = {b} * 0.5 + {c}",
    "{a} = np.sqrt(np.abs({b})) - {c}",
    "{a} = {b} - {b}.mean(axis=1, keepdims=True)",
    "{a} = {b} / (1.0 + np.sum({c} * {c}))",
    "{a} = np.where({b} > 0.0, {b}, {c})",
    "out[1:-1, :] += {b}[2:, :] - {b}[:-2, :]",
    "for i in range(out.shape[0]):\n        out[i, 0] += {b}[i, 1]",
)


def write_graph(folder: Path, statements: int) -> Path:
    """Traces a seeded function whose statements each use the latest few arrays."""
    rng = random.Random(0)
    lines = ["import numpy as np", "def f(v0, v1, out):"]
    count = 2
    for _ in range(statements):
        form = rng.choice(STATEMENTS)
        other = rng.randrange(max(count - 4, 0), count - 1)
        lines.append("    " + form.format(a=f"v{count}", b=f"v{count - 1}", c=f"v{other}"))
        count += form.startswith("{a}")
    lines.append(f"    return v{count - 1}")
    source, inputs, graph = (folder / name for name in ("f.py", "in.npz", f"{statements}.tir"))
    source.write_text("\n".join(lines) + "\n")
    np.savez(inputs, v0=np.ones((50, 60)), v1=np.ones((50, 60)), out=np.ones((50, 60)))
    subprocess.run([DRIVER, "opt", source, "-i", inputs, "-o", graph], check=True)
    return graph


def operations(graph: Path) -> int:
    return len(re.findall(r'@"', graph.read_text()))


def measure(*arguments: object) -> tuple[float, float]:
    """The least seconds of three runs of the driver, and its peak memory in MiB."""
    runs = []
    for _ in range(3):
        quiet, start = subprocess.DEVNULL, time.perf_counter()
        process = subprocess.Popen([DRIVER, *map(str, arguments)], stdout=quiet, stderr=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"triode {arguments[0]} failed")
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> None:
    print("| Operations | Reading | `matches` | `auto` | Peak memory |\n|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        density = operations(write_graph(folder, 200)) / 200
        for size in (1_000, 10_000):
            graph = write_graph(folder, round(0.955 * size / density))
            reading, _ = measure("opt", graph)
            listing, first = measure("matches", graph)
            optimising, second = measure("opt", graph, "--auto")
            times = " | ".join(
                f"{t:.2f} s" for t in (reading, listing - reading, optimising - reading)
            )
            print(f"| {operations(graph):,} | {times} | {max(first, second):.0f} MiB |")


if __name__ == "__main__":
    main()
