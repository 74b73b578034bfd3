"""Ranks that disagree, tasks that srun has not joined, and files that ranks write together."""

import os

import numpy as np
import pytest
from oracle import PROGRAMS
from ranks import mpirun
from scripts import python

PRELUDE = """
import sys, numpy as np, triode
from triode import sharding
from triode.sharding import Mesh, NamedSharding, PartitionSpec
line = NamedSharding(Mesh((sharding.size(),), ("x",)), PartitionSpec("x"))
"""

DIFFERENCES = """
u, rank = sharding.full(8, 1.0, line), sharding.rank()
SCALE = float(rank)

@triode.jit(backend="interpreter")
def scaled(u, w, factor, work):
    work[:] = w
    return u * work.sum() * factor

def told(work):
    try:
        said = work().gather()[0]
    except ValueError as error:
        said = str(error).split(" between")[0]
    if rank == 0:
        print(said)

one_differs, garbage = np.ones(200_000), np.full(100_000, rank + 0.5)
one_differs[77_778] = rank
told(lambda: scaled(u, np.ones(200_000)[::2], 2.0, garbage))
told(lambda: scaled(u, one_differs[::2], 2.0, garbage))
told(lambda: scaled(u, np.ones(200_000)[::2], 2.0 + rank, garbage))
told(lambda: scaled(u, np.ones(200_000, [float, np.float32][rank])[::2], 2.0, garbage))
told(lambda: triode.jit(lambda u: u * SCALE)(u))
told(lambda: sharding.shard(np.random.default_rng(rank).random(8), line))
told(lambda: scaled(u, np.ones(200_000)[::2], 1.0, garbage))
"""


def test_plain_arrays_that_differ_are_refused(mpi):
    done = mpirun(2, PROGRAMS / "faults/ranks_plain_arrays_differ.py")
    assert done.returncode != 0 and "ValueError: 'w' differs between the ranks" in done.stderr


def test_whatever_differs_is_named_and_the_job_can_go_on(mpi, tmp_path):
    (tmp_path / "job.py").write_text(PRELUDE + DIFFERENCES)
    done = mpirun(2, tmp_path / "job.py")
    assert done.stdout.splitlines() == [
        "200000.0",
        "'w' differs",
        "'factor' differs",
        "a constant, a type or a layout in 'scaled' differs",
        "a constant, a type or a layout in '<lambda>' differs",
        "the array that is to be sharded differs",
        "100000.0",
    ], done.stderr


SAVES = """
mesh = Mesh((2, 2), ("x", "y"))
for shape in [(7, 5, 3), (1, 1, 1), (0, 4, 2), (301, 203, 9)]:
    whole = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    for spec in [("x", "y"), (None, "y", "x"), ("y",), ()]:
        array = sharding.shard(whole, NamedSharding(mesh, PartitionSpec(*spec)))
        sharding.save(sys.argv[1], array)
        np.testing.assert_array_equal(np.load(sys.argv[1]), whole, strict=True)
"""


def test_ranks_write_one_file_through_mpi_io(mpi, tmp_path):
    (tmp_path / "job.py").write_text(PRELUDE + SAVES)
    (folder := tmp_path / "run 12:30").mkdir()
    done = mpirun(4, tmp_path / "job.py", folder / "u.npy")
    assert done.returncode == 0, done.stderr
    assert os.listdir(folder) == ["u.npy"]
    # Without a component for it, MPI-IO fails where plain writes would not.
    done = mpirun(4, tmp_path / "job.py", folder / "v.npy", OMPI_MCA_io="^ompio,romio321,romio341")
    assert done.returncode != 0 and os.listdir(folder) == ["u.npy"]


def test_a_folder_of_results_from_ranks_loses_its_earlier_ones(mpi, heat, triode_cli):
    folder, program, expected = heat
    (folder / "other.py").write_text("def kernel(weights):\n    return weights * 2\n")
    for words, names in [(program, expected), ([folder / "other.py", *program[1:]], None)]:
        done = triode_cli("run", *words, "--ranks", 2, "-o", f"{folder}/all/")
        assert done.returncode == 0, done.stderr
        found = {path.stem for path in folder.glob("all/*.npy")}
        assert found == set(names or ["weights", "__return"])


SRUN = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_NTASKS": "4", "SLURM_PROCID": "1"}


@pytest.mark.parametrize(
    "asking", ["sharding.size()", "sharding.rank()", "sharding.zeros(8, on(4))"]
)
def test_tasks_of_srun_without_pmi_are_not_taken_for_ranks(tmp_path, asking):
    script = f"""
        from triode import sharding

        def on(count):
            mesh = sharding.Mesh([count], ["x"])
            return sharding.NamedSharding(mesh, sharding.PartitionSpec("x"))

        fast = triode.jit(lambda a: a.sum(), backend="interpreter")
        print(fast(np.ones(3)))
        try:
            {asking}
        except triode.CompileError as error:
            print("srun --mpi=pmix" in str(error))
        print(fast(sharding.full(8, 1.0, on(1))))
    """
    assert python(script, tmp_path, **SRUN).split() == ["3.0", "True", "8.0"]


def test_the_driver_in_a_farm_of_tasks(heat, triode_cli):
    folder, program, expected = heat
    assert "done after" in triode_cli("run", *program, env=os.environ | SRUN).stdout
    assert triode_cli("run", *program, "-o", f"{folder}/a/", env=os.environ | SRUN).returncode == 0
    assert np.array_equal(np.load(folder / "a/u.npy"), expected["u"])
    done = triode_cli("run", *program, "--ranks", 4, env=os.environ | SRUN)
    assert done.returncode == 1 and "one of 4 tasks" in done.stderr


def test_a_batch_script_may_start_ranks_itself(mpi, heat, triode_cli):
    done = triode_cli("run", *heat[1], "--ranks", 2, env=os.environ | {"SLURM_NTASKS": "4"})
    assert done.returncode == 0, done.stderr
