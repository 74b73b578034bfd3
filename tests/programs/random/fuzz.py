"""Compares Triode with NumPy on random programs, and shrinks those on which they differ.

With tests/support on PYTHONPATH: ./run python tests/programs/random/fuzz.py --seeds 0 1000
"""

import argparse
import collections
import multiprocessing
import os
import sys
import tempfile
import time

from generator import generate
from shrinker import shrink
from trials import Outcome, judge

MODES = ("shuffled", "rewritten", "cpu", "rewritten_cpu")


def serve(connection):
    while True:
        connection.send(judge(*connection.recv()))


class Worker:
    """Judges in another process, so that a crash or a hang is one more outcome."""

    def __init__(self, patience):
        self.patience = patience
        self.start()

    def start(self):
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def judge(self, sample, modes):
        self.connection.send((sample, modes))
        try:
            if self.connection.poll(self.patience):
                return self.connection.recv()
            kind = "hang"
        except EOFError:
            kind = "crash"
        self.process.kill()
        self.process.join()
        self.start()
        return Outcome(kind)


def shrunk(worker, sample, outcome, modes, seconds):
    deadline = time.monotonic() + seconds
    if outcome.mode:
        modes = [mode for mode in modes if mode == outcome.mode]

    def fails(candidate):
        nonlocal outcome
        if time.monotonic() > deadline:
            return False
        found = worker.judge(candidate, modes)
        if same := (found.kind, found.mode) == (outcome.kind, outcome.mode):
            outcome = found
        return same

    return shrink(sample, fails), outcome


def report(sample, outcome):
    print(f"--- seed {sample.seed}: {outcome.kind} in {outcome.mode or 'some mode'}")
    print(sample.text, sample.calls, sample.dtypes, sample.layouts)
    print(outcome.detail, flush=True)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 1000), metavar=("FROM", "TO"))
    parser.add_argument("--modes", nargs="*", choices=MODES, default=MODES[:2])
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this")
    parser.add_argument("--shrink", type=float, default=10, help="seconds for each failure")
    parser.add_argument("--patience", type=float, default=60, help="seconds that make a hang")
    parser.add_argument("--refusals", action="store_true", help="also show what is refused")
    return parser.parse_args()


def run(options):
    deadline = time.monotonic() + options.seconds
    worker = Worker(options.patience)
    counts = collections.Counter()
    for seed in range(*options.seeds):
        if time.monotonic() > deadline:
            break
        sample = generate(seed)
        outcome = worker.judge(sample, options.modes)
        counts["failed" if outcome.failed else outcome.kind] += 1
        if outcome.failed:
            report(*shrunk(worker, sample, outcome, options.modes, options.shrink))
        elif outcome.kind == "refused" and options.refusals:
            print(f"--- seed {seed}: {outcome.detail.splitlines()[0]}")
    print(", ".join(f"{count} {kind}" for kind, count in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    # Thousands of kernels that nobody will run again do not belong in the user's cache.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRIODE_CACHE_DIR"] = cache
        sys.exit(run(parse_arguments()))
