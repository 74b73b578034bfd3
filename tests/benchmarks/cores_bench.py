"""Times every benchmark on more and more threads, and the FDTD demo on as many ranks.

docs/performance.md has the method. Each number of threads is a run of this file in a process of its
own.
"""

import argparse
import concurrent.futures
import hashlib
import json
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import ranks_bench
from suite import BY_NAME, assert_same, call, ranks

import triode

CALLS = 7
SIDE = 256


def counts():
    cores = len(os.sched_getaffinity(0))
    return sorted({2**k for k in range(cores.bit_length())} | {cores})


def check(name):
    """Compares the program with NumPy, and leaves it compiled in the cache."""
    benchmark = BY_NAME[name]
    benchmark.check(call(triode.jit(benchmark.program.kernel), benchmark.inputs())[1])


def measure(*names):
    """For each program, its best time and a digest of its outcome."""
    found = {}
    for name in names:
        compiled, inputs = triode.jit(BY_NAME[name].program.kernel), BY_NAME[name].inputs()
        digest = hashlib.sha256(pickle.dumps(call(compiled, inputs)[1])).hexdigest()
        found[name] = min(call(compiled, inputs)[0] for _ in range(CALLS)), digest
    return found


def in_process(task, threads, *names):
    variables = os.environ | {"TRIODE_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, __file__, "--task", task, *names]
    return json.loads(subprocess.check_output(command, env=variables))


def show(name, *cells):
    print(f"{name:<22}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def show_gains(name, one, more):
    show(name, f"{one * 1e3:.1f}", *(f"{one / seconds:.2f}x" for seconds in more))


def on_threads(names):
    with concurrent.futures.ThreadPoolExecutor(counts()[-1]) as pool:
        list(pool.map(lambda name: in_process("check", 1, name), names))
    one, *more = (in_process("measure", count, *names) for count in counts())
    show("threads", "1, ms", *counts()[1:])
    for name in names:
        show_gains(name, one[name][0], [run[name][0] for run in more])
    means = [statistics.geometric_mean(one[k][0] / run[k][0] for k in names) for run in more]
    show("geometric mean", "", *(f"{mean:.2f}x" for mean in means))
    if differing := [k for k in names if any(run[k][1] != one[k][1] for run in more)]:
        sys.exit(f"the bits depend on the number of threads in {', '.join(differing)}")


def on_ranks(folder):
    paths = ranks_bench.save_inputs(SIDE, folder)
    one = ranks_bench.measure("on_threads", paths, 1)
    show(f"\nfdtd of side {SIDE}", "1, ms", *counts()[1:])
    for task in ("on_threads", "on_ranks"):
        runs = [ranks_bench.measure(task, paths, count) for count in counts()[1:]]
        for run in runs:
            assert_same(run["energy"], one["energy"])
        show_gains(task.replace("_", " "), one["seconds"], [run["seconds"] for run in runs])


def main():
    parser = argparse.ArgumentParser(prog="./run bench cores", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all, and ranks too")
    parser.add_argument("--task", choices=["check", "measure"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.names) - set(BY_NAME):
        parser.error(f"no benchmark is called {', '.join(unknown)}; there are {', '.join(BY_NAME)}")
    if options.task:
        return print(json.dumps(globals()[options.task](*options.names)))
    with tempfile.TemporaryDirectory() as folder:
        # A recipe that `triode tune` has stored would be used.
        os.environ.update(TRIODE_CACHE_DIR=f"{folder}/cache", TRIODE_DATA_DIR=f"{folder}/data")
        on_threads(options.names or list(BY_NAME))
        if ranks.HAS_MPI and not options.names:
            on_ranks(Path(folder))


if __name__ == "__main__":
    main()
