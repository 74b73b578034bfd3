"""Compares Triode with NumPy on random programs, and shrinks those on which they differ.

With tests/support on PYTHONPATH: ./run python tests/programs/random/fuzz.py --seeds 0 1000
"""

import argparse
import collections
import contextlib
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
import time

import exact_programs
import generator
from shrinker import shrink
from trials import AGREED, Outcome, judge

MODES = ("shuffled", "rewritten", "cpu", "rewritten_cpu", "cuda", "rewritten_cuda")
# Forking is not safe once there are threads.
PROCESSES = multiprocessing.get_context("spawn")


def processor_time():
    """Of this process and of the host compilers that it has run."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def serve(connection, patience):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cache = os.environ["TRIODE_CACHE_DIR"] = tempfile.mkdtemp(dir=os.environ["TRIODE_CACHE_DIR"])
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            sample, modes = connection.recv()
            start = processor_time()
            # This timer counts processor time, and its signal ends even a loop in native code.
            signal.setitimer(signal.ITIMER_PROF, patience)
            outcome = judge(sample, modes, connection.send)
            # Each store lists the cache, so a full one would slow the later programs.
            for entry in os.scandir(cache):
                os.unlink(entry)
            connection.send((outcome, processor_time() - start))


class Worker:
    """Judges in another process, so that a crash or a hang is one more outcome."""

    def __init__(self, patience, lock):
        self.lock = lock
        self.patience = patience
        self.spent = 0
        self.start()

    def start(self):
        self.connection, theirs = PROCESSES.Pipe()
        self.process = PROCESSES.Process(target=serve, args=(theirs, self.patience), daemon=True)
        with self.lock:
            self.process.start()
        theirs.close()

    def judge(self, sample, modes):
        self.connection.send((sample, modes))
        progress = ""
        with contextlib.suppress(EOFError):
            # A deadlock uses no processor time, so the clock has the last word.
            while answered := self.connection.poll(100 * self.patience):
                match self.connection.recv():
                    case str() as progress:
                        pass
                    case outcome, seconds:
                        self.spent += seconds
                        return outcome
        self.process.kill()
        self.process.join()
        hung = not answered or self.process.exitcode == -signal.SIGPROF
        self.spent += self.patience if hung else 0.3
        self.start()
        mode, _, steps = progress.partition("\n")
        return Outcome("hang" if hung else "crash", mode, f"no answer after:\n{steps}")


def shrunk(worker, sample, outcome, modes, seconds):
    limit = worker.spent + seconds
    if outcome.mode:
        modes = [mode for mode in modes if mode == outcome.mode]

    def fails(candidate):
        nonlocal outcome
        found = worker.judge(candidate, modes)
        if same := found.symptom == outcome.symptom:
            outcome = found
        return same

    return shrink(sample, fails, lambda: worker.spent < limit), outcome


class Campaign:
    """Deals out the seeds, and keeps the score."""

    def __init__(self, options):
        self.options = options
        self.seeds = iter(range(*options.seeds))
        self.deadline = time.monotonic() + options.seconds
        self.lock = threading.Lock()
        self.counts = collections.Counter()
        self.failures = []
        self.calls = 0
        self.seconds = 0
        self.unfinished = set()
        self.next = options.seeds[0]

    def take(self):
        with self.lock:
            seed = next(self.seeds, None) if time.monotonic() < self.deadline else None
            if seed is not None:
                self.unfinished.add(seed)
                self.next = seed + 1
            return seed

    def work(self):
        options, worker = self.options, Worker(self.options.patience, self.lock)
        while (seed := self.take()) is not None:
            before = worker.spent + time.thread_time()
            # NumPy runs while a program is written, and the toolbox's globals serve one at a time.
            with self.lock:
                sample = (exact_programs if options.exact else generator).generate(
                    seed, options.scale
                )
            outcome = worker.judge(sample, options.modes)
            self.record(seed, outcome, worker.spent + time.thread_time() - before)
            if outcome.failed or (options.refusals and outcome.kind in ("refused", "limited")):
                self.report(*shrunk(worker, sample, outcome, options.modes, options.shrink))

    def record(self, seed, outcome, seconds):
        with self.lock:
            self.unfinished.remove(seed)
            self.counts["failed" if outcome.failed else outcome.kind] += 1
            self.failures += [seed] * outcome.failed
            self.calls += outcome.calls
            self.seconds += seconds
            if self.counts.total() % 100 == 0:
                print(self.summary(), flush=True)

    def report(self, sample, outcome):
        with self.lock:
            print(f"--- seed {sample.seed}: {outcome.kind} in {outcome.mode or 'some mode'}")
            print(sample.text, sample.calls, sample.dtypes, sample.layouts)
            print(outcome.detail, flush=True)

    def summary(self):
        done = min(self.unfinished, default=self.next)
        counts = ", ".join(f"{self.counts[kind]} {kind}" for kind in (*AGREED, "failed"))
        each = self.seconds / max(self.counts.total(), 1)
        return (
            f"seeds {self.options.seeds[0]} to {done}: {counts} {self.failures or ''}".rstrip()
            + f"; {self.calls} calls compared; {each:.2f} s of processor time each"
        )


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 1000), metavar=("FROM", "TO"))
    parser.add_argument(
        "--modes",
        nargs="*",
        choices=MODES,
        default=MODES[:2],
        help="what to compare besides the unoptimised interpreter",
    )
    parser.add_argument("--exact", action="store_true", help="arbitrary numbers, bit for bit")
    parser.add_argument("--scale", type=int, default=1, help="makes programs so many times longer")
    parser.add_argument("--jobs", type=int, default=1, help="how many programs to judge at once")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this")
    parser.add_argument("--shrink", type=float, default=10, help="processor seconds for a failure")
    parser.add_argument("--patience", type=float, default=60, help="processor seconds in a hang")
    parser.add_argument("--refusals", action="store_true", help="also show what is refused")
    options = parser.parse_args()
    if min(options.jobs, options.scale, options.patience) <= 0:
        parser.error("--jobs, --scale and --patience must be positive")
    return options


def on_stop(handler):
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def interrupt(*_):
    """Only once, or a second signal could cost the summary."""
    on_stop(lambda *_: None)
    raise KeyboardInterrupt


def run(options):
    campaign = Campaign(options)
    threads = [threading.Thread(target=campaign.work, daemon=True) for _ in range(options.jobs)]
    on_stop(interrupt)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except KeyboardInterrupt:
        print("interrupted")
    # The lock stays held, so that nothing is started, recorded or printed afterwards.
    campaign.lock.acquire()
    print(campaign.summary(), flush=True)
    return 1 if campaign.failures or campaign.unfinished else 0


if __name__ == "__main__":
    # Thousands of kernels that nobody will run again do not belong in the user's cache.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        # NumPy's BLAS threads would spin, and spend the time of the other jobs.
        os.environ.update(TRIODE_CACHE_DIR=cache, OPENBLAS_NUM_THREADS="1")
        sys.exit(run(parse_arguments()))
