"""Starting MPI jobs, and comparing a sharded call with NumPy's from within one."""

import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
from built import BUILD
from oracle import assert_same

import triode
from triode import sharding

SUPPORT = Path(__file__).parent
HAS_MPI = bool(shutil.which("mpirun")) and (BUILD / "lib/triode/plugins/mpi.so").exists()
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]


def mpirun(count, *arguments, timeout=600, options=(), within=(), **variables):
    """Runs Python on so many ranks."""
    folders = [Path(triode.__file__).parents[1], SUPPORT, SUPPORT.parent / "programs/random"]
    path = os.pathsep.join(map(str, folders))
    environment = os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"} | variables
    command = [*within, *MPIRUN, *options, "-n", str(count), sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=timeout)


def mesh_of(text):
    """From "2x2"."""
    shape = [int(side) for side in text.split("x")]
    return sharding.Mesh(shape, list("xyz"[: len(shape)]))


def leading_axes(mesh, value):
    return sharding.NamedSharding(mesh, sharding.PartitionSpec(*mesh.axis_names[: value.ndim]))


def total(count):
    """Of an integer that each rank gives."""
    line = sharding.get_named_sharding_from_shape([sharding.size()], 0)
    return int(sharding.full(sharding.size(), count, line).gather().sum())


def gathered(value):
    if isinstance(value, tuple | list):
        return type(value)(map(gathered, value))
    if isinstance(value, triode.cuda.Array):
        return value.get()
    return value.gather() if isinstance(value, sharding.ShardedArray) else value


def spread(inputs, mesh, choose=leading_axes, backend="cpu"):
    def one(value):
        how = choose(mesh, value) if isinstance(value, np.ndarray) and value.ndim else None
        return sharding.shard(value, how, backend) if how else value

    return tuple(map(one, inputs))


def agree(function, inputs, mesh, choose=leading_axes, **options):
    """Returns the compiled function and its arguments."""
    theirs = inputs()
    with warnings.catch_warnings(action="ignore"):
        expected = function(*theirs)
    ours = spread(inputs(), mesh, choose, "gpu" if options.get("backend") == "cuda" else "cpu")
    compiled = triode.jit(function, **options)
    assert_same(gathered(compiled(*ours)), expected)
    assert_same(gathered(ours), theirs, "arguments")
    return compiled, ours
