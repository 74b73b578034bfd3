"""Under mpirun: MESH BACKEND NAME... Checks programs' results, and the bytes that they send."""

import os
import re
import sys

import gpu
from programs import PROGRAMS
from ranks import agree, leading_axes, mesh_of, spread, total

from triode import sharding

ROWS_OF_MATRICES = ("spectrum", "spectral_heat", "columns")


def grid_axes(mesh, value):
    """The last two, after those of a field's components."""
    whole = [None] * (value.ndim - 2)
    return sharding.NamedSharding(mesh, sharding.PartitionSpec(*whole, *mesh.axis_names))


def main(mesh_text, backend, *names):
    mesh = mesh_of(mesh_text)
    for name in names:
        function, inputs = PROGRAMS[name]
        cuts = grid_axes if name == "lattice_boltzmann" else leading_axes
        compiled, arguments = agree(function, inputs, mesh, cuts, backend=backend)
        report = compiled.program(*arguments).explain()
        # Whole rows are transformed, so a matrix that is cut both ways is gathered along them.
        # Each rank makes every draw of a stream.
        is_gathered = name == "noisy_walk" or (name in ROWS_OF_MATRICES and len(mesh.shape) > 1)
        assert ("replicate" in report) == is_gathered, report
        if name in ("fdtd", "advect", "staggered_wave"):
            each, once = map(
                int, re.search(r"in all, (\d+) per step and (\d+) once", report).groups()
            )
            fresh = spread(inputs(), mesh, backend="gpu" if backend == "cuda" else "cpu")
            before = sharding.bytes_sent()
            compiled(*fresh)
            assert total(sharding.bytes_sent() - before) == each * inputs()[-1] + once, report
        if sharding.rank() == 0:
            print(name, flush=True)
    if "STANDIN_DEVICES" in os.environ:
        state, devices = gpu.standin_state(), int(os.environ["STANDIN_DEVICES"])
        assert state.faults == 0 and state.device == sharding.rank() % devices
        assert (state.messages > 0) == (devices > 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
