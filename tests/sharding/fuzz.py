"""Under mpirun: MESH BACKEND FIRST LAST. Runs random programs on randomly sharded arguments.

It prints each difference from NumPy. Ranks that disagree with each other end the job.
"""

import contextlib
import io
import random
import sys

import numpy as np
from generator import generate
from oracle import assert_same
from ranks import gathered, mesh_of, spread
from trials import ERRORS, Trial, observed

import triode
from triode import sharding


def at_random(seed):
    rng = random.Random(seed)

    def choose(mesh, value):
        # A shard is a row-major copy, so it could not stand for an array that another overlaps.
        if value.base is not None or not value.flags.c_contiguous or rng.random() < 0.15:
            return None
        names = [*mesh.axis_names, *[None] * value.ndim][: max(value.ndim, len(mesh.shape))]
        if rng.random() < 0.3:
            rng.shuffle(names)
        return sharding.NamedSharding(mesh, names[: value.ndim])

    return choose


def compare(trial, compiled, mesh, sizes):
    expected = trial.expected[sizes]
    arguments = spread(trial.sample.arguments(sizes), mesh, at_random(trial.sample.seed))
    if not any(isinstance(argument, sharding.ShardedArray) for argument in arguments):
        return 0
    with contextlib.redirect_stdout(io.StringIO()) as printed, np.errstate(all="ignore"):
        result = compiled(*arguments)
    found = gathered((result, observed(arguments)))
    assert_same(found, (expected.result, observed(expected.arguments)))
    assert printed.getvalue() == (expected.printed if sharding.rank() == 0 else "")
    return 1


def main(mesh_text, backend, first, last):
    mesh, calls, failures = mesh_of(mesh_text), 0, 0
    for seed in range(int(first), int(last)):
        trial = Trial(generate(seed))
        compiled = triode.jit(trial.function, backend=backend, optimize=seed % 4 != 0)
        try:
            trial.interpreter()
        except triode.CompileError:
            continue
        for sizes in trial.ordinary[: 3 if backend == "shuffled" else 1]:
            try:
                calls += compare(trial, compiled, mesh, sizes)
            except (AssertionError, triode.CompileError, *ERRORS) as error:
                failures += 1
                if sharding.rank() == 0:
                    print(f"seed {seed}, {sizes}: {error!r:.600}\n{trial.sample.text}", flush=True)
                break
    if sharding.rank() == 0:
        print(f"{calls} calls agree, and {failures} programs fail")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
