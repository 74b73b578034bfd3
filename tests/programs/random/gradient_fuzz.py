"""Differentiates random programs in both modes.

With tests/support on PYTHONPATH: ./run python tests/programs/random/gradient_fuzz.py 0 5000
"""

import argparse
import collections
import concurrent.futures
import contextlib
import dataclasses
import io
import itertools
import multiprocessing
import os
import signal
import tempfile

import generator
import numpy as np
import smooth_programs
from derivatives import directional, inexact_positions, pairing, random_like

import triode

STEP = 1e-5
PATIENCE = int(os.environ.get("TRIODE_TEST_PATIENCE", 300))
# What has no derivative, and is rightly refused.
REFUSALS = ("seen both as", "in two ways", "overlaps", "may overlap")


class MismatchError(AssertionError):
    pass


def weighed(value):
    """One real number that depends on every element of a result."""
    if isinstance(value, (tuple, list)):
        total = 0.0
        for item in value:
            total = 0.7 * total + weighed(item)
        return total
    if not isinstance(value, (np.ndarray, np.floating, np.complexfloating, float, complex)):
        return 0.0
    flat = np.ravel(value).astype(np.complex128)
    angles = np.arange(flat.size) + 0.5
    return np.sum(flat.real * np.cos(angles) + flat.imag * np.sin(angles))


def loss_of(function, positions):
    """What the function leaves in its arguments counts too."""

    def loss(*arguments):
        result = weighed(function(*arguments))
        return result + weighed(tuple([arguments[k] for k in positions]))

    return loss


def check(make_arguments, function, seed, **options):
    """Gives "smooth" if central differences were compared as well, and otherwise why not."""
    rng = np.random.default_rng(seed)
    positions = inexact_positions(make_arguments())
    if not positions:
        return "no floats"
    loss = loss_of(function, positions)
    shifts, directions = ([random_like(make_arguments()[k], rng) for k in positions] for _ in "ab")
    directions = [np.asarray(direction) for direction in directions]

    def arguments(step=0.0):
        given = make_arguments()
        for k, shift, direction in zip(positions, shifts, directions):
            change = 0.1 * shift + step * direction
            given[k] += change if isinstance(given[k], np.ndarray) else float(change)
        return given

    def value_at(step):
        with np.errstate(all="ignore"):
            return loss(*arguments(step))

    try:
        values = [value_at(k * STEP) for k in (-2, -1, 0, 1, 2)]
    except Exception:
        return "raises"
    if not np.all(np.isfinite(values)):
        return "not finite"
    try:
        value, gradients = triode.value_and_grad(loss, positions, **options)(*arguments())
        tangent = directional(loss, arguments(), positions, directions, **options)
    except triode.CompileError as error:
        if any(reason in str(error) for reason in REFUSALS):
            return "refused"
        try:
            triode.jit(loss, fallback=False).program(*arguments())
        except triode.CompileError:
            return "does not compile"
        raise

    precision = max(np.finfo(np.asarray(arguments()[k]).dtype).eps for k in positions)
    is_double = (
        precision < 1e-10 and "float32" not in function.text and "float16" not in function.text
    )
    slope = pairing(gradients, directions)
    scale = pairing(map(abs, gradients), map(abs, directions)) + abs(values[2]) + 1
    if not np.isfinite(scale):
        return "not finite"
    if not abs(slope - tangent) <= (1e-9 if is_double else 1e-3) * scale:
        raise MismatchError(f"reverse mode gives {slope}, and forward mode {tangent}")
    near, far = ((values[2 + k] - values[2 - k]) / (2 * k * STEP) for k in (1, 2))
    bends = [values[2 + k] - 2 * values[2] + values[2 - k] for k in (1, 2)]
    # At a kink, the second difference grows with the step, and not with its square.
    is_smooth = abs(near - far) < 1e-6 * scale and abs(bends[1] - 4 * bends[0]) < 1e-11 * scale
    if not is_double or not is_smooth or scale > 1e12:
        return "rough"
    if abs(value - values[2]) > 1e-9 * scale or abs(slope - near) > 1e-5 * scale + abs(near - far):
        raise MismatchError(
            f"{value} with the slope {slope}, but {values[2]} and {near} in CPython"
        )
    return "smooth"


def program_for(seed):
    """The function and a maker of its arguments. Odd seeds are those of the compiler's own fuzzer."""
    if seed % 2 == 0:
        return smooth_programs.generate(seed)
    sample = generator.generate(seed)
    dtypes = {name: dtype if name == "w" else "float64" for name, dtype in sample.dtypes.items()}
    # Arguments that overlap cannot be moved one by one.
    layouts = {name: layout for name, layout in sample.layouts.items() if layout != "shifted"}
    sample = dataclasses.replace(
        sample, dtypes=dtypes if seed % 10 != 9 else sample.dtypes, layouts=layouts
    )
    function = sample.function()
    function.text = sample.text
    return function, lambda: sample.arguments(sample.calls[0])


def judge(seed, **options):
    function, make_arguments = program_for(seed)
    with contextlib.redirect_stdout(io.StringIO()):
        try:
            return check(make_arguments, function, seed, **options)
        except Exception as error:
            error.add_note(f"seed {seed}:\n{function.text}")
            raise


def report(seed, options, connection):
    signal.alarm(PATIENCE)
    try:
        connection.send(judge(seed, **options))
    except Exception as error:
        print(
            f"--- {type(error).__name__}: {str(error)[:600]}",
            *error.__notes__,
            sep="\n",
            flush=True,
        )
        connection.send("failed")


def outcome(seed, options):
    """In a process of its own, so that a crash or a hang is one more failure."""
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=report, args=(seed, options, theirs))
    child.start()
    child.join()
    if child.exitcode == 0:
        return ours.recv()
    print(f"--- seed {seed} ended with signal {-child.exitcode}", flush=True)
    return "failed"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seeds", type=int, nargs="+", metavar="FIRST LAST [STRIDE]")
    parser.add_argument("--backend", default="interpreter")
    parser.add_argument("-O0", dest="optimize", action="store_false", help="leave out `auto`")
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    seeds = range(*given.seeds)
    options = {"backend": given.backend, "optimize": given.optimize}
    counts = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"TRIODE_CACHE_DIR": folder, "TRIODE_CACHE_LIMIT_MB": "8"}
        with concurrent.futures.ProcessPoolExecutor(given.jobs) as pool:
            for kind in pool.map(outcome, seeds, itertools.repeat(options)):
                counts[kind] += 1
                if counts.total() % 500 == 0 or counts.total() == len(seeds):
                    print(dict(counts), flush=True)
    return counts["failed"] > 0


if __name__ == "__main__":
    raise SystemExit(main())
