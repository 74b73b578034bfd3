"""Under mpirun with four ranks: FOLDER. The checks of triode.sharding that need several."""

import sys
from pathlib import Path

import numpy as np
import pytest
from ranks import agree

import triode
from triode import sharding
from triode.sharding import Mesh, NamedSharding, PartitionSpec

LINE, SQUARE = Mesh([4], ["x"]), Mesh([2, 2], ["x", "y"])
LAYOUTS = [
    NamedSharding(LINE, PartitionSpec("x")),
    NamedSharding(LINE, PartitionSpec(None, None, "x")),
    NamedSharding(SQUARE, PartitionSpec("y", None, "x")),
    NamedSharding(SQUARE, PartitionSpec(None, "y")),
    NamedSharding(SQUARE, PartitionSpec()),
]
WHOLE = np.arange(7 * 5 * 3).reshape(7, 5, 3)


def check_shards_and_resharding(_):
    for first in LAYOUTS:
        array = sharding.shard(WHOLE, first)
        assert (array.shape, array.sharding) == (WHOLE.shape, first)
        assert np.array_equal(array.local, WHOLE[array.index])
        for second in LAYOUTS:
            moved = array.reshard(second)
            assert moved.sharding == second and np.array_equal(moved.local, WHOLE[moved.index])


def check_subscripts(_):
    for layout in LAYOUTS:
        array, expected = sharding.shard(WHOLE, layout), WHOLE.copy()
        for key in (
            np.s_[2, 1:6:2, 4:2],
            np.s_[::-2, ..., 1],
            np.s_[..., ::-1],
            (6, -1, 0),
            np.s_[5:1:-3],
        ):
            assert np.array_equal(array[key], expected[key])
            array[key] = expected[key] = -3 * expected[key] + 1
            assert np.array_equal(array.gather(), expected)


def check_files(folder):
    path = folder / "saved é.npy"
    for layout in LAYOUTS:
        sharding.save(path, sharding.shard(WHOLE, layout))
        assert np.array_equal(np.load(path), WHOLE)
        for name in ("saved é.npy", "fortran.npy"):
            array = sharding.load(folder / name, layout)
            assert np.array_equal(array.local, WHOLE[array.index])
    with pytest.raises(triode.CompileError, match="cannot write .*No such file"):
        sharding.save(folder / "absent" / "x.npy", array)
    # Only the last rank finds that out for itself.
    with pytest.raises(triode.CompileError, match="truncated"):
        sharding.load(folder / "short.npy", LAYOUTS[0])


def check_fdtdx(_):
    before = sharding.created_bytes()
    field = sharding.create_named_sharded_matrix((3, 8, 5), 1.5, 1, np.float32, "cpu")
    assert field.local.shape == (3, 2, 5) and np.all(field.gather() == np.float32(1.5))
    assert field.sharding == sharding.get_named_sharding_from_shape((3, 8, 5), 1)
    assert sharding.created_bytes() - before == 120 * sharding.get_dtype_bytes(np.float32) == 480
    assert (
        sharding.pretty_print_sharding(field.sharding)
        == "NamedSharding(Mesh(shard=4), PartitionSpec(None, 'shard', None))"
    )
    assert sharding.create_named_sharded_matrix((1, 1, 8), 0, 0, int, "cpu").local.shape == (
        1,
        1,
        2,
    )
    with pytest.raises(ValueError, match="7 elements, which 4 devices do not divide"):
        sharding.create_named_sharded_matrix((7, 2), 0, 0, int, "cpu")
    uneven = sharding.create_named_sharded_matrix((7, 2), 0, 0, int, "cpu", uneven=True)
    assert len(uneven.local) == (1, 2, 2, 2)[sharding.rank()]


def swap(a, b):
    for _ in range(3):
        a, b = b + 1, a
    return a, b


def running_totals(a):
    a[:] = np.cumsum(a, axis=0)
    return a, a.reshape(-1)[3:], a[a > 20]


def check_mixed_shardings_and_fewer_rows_than_ranks(_):
    for specs in [("x",), (None, "x")], [("x",), None]:
        choices = iter(specs)
        agree(
            swap,
            lambda: (np.eye(3), np.ones((3, 3))),
            LINE,
            lambda mesh, _, left=choices: (spec := next(left)) and NamedSharding(mesh, spec),
            backend="shuffled",
        )


def check_what_cannot_be_shared_is_replicated_with_a_remark(_):
    compiled, arguments = agree(running_totals, lambda: (WHOLE * 1.0,), LINE, backend="shuffled")
    report = compiled.program(*arguments).explain()
    assert f"replicate of 'a', {4 * WHOLE.nbytes} once" in report, report


def check_results_keep_their_identity_and_names(_):
    array = sharding.shard(WHOLE, LAYOUTS[2])
    same, other = triode.jit(lambda a: (a, a + 1), backend="interpreter")(array)
    assert same is array and other.sharding == array.sharding


def check_an_exception_on_every_rank_can_be_caught(_):
    pick = triode.jit(lambda a, k: a[k[0]].sum(), backend="interpreter")
    array = sharding.shard(WHOLE, LAYOUTS[0])
    with pytest.raises(IndexError):
        pick(array, np.array([7]))
    assert pick(array, np.array([6])) == WHOLE[6].sum()
    with pytest.raises(triode.CompileError, match="reshard one of them"):
        triode.jit(swap)(array, array.reshard(LAYOUTS[2]))


if __name__ == "__main__":
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            check(Path(sys.argv[1]))
