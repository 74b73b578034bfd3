"""Under mpirun: MESH BACKEND NAME... Checks programs' results, and the bytes that they send."""

import os
import re
import sys

import gpu
from programs import PROGRAMS
from ranks import agree, mesh_of, spread, total

from triode import sharding


def main(mesh_text, backend, *names):
    mesh = mesh_of(mesh_text)
    for name in names:
        function, inputs = PROGRAMS[name]
        compiled, arguments = agree(function, inputs, mesh, backend=backend)
        report = compiled.program(*arguments).explain()
        # Whole rows are transformed, so they are gathered if the mesh cuts them.
        # Each rank makes every draw of a stream.
        is_gathered = name == "noisy_walk" or (name == "spectrum" and len(mesh.shape) > 1)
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
