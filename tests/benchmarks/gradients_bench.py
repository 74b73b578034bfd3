"""Times gradients beside the compiled function and beside JAX, checking every result.

docs/performance.md has the method.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from isolated import resident
from suite import FDTD, call, load, race

import triode

PROGRAMS = {
    path.stem: path
    for path in sorted((Path(__file__).parents[1] / "gradients/programs").glob("*.py"))
}
LONG_RUN = "long_fdtd"
HAS_JAX = importlib.util.find_spec("jax") is not None


def positions_of(program):
    return getattr(program, "WITH_RESPECT_TO", (0,))


def jax_gradients(program, inputs):
    """With each step of a scan stored, and with each recomputed."""
    import jax

    jax.config.update("jax_enable_x64", True)
    fixed = [k for k, value in enumerate(inputs) if isinstance(value, int)]
    held = [x if isinstance(x, int) else jax.device_put(x) for x in inputs]
    versions = [
        program.in_jax(jax, jax.numpy, wrap) for wrap in (lambda step: step, jax.checkpoint)
    ]
    compiled = [
        jax.jit(jax.value_and_grad(f, positions_of(program)), static_argnums=fixed)
        for f in versions
    ]
    return [lambda *_, f=f: jax.block_until_ready(f(*held)) for f in compiled]


def measure(name):
    """Seconds, in the order: the function, its gradient, compiling that, and JAX's gradient."""
    program = load(PROGRAMS[name])
    inputs = program.inputs(True)
    function = triode.jit(program.kernel, fallback=False)
    gradient = triode.value_and_grad(program.kernel, positions_of(program))
    first, ((value, slopes), _) = call(gradient, inputs)
    np.testing.assert_allclose(value, call(function, inputs)[1][0], rtol=1e-10)
    peers = jax_gradients(program, inputs) if HAS_JAX else []
    for peer in peers:
        for ours, theirs in zip(slopes, peer()[1], strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-7 * np.abs(theirs).max())
    plain, ours, *theirs = race([function, gradient, *peers], inputs)
    return plain, ours, first - ours, min(theirs, default=None)


def long_run():
    """Seconds for the forward run and the gradient, and the peak of the whole process in bytes."""
    program = load(FDTD)
    function, gradient = triode.jit(program.kernel), triode.value_and_grad(program.kernel, 6)
    for warm in (function, gradient):
        warm(*program.inputs(96, 2))
    inputs = program.inputs(96, 2000)
    turns = [[call(f, inputs) for f in (function, gradient)] for _ in range(2)]
    (_, (energy, _)), (_, ((value, slopes), _)) = turns[0]
    peak = resident("VmHWM")

    direction, step = np.random.default_rng(0).normal(size=slopes.shape), 1e-6
    ahead, behind = (
        call(function, (*inputs[:6], inputs[6] + h * direction, *inputs[7:]))[1][0]
        for h in (step, -step)
    )
    np.testing.assert_allclose(
        [value, np.sum(slopes * direction)], [energy, (ahead - behind) / (2 * step)], rtol=1e-4
    )
    return *(min(turn[k][0] for turn in turns) for k in (0, 1)), peak


def in_new_process(name):
    return json.loads(subprocess.check_output([sys.executable, __file__, "--one", name]))


def show(name, *cells):
    print(f"{name:<18}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


def report(names):
    show("gradient of", "function ms", "gradient ms", "cost", "JAX ms", "over JAX", "compile s")
    costs, leads = [], []
    for name in (name for name in names if name != LONG_RUN):
        plain, ours, compiling, theirs = in_new_process(name)
        costs.append(ours / plain)
        leads += [theirs / ours] if theirs else []
        beside = (f"{theirs * 1e3:.1f}", f"{leads[-1]:.2f}x") if theirs else ("-", "-")
        show(
            name,
            f"{plain * 1e3:.1f}",
            f"{ours * 1e3:.1f}",
            f"{costs[-1]:.2f}x",
            *beside,
            f"{compiling:.2f}",
        )
    if costs:
        cost = statistics.geometric_mean(costs)
        print(f"\nA gradient costs {cost:.2f}x the function in geometric mean.")
    if leads:
        lead = statistics.geometric_mean(leads)
        print(f"Over JAX: {lead:.2f}x in geometric mean, {min(leads):.2f}x at worst.")
    if LONG_RUN in names:
        plain, ours, peak = in_new_process(LONG_RUN)
        print(f"2,000 FDTD steps on 96^3 cells take {plain:.2f} s and their gradient {ours:.2f} s,")
        print(f"which is {ours / plain:.2f}x, in a process of at most {peak / 2**30:.2f} GiB.")


def main(arguments=None):
    known = [*PROGRAMS, LONG_RUN]
    parser = argparse.ArgumentParser(prog="./run bench gradients", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, everything")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if options.one:
        return print(json.dumps(long_run() if options.one == LONG_RUN else measure(options.one)))
    if unknown := set(options.names) - set(known):
        parser.error(f"no benchmark is called {', '.join(unknown)}; there are {', '.join(known)}")
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"TRIODE_CACHE_DIR": f"{folder}/cache", "TRIODE_DATA_DIR": f"{folder}/data"}
        return report(options.names or known)


if __name__ == "__main__":
    main()
