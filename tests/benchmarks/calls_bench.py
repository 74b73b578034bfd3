"""Times single calls of NumPy beside the same under triode.jit, checking every result.

docs/performance.md has the method.
"""

import argparse
import math
import os
import statistics
import tempfile
import time
import timeit
import warnings

import numpy as np
from calls import CALLS, function_and_inputs
from suite import PAUSE, assert_same

import triode

SIZES = (10, 1000, 30_000, 1_000_000)
# From this size up, CPython is not there to fall back on.
COMPILED_FROM = 1000
ALLOWANCE = 100e-9
TARGET = 0.9
ROUNDS = 5
SECONDS_OF_A_BATCH = 0.003


def timer(function, inputs):
    names = {f"a{k}": value for k, value in enumerate(inputs)}
    return timeit.Timer(f"function({', '.join(names)})", globals=names | {"function": function})


def best_seconds(functions, inputs, pause):
    """The functions take turns, in batches that are long enough for the clock."""
    timers = [timer(function, inputs) for function in functions]
    counts = [math.ceil(SECONDS_OF_A_BATCH / min(each.repeat(3, 1))) for each in timers]
    best = [math.inf] * len(functions)
    for _ in range(ROUNDS):
        for k, (each, count) in enumerate(zip(timers, counts, strict=True)):
            time.sleep(pause)
            best[k] = min(best[k], min(each.repeat(2, count)) / count)
    return best


def measure(text, size):
    """NumPy's seconds and Triode's."""
    function, inputs = function_and_inputs(text, size)
    compiled = triode.jit(function, fallback=size < COMPILED_FROM)
    ours, theirs = compiled(*inputs), function(*inputs)
    if "argsort" in text and "stable" not in text:
        # NumPy leaves the order of ties open.
        ours, theirs = (np.take_along_axis(inputs[0], order, -1) for order in (ours, theirs))
    assert_same(ours, theirs, text, scale=1 if "linalg" not in text else 1e3)
    del ours, theirs
    wakes_blas = CALLS[text] == "products" and size > COMPILED_FROM
    return best_seconds([function, compiled], inputs, PAUSE if wakes_blas else 0)


def report(texts, sizes):
    print(f"{'NumPy in us, and the speed-up':<36}" + "".join(f"{size:>20,}" for size in sizes))
    ratios = {}
    for text in texts:
        print(f"{text:<36}", end="")
        for size in sizes:
            theirs, ours = measure(text, size)
            ratio = ratios[text, size] = (theirs + ALLOWANCE) / ours
            print(f"{theirs * 1e6:>11.1f}{ratio:>7.2f}x{'!' if ratio < TARGET else ' '}", end="")
        print(flush=True)
    print()
    for size in sizes:
        column = [ratios[text, size] for text in texts]
        print(
            f"{size:>9,} elements: {statistics.geometric_mean(column):.2f}x in geometric mean, "
            f"{min(column):.2f}x at worst, and {sum(r < TARGET for r in column)} of {len(column)} "
            f"under {TARGET}x"
        )


def main():
    parser = argparse.ArgumentParser(prog="./run bench calls", description=__doc__)
    parser.add_argument("words", nargs="*", help="groups, or parts of the calls' text")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    options = parser.parse_args()
    words = options.words or [""]
    texts = [t for t, group in CALLS.items() if any(w == group or w in t for w in words)]
    if not texts:
        parser.error(f"no call has {' or '.join(words)} in it")
    with tempfile.TemporaryDirectory() as folder:
        # A recipe that `triode tune` has stored would be used.
        os.environ["TRIODE_DATA_DIR"] = folder
        warnings.simplefilter("ignore", triode.FallbackWarning)
        report(texts, options.sizes)


if __name__ == "__main__":
    main()
