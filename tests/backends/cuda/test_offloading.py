"""What the generated code does on the device: its launches, transfers, barriers and subscripts."""

import re

import numpy as np
import pytest
from graphs import loaded
from oracle import FDTD, PROGRAMS, agree, assert_same, load

import triode
from triode import cuda

HEAT = load(PROGRAMS / "kernels" / "heat_2d.py")


def optimised(function, *arguments):
    program = triode.jit(function, backend="cuda").program(*arguments)
    program.optimize()
    return program


def kernels_of(program):
    """Without the prelude before them or the host's code after."""
    source = program.source("cuda").split("#ifndef __CUDACC_RTC__")[0]
    return source[source.index("__global__") :]


def test_fdtd_moves_no_field_in_its_time_loop(standin):
    fdtd, n = load(FDTD), 14
    counts = []
    for steps in (2, 60):
        standin.reset()
        agree(fdtd.kernel, lambda steps=steps: fdtd.inputs(n, steps), "cuda")
        counts.append((standin.bytes_to_device, standin.bytes_to_host, standin.launches))
    (up, down, few), (up_again, down_again, many) = counts
    field = 8 * n**3
    assert up == up_again and up // field == 8
    assert down == down_again and down // field == 6
    assert many - few == 58 * 3
    assert standin.graph_launches > 0


def test_only_what_the_host_needs_comes_back(standin):
    def norm(x, scratch):
        y = np.exp(x) + scratch[0]
        return np.sqrt(np.sum(y * y))

    agree(norm, lambda: (np.linspace(0, 1, 5000), np.ones(1)), "cuda")
    assert standin.bytes_to_host == 8 and standin.launches <= 2


def test_an_array_that_is_overwritten_is_not_sent(standin):
    def fill(x, y):
        y[:] = x * x

    agree(fill, lambda: (np.arange(500.0), np.ones(500)), "cuda")
    assert (standin.bytes_to_device, standin.bytes_to_host) == (4000, 4000)


def test_atomics_are_used_only_where_writes_may_meet():
    def sums(m):
        return m.sum(axis=0), m.sum(axis=1)

    def histogram(counts, bins, weights):
        np.add.at(counts, bins, weights)

    assert not re.search("atomic|Tally", kernels_of(optimised(sums, np.ones((99, 99)))))
    assert "Tally" in kernels_of(optimised(histogram, np.ones(99), np.ones(99, int), np.ones(99)))


def staged_heat():
    program = triode.jit(HEAT.kernel, backend="cuda").program(*HEAT.inputs(40))
    steps = program.optimize()
    program = triode.jit(HEAT.kernel, backend="cuda").program(*HEAT.inputs(40))
    program.replay(steps[: next(k for k, step in enumerate(steps) if "GPU" in step)])
    return program


@pytest.mark.parametrize(
    "step",
    [
        "GPUStencilTiling(tile_sizes=[8, 16])",
        "GPURegisterTiling(rows=3)",
        "AddThreadBlockMap(block_size=[16, 4])",
        "GPUTransformMap",
        "GPUTransformLocalStorage(fullcopy=true)",
    ],
)
def test_a_stencil_under_each_transformation(step):
    program = staged_heat()
    program.apply(step)
    assert_same(program(*HEAT.inputs(40)), HEAT.kernel(*HEAT.inputs(40)))


def smooth_rows(a, b, steps):
    for _ in range(steps):
        b[:] = a / a.sum(axis=1, keepdims=True)
        a[1:] = b[1:] + b[:-1]


@pytest.mark.parametrize(
    "step",
    [
        "WarpTiling",
        "GPUGridStridedTiling(max_grid_dim=3, block_dim=64)",
        "GPUPersistentKernel",
        "CopyToDevice",
        "GPUTransformSDFG(sequential_innermaps=true)",
    ],
)
def test_a_loop_under_each_transformation(step):
    def inputs():
        return np.random.default_rng(0).random((20, 45)), np.zeros((20, 45)), 3

    agree(smooth_rows, inputs, "cuda", recipe=[step], optimize=False)


def test_copies_that_are_local_to_a_loop_get_their_kernel(tmp_path):
    program = loaded(
        """program p(N: index, a: f64[N]) {
          loop (t in 0:3) { map (i in 0:N) { a[i] = a[i] * 2.0 } }
        }""",
        tmp_path,
        "cuda",
    )
    program.apply(program.matches("CopyToDevice")[-1])
    a = np.arange(100.0)
    program(a=a)
    assert_same(a, np.arange(100.0) * 8)
    assert "__global__" in kernels_of(program)


def test_guarded_fusion_of_maps_that_share_an_index(tmp_path):
    program = loaded(
        """program p(N: index, a: f64[N], B: f64[N, N]) {
          map (i in 0:N) {
            a[i] = 1.0
            map (k in 0:N) { B[k, i] = f64(k) }
          }
        }""",
        tmp_path,
        "cuda",
    )
    program.apply("MapLoopInterchange")
    program.apply("GuardedMapFusion")
    a, b = np.zeros(5), np.zeros((5, 5))
    program(a=a, B=b)
    assert_same((a, b), (np.ones(5), np.arange(5.0)[:, None] * np.ones(5)))


def test_removing_a_barrier_is_noticed(standin):
    program = staged_heat()
    program.apply("GPUStencilTiling(tile_sizes=[4, 32])")
    assert "__shared__" in kernels_of(program) and "team.sync();" in kernels_of(program)
    # The first keeps a tile from being overwritten, and the second from being read too soon.
    standin.dropped_barrier = 2
    with pytest.raises(AssertionError, match="Not equal"):
        assert_same(program(*HEAT.inputs(40)), HEAT.kernel(*HEAT.inputs(40)))


@pytest.mark.parametrize("number", [1, 2, 3])
def test_removing_any_transfer_is_noticed(number, standin):
    def axpy(x, y):
        y += 2 * x

    standin.dropped_copy = number
    with pytest.raises(AssertionError, match="Not equal"):
        agree(axpy, lambda: (np.ones(99), np.ones(99)), "cuda")
    assert standin.copies == 3


def test_subscripts_widen_for_an_array_beyond_2_gib():
    def bump(x):
        x += 1

    memory = cuda.empty(2**31 + 2**27, np.uint8)
    sparse = memory[:: 2**25]
    sparse[...] = np.arange(len(sparse))
    triode.jit(bump, backend="cuda")(sparse)
    assert np.array_equal(sparse.get(), np.arange(len(sparse)) + 1)


def test_a_thread_loads_for_several_points_before_it_stores():
    def ratio(x, y):
        y[1:] /= x[:-1]

    def inputs(n):
        return np.arange(1, n + 1, dtype=np.float32), np.ones(n, np.float32)

    loads, stores = kernels_of(optimised(ratio, *inputs(99))).split("#pragma unroll\n")[1:]
    assert "gpu_x[ix" in loads and "gpu_y[ix" in loads and "gpu_x[ix" not in stores
    # The second has enough points to give a thread a whole batch, and the last a part of one.
    for n in (99, 2**20 + 77):
        agree(ratio, lambda n=n: inputs(n), "cuda", exact=True)


def test_a_load_stays_behind_the_store_or_the_check_that_it_follows():
    def kernel(x, y, where):
        for i in range(len(x)):
            x[i] = 2 * y[i]
            y[i] = x[i] + np.sqrt(x[i])
        return x[where] + y

    agree(kernel, lambda: (np.ones(500), np.arange(500.0), -np.arange(500)), "cuda", exact=True)


@pytest.mark.parametrize(("length", "allocations"), [(21, 2), (3000, 2), (7000, 3)])
def test_a_teams_row_lies_in_shared_memory_if_it_fits(length, allocations, device):
    softmax = load(PROGRAMS / "kernels" / "softmax.py").kernel
    rows = np.random.default_rng(0).random((70, length))
    before = device and device.allocations
    agree(softmax, lambda: (rows,), "cuda")
    assert not device or device.allocations - before == allocations


def test_column_sums_are_split_when_their_nest_also_has_a_total():
    def norm(v, a):
        w = v @ a
        return w, np.sum(w * w)

    def inputs():
        return np.arange(700.0), np.random.default_rng(0).random((700, 90))

    steps = triode.jit(norm, backend="cuda").program(*inputs()).optimize()
    assert any(step.startswith("ReductionSplitting") for step in steps)
    agree(norm, inputs, "cuda")


@pytest.mark.parametrize("shape", [(1, 65535 * 256 + 9, 1), (65535 * 64 + 9, 1, 1)])
def test_a_grid_that_is_too_long_for_one_launch_takes_several(shape, device, tmp_path):
    text = """program p(L: index, M: index, N: index, a: u8[L, M, N]) {
      map (i in 0:L, j in 0:M, k in 0:N) { a[i, j, k] = a[i, j, k] + u8(1) }
    }"""
    a = np.zeros(shape, np.uint8)
    loaded(text, tmp_path, "cuda")(a=a)
    assert (a == 1).all()
    assert not device or device.launches == 2


def test_the_parts_of_a_few_long_columns_are_merged_by_teams():
    def kernel(a):
        return a.sum(axis=0), a.max(axis=0)

    table = np.random.default_rng(0).integers(0, 99, (20_000, 14)).astype(float)
    agree(kernel, lambda: (table,), "cuda", exact=True)
    assert "team.reduce" in kernels_of(optimised(kernel, table))
