"""triode.sharding, in a process that is alone and on ranks."""

import re
from pathlib import Path

import numpy as np
import pytest
from manual import PAGES, blocks, write_files
from ranks import mpirun

import triode
from triode import sharding
from triode.sharding import Mesh, NamedSharding, PartitionSpec

ALONE = NamedSharding(Mesh([1], ["x"]), PartitionSpec("x"))
HERE = Path(__file__).parent


def test_a_process_alone_needs_no_mpi():
    array = sharding.shard(np.arange(5.0), ALONE)
    result = triode.jit(lambda a: a + np.roll(a, 1))(array)
    assert (sharding.rank(), sharding.size()) == (0, 1)
    assert result.gather().tolist() == [4, 1, 3, 5, 7]


def test_the_text_form_keeps_shardings(tmp_path):
    program = triode.jit(lambda a: a[1:] - a[:-1]).program(sharding.zeros((20, 30), ALONE))
    assert "mesh(1) split(0, _)" in str(program)
    for _ in range(2):
        program.save(tmp_path / "p.tir")
        again = triode.load(tmp_path / "p.tir")
        assert str(again) == str(program)
        assert again(a=sharding.full((3, 2), 1.0, ALONE)).gather().tolist() == [[0, 0]] * 2
        program.optimize()


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda: Mesh([2, 2], ["x", "x"]), ValueError, "2 different names"),
        (lambda: Mesh([0], ["x"]), ValueError, "shape"),
        (lambda: NamedSharding(ALONE.mesh, ["y"]), ValueError, "no axis 'y'"),
        (lambda: NamedSharding(ALONE.mesh, ["x", "x"]), ValueError, "two axes"),
        (lambda: sharding.zeros(4, NamedSharding(Mesh([2], "x"), "x")), ValueError, "mpirun -n 2"),
        (lambda: sharding.zeros(4, NamedSharding(ALONE.mesh, [None, "x"])), ValueError, "1 axes"),
        (lambda: sharding.zeros(4, ALONE, "m8[s]"), TypeError, "timedelta64"),
        (lambda: sharding.zeros(4, "x"), TypeError, "NamedSharding"),
        (lambda: sharding.zeros(4, ALONE)[[1]], IndexError, "triode.jit"),
        (lambda: sharding.zeros(4, ALONE)[4], IndexError, "out of bounds"),
        (lambda: np.asarray(sharding.zeros(4, ALONE)), TypeError, r"gather\(\)"),
        (lambda: sharding.get_named_sharding_from_shape((4,), 1), ValueError, "no axis 1"),
        (
            lambda: sharding.create_named_sharded_matrix((4,), 0, 0, int, "tpu"),
            ValueError,
            "no backend 'tpu'",
        ),
    ],
)
def test_misuse_is_named(misuse, error, words):
    with pytest.raises(error, match=words):
        misuse()


def test_on_four_ranks(mpi, tmp_path):
    whole = np.arange(7 * 5 * 3).reshape(7, 5, 3)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(whole).astype(">i8"))
    np.save(tmp_path / "short.npy", whole)
    (tmp_path / "short.npy").write_bytes((tmp_path / "short.npy").read_bytes()[:-8])
    done = mpirun(4, HERE / "api_on_ranks.py", tmp_path)
    assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.iterdir())) == 3

    load = "import sys; from triode.sharding import *; import numpy as np\n"
    load += "a = load(sys.argv[1], get_named_sharding_from_shape((7, 5, 3), 1))\n"
    load += "assert np.array_equal(a.local, np.load(sys.argv[1])[a.index])"
    assert mpirun(3, "-c", load, tmp_path / "saved é.npy").returncode == 0


def test_one_rank_compiles(mpi, tmp_path):
    (tmp_path / "c++").write_text(f'#!/bin/sh\necho "$1" >>{tmp_path}/calls\nexec c++ "$@"\n')
    (tmp_path / "c++").chmod(0o755)
    done = mpirun(
        3, HERE / "on_ranks.py", "3", "cpu", "relax", TRIODE_COMPILER=str(tmp_path / "c++")
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "calls").read_text().split().count("-o") == 1


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page.stem == "gpu-and-cluster"], ids=lambda page: page.name
)
def test_the_manuals_python_prints_what_it_says(mpi, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(page, tmp_path)
    (command,) = [block.text for block in blocks(page) if block.text.startswith("mpirun")]
    count, script = re.fullmatch(r"mpirun -n (\d+) python (\S+)\n", command).groups()
    done = mpirun(count, script)
    assert done.returncode == 0, done.stderr
    said = re.findall(r"print\(.*\)  # (.*)", Path(script).read_text())
    assert said and done.stdout.splitlines() == said
    assert np.isclose(np.load("u.npy").sum(), 1)
