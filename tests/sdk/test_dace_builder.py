"""DaCe's API for building and inspecting graphs."""

import copy

import numpy as np
import pytest

import triode as dace

from dace import Memlet, subsets  # isort: skip
from dace.libraries.blas import Gemm  # isort: skip
from dace.sdfg.state import ConditionalBlock, ControlFlowRegion, LoopRegion  # isort: skip
from dace.transformation import helpers  # isort: skip
from dace.transformation.dataflow import MapCollapse, MapExpansion, MapTiling  # isort: skip

N, M = dace.symbol("N"), dace.symbol("M")
rng = np.random.default_rng(1)


def graph(name="built", **shapes):
    sdfg = dace.SDFG(name)
    for array, shape in shapes.items():
        sdfg.add_array(array, shape, dace.float64)
    return sdfg


def mapped(state, ranges, code, output, wcr=None, **inputs):
    given = {name: Memlet(text) for name, text in inputs.items()}
    outputs = {"y": Memlet(output, wcr=wcr)}
    return state.add_mapped_tasklet("work", ranges, given, code, outputs, external_edges=True)


def scaling():
    sdfg = graph(A=[N, M], B=[N, M])
    _, entry, _ = mapped(
        sdfg.add_state(), {"i": "0:N", "j": "0:M"}, "y = 2 * x", "B[i, j]", x="A[i, j]"
    )
    return sdfg, entry


def entries(sdfg):
    return [node for node, _ in sdfg.all_nodes_recursive() if isinstance(node, dace.nodes.MapEntry)]


def doubles(sdfg, factor=2):
    a, b = rng.random((13, 21)), np.zeros((13, 21))
    sdfg(A=a, B=b, N=13, M=21)
    return np.array_equal(b, factor * a)


def test_subsets_and_memlets_are_read_as_dace_reads_them():
    memlet = Memlet("A[i + 1, 0:N:2, N - 1:-1:-1] -> [0:3]")
    assert memlet.subset == subsets.Range([("1 + i", "i + 1", 1), (0, N - 1, 2), (N - 1, 0, -1)])
    assert memlet.subset.size() == [1, (N - 1) // 2 + 1, N] and memlet.other_subset.size() == [3]
    assert memlet.subset.free_symbols == {"i", "N"} and Memlet().is_empty()
    assert M * N + dace.symbol("N") == N * (M + 1) and N != M and N + 2 - N == 2
    assert dace.symbolic.evaluate(dace.symbolic.pystr_to_symbolic("int_ceil(N, 4)"), {N: 9}) == 3


def test_maps_with_conflicts_constants_and_a_result():
    sdfg = graph(A=[N, M], __return=[N])
    sdfg.add_constant("WEIGHTS", np.array([0.5, 2.0]))
    first = sdfg.add_state()
    mapped(first, {"i": "0:N"}, "y = 0", "__return[i]")
    second = sdfg.add_state_after(first)
    ranges = [("i", "0:N"), ("j", (1, M - 1, 2))]
    code = "y = x * WEIGHTS[i % 2]"
    mapped(second, ranges, code, "__return[i]", "lambda a, b: a + b", x="A[i, j]")
    a = rng.integers(9, size=(4, 7)).astype(float)
    assert np.array_equal(sdfg(a), a[:, 1::2].sum(axis=1) * [0.5, 2, 0.5, 2])


def test_state_machines_and_regions(capfd):
    sdfg = graph(A=[1])
    sdfg.add_symbol("T", dace.int32)
    body = sdfg.add_state("body")
    mapped(body, {"i": "0:1"}, "y = x + t", "A[i]", x="A[i]")
    _, _, after = sdfg.add_loop(None, body, None, "t", "0", "t < T", "t + 1")

    loop = LoopRegion("halve", "k < 99", "k", "k = 0", "k = k + 1")
    sdfg.add_edge(after, loop, dace.InterstateEdge())
    choice, small = ConditionalBlock("test"), ControlFlowRegion("small")
    loop.add_node(choice, is_start_block=True)
    small.add_node(dace.sdfg.state.BreakBlock("leave"))
    choice.add_branch("A[0] < 1", small)
    mapped(loop.add_state_after(choice), {"i": "0:1"}, "y = x / 2", "A[i]", x="A[i]")

    last = sdfg.add_state_after(loop)
    show = last.add_tasklet("show", {"x"}, {}, r'printf("{%d%%} %-6.2f|%03i\n", T, x, k)')
    last.add_edge(last.add_read("A"), None, show, "x", Memlet("A[0]"))
    sdfg(A=(a := np.zeros(1)), T=5)
    assert a[0] == 0.625 and capfd.readouterr().out == "{5%} 0.62  |004\n"


def test_a_nested_graph_in_a_map_with_a_range_from_data():
    inner = graph("inner", row=[M])
    mapped(inner.add_state(), {"j": "0:M"}, "y = i + j", "row[j]")
    sdfg = graph(A=[N, M])
    sdfg.add_scalar("count", dace.int64)
    state = sdfg.add_state()
    entry, exit_ = state.add_map("rows", {"i": "0:last"})
    state.add_edge(state.add_read("count"), None, entry, "last", Memlet("count"))
    node = state.add_nested_sdfg(inner, {}, {"row"})
    state.add_nedge(entry, node, Memlet())
    state.add_memlet_path(
        node, exit_, state.add_write("A"), src_conn="row", memlet=Memlet("A[i, 0:M]")
    )
    sdfg(A=(a := np.zeros((3, 2))), count=2)
    assert a.tolist() == [[0, 1], [1, 2], [0, 0]]
    with pytest.raises(IndexError):
        sdfg(A=a, count=10**9)


def test_views_copies_and_library_nodes():
    sdfg = graph(A=[6], B=[3, 3], C=[2])
    sdfg.add_view("square", [2, 3], dace.float64)
    sdfg.add_transient("product", [2, 3], dace.float64)
    state = sdfg.add_state()
    view, product, gemm = (
        state.add_access("square"),
        state.add_access("product"),
        Gemm("g", alpha=2),
    )
    state.add_edge(state.add_read("A"), None, view, "views", Memlet("A"))
    state.add_edge(view, None, gemm, "_a", Memlet("square"))
    state.add_edge(state.add_read("B"), None, gemm, "_b", sdfg.make_array_memlet("B"))
    state.add_edge(gemm, "_c", product, None, Memlet("product"))
    total = state.add_reduce("lambda a, b: a + b", [1], 0)
    state.add_nedge(product, total, Memlet("product"))
    state.add_nedge(total, state.add_write("C"), Memlet("C"))
    a, b, c = rng.random(6), rng.random((3, 3)), np.zeros(2)
    sdfg(a, b, c)
    assert np.allclose(c, (2 * a.reshape(2, 3) @ b).sum(axis=1))


def test_edits_after_a_call_take_effect_and_copies_keep_theirs(tmp_path):
    sdfg, entry = scaling()
    compiled, other = sdfg.compile(), copy.deepcopy(sdfg)
    assert doubles(sdfg)
    sdfg.simplify()
    (tasklet,) = sdfg.start_state.successors(entry)
    tasklet.code = dace.properties.CodeBlock("y = 3 * x")
    assert doubles(sdfg, 3) and doubles(compiled) and doubles(other)
    sdfg.save(tmp_path / "built.sdfg")
    assert doubles(dace.SDFG.from_file(tmp_path / "built.sdfg"), 3)


def test_transformations_apply_to_its_nodes():
    sdfg, entry = scaling()
    helpers.permute_map(entry, [1, 0])
    helpers.tile(sdfg, entry, False, False, i=4)
    assert [node.params for node in entries(sdfg)] == [["j", "i"], ["tile_i"]] and doubles(sdfg)
    with pytest.raises(ValueError, match="MapCollapse cannot be applied"):
        MapCollapse.apply_to(sdfg, outer_map_entry=entry, inner_map_entry=entry)
    MapExpansion.apply_to(sdfg, map_entry=entry)
    assert len(entries(sdfg)) == 3 and doubles(sdfg)
    MapTiling.apply_to(sdfg, {"tile_sizes": [2]}, map_entry=entries(sdfg)[1])
    assert len(entries(sdfg)) == 4 and doubles(sdfg)
    entry.range = subsets.Range.from_string("0:1, 0:1")
    with pytest.raises(dace.CompileError, match="edited after a transformation"):
        sdfg.validate()


@dace.program
def twice(A: dace.float64[N, M], B: dace.float64[N, M]):  # noqa: N803
    for i, j in dace.map[0:N, 0:M]:
        B[i, j] = 2 * A[i, j]


def test_a_programs_graph_can_be_inspected_timed_and_edited():
    sdfg = twice.to_sdfg()
    (entry,) = entries(sdfg)
    assert entry.map.range == subsets.Range.from_string("0:N, 0:M")
    assert sdfg.arrays["A"].shape == (N, M) and set(sdfg.symbols) == {"N", "M"}
    assert doubles(sdfg) and sdfg.get_latest_report() is None
    entry.map.instrument = dace.InstrumentationType.Timer
    assert doubles(sdfg.compile())
    assert sdfg.get_latest_report().durations[0, -1, -1]["SDFG twice"][0] > 0

    entry.map.range[0] = (0, 0, 1)
    a, b = np.ones((3, 3)), np.zeros((3, 3))
    sdfg(a, b)
    assert b.sum(axis=1).tolist() == [6, 0, 0]


def cyclic(sdfg, state, entry):
    state.add_nedge(state.sink_nodes()[0], state.source_nodes()[0], Memlet())


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (cyclic, "has a cycle"),
        (lambda sdfg, state, entry: sdfg.add_state(), "no one first state"),
        (lambda sdfg, state, entry: sdfg.arrays.pop("A"), "no data called 'A'"),
        (lambda sdfg, state, entry: state.remove_node(state.exit_node(entry)), "has no exit"),
        (lambda sdfg, state, entry: setattr(entry, "params", ["i", "k"]), "'j'"),
        (lambda sdfg, state, entry: state.add_nested_sdfg(sdfg, {}, {}), "in themselves"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    sdfg, entry = scaling()
    mistake(sdfg, sdfg.start_state, entry)
    assert not sdfg.is_valid()
    with pytest.raises(dace.InvalidSDFGError, match=cause):
        sdfg(A=np.ones((2, 2)), B=np.ones((2, 2)))
