"""Under mpirun: MESH BACKEND FIRST LAST. Runs random stencils in blocks of time steps."""

import random
import sys

import numpy as np
from oracle import assert_same, define
from ranks import gathered, mesh_of, spread
from stencils import stencil

import triode
from triode import sharding


def inputs():
    return *np.random.default_rng(0).random((3, 29, 23)), 7


def main(mesh_text, backend, first, last):
    blocked = 0
    for seed in range(int(first), int(last)):
        rng = random.Random(seed)
        lines = stencil(rng)
        function = define("a, b, c, steps", lines, {})
        theirs, ours = inputs(), spread(inputs(), mesh_of(mesh_text))
        function(*theirs)

        compiled = triode.jit(function, backend=backend)
        steps = compiled.program(*ours).optimize() if seed % 3 else ["Distribute"]
        program = compiled.program(*ours)
        program.replay(steps[: next(k for k, step in enumerate(steps) if "Distribute" in step)])
        program.apply("Distribute", time_block=rng.randint(2, 5))
        blocked += "t_tile" in str(program)
        tilings = [match for match in program.matches("TimeTiling") if not match.refusal]
        if tilings and seed % 2:
            program.apply(tilings[0], steps=2, rows=3)
        program.optimize()
        program(*ours)
        assert_same(gathered(ours), theirs, "\n".join([f"seed {seed}", *lines]))
    if sharding.rank() == 0:
        print(f"all agree, {blocked} of them in blocks")


if __name__ == "__main__":
    main(*sys.argv[1:])
