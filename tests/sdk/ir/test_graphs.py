"""Reading, building and editing graphs from Python."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import triode
from triode import CompileError, ir


def smooth(x, y):
    for i in range(1, len(x) - 1):
        y[i] = (x[i - 1] + x[i + 1]) / 2
    return y.sum()


def depth(x):
    return 0 if x < 1 else 1 + depth(x / 2)


@pytest.fixture
def program():
    return triode.jit(smooth).program(np.ones(50), np.ones(50))


def first(graph, kind):
    return next(at for at in graph.walk() if isinstance(at.op, kind))


def doubling():
    g = ir.Builder("doubling")
    n = g.index("N")
    x = g.argument("x", float, [n])
    return g, n, x


def test_a_traced_graph_can_be_read(program):
    graph = program.graph
    assert graph.name == "smooth" and graph.strict and str(graph) == str(program)
    (x, y) = [one for one in graph.parameters if isinstance(one, ir.Container)]
    assert (x.name, x.dtype, x.role, len(x.shape)) == ("x", np.float64, "argument", 1)
    loop = graph.roots[0]
    match loop.op:
        case ir.Nest("loop", [dim], ir.Region(ops=[*_, ir.Tasklet(_, value), ir.Tasklet(target)])):
            assert target.container == y and target.index == [dim.index]
            assert value.function == "div" and value.operands[1].value == 2.0
        case _:
            raise AssertionError(loop.op)
    assert loop.op.reads == [x] and loop.op.writes == [y] and "test_graphs.py:" in loop.op.location
    inner = loop.children[-1]
    assert inner.parent.place == loop.place and graph.find(inner.place).op.label == inner.op.label
    assert inner.proves(dim.index < x.shape[0]) and not inner.proves(dim.index > 1)
    assert ir.iterations_independent(loop) and not ir.may_share(x, y, loop)
    assert "the write to 'y[i]'" in ir.independent(loop, graph.roots[-2]).reason


def test_a_built_graph_runs_and_optimises():
    g = ir.Builder("statistics")
    n, m = g.index("N"), g.index("M")
    a, rows = g.argument("a", "float32", [n, m]), g.argument("rows", np.int32, [n])
    g.require(m >= 1)
    peaks, count = g.temporary("peaks", np.float32, [n]), g.temporary("count", int)
    g.assign(count, 0)
    with g.loop(i=n) as i:
        row = g.let("row", rows[i])
        g.assign(peaks[i], -np.inf)
        with g.reduce(j=m) as j:
            g.accumulate(peaks[i], ir.apply("sqrt", abs(a[row, j])) * 2, "max")
        with g.if_((peaks[i] > 1) & rows[i].ne(0)):
            g.accumulate(count, 1)
        with g.else_():
            g.assign(peaks[i], 0)
    g.return_(peaks, count)
    program = triode.Program(g.graph())

    a = np.random.default_rng(1).normal(size=(9, 2)).astype(np.float32)
    rows = np.int32([3, 0, 8, 8, 1, 2, 5, 0, 4])
    wanted = (np.sqrt(abs(a[rows])) * 2).max(axis=1)
    wanted[(wanted <= 1) | (rows == 0)] = 0
    for _ in range(2):
        peaks, count = program(a=a, rows=rows)
        assert np.array_equal(peaks, wanted) and count == np.count_nonzero(wanted)
        program.optimize()
    with pytest.raises(IndexError, match="index 9 is out of bounds"):
        program(a=a, rows=rows + 1)


def test_only_subscripts_without_a_proof_are_checked():
    g, n, x = doubling()
    with g.map(i=(1, n)) as i:
        g.assign(x[i], 2 * x[i])
    assert "check" not in str(g.graph())
    with g.map(i=n) as i:
        g.assign(x[i * 1_000_000_000], 0)
    with pytest.raises(IndexError):
        triode.Program(g.graph())(x=np.ones(5))
    with pytest.raises(IndexError):
        triode.Program(ir.parse("program p(N: index, x: f64[N]) { x[N * N] = 1.0 }"))(x=np.ones(5))


def test_an_edit_takes_effect_and_keeps_the_functions_arguments(program, tmp_path):
    before = program.graph
    store = before.roots[0].children[-1]
    with program.edit() as rewriter:
        rewriter.replace(store, store.op.replace(value=store.op.value + 1))
    assert program(np.ones(50), np.zeros(50)) == 96
    assert str(before) != str(program) and first(program.graph, ir.Tasklet).op.location
    assert program.optimize() and program(np.ones(50), np.zeros(50)) == 96
    with pytest.raises(CompileError, match="no recipe can repeat"):
        program.save_recipe(tmp_path / "x.recipe")


def test_an_edit_within_a_function():
    program = triode.jit(depth).program(9.0)
    inside = [at for at in program.graph.walk() if "()/" in at.place]
    base = next(at for at in inside if isinstance(at.op, ir.Branch))
    with program.edit() as rewriter:
        rewriter.replace(base, [ir.Check(ir.constant(False, bool), "KeyError", "here"), base.op])
    with pytest.raises(KeyError, match="here"):
        program(9.0)


def test_a_copy_can_stand_beside_its_original(program):
    loop = program.graph.roots[0]
    with program.edit() as rewriter:
        rewriter.replace(loop, [loop.op, loop.op.substitute({})])
    assert str(program).count("loop") == 2 and program(np.ones(50), np.zeros(50)) == 48


def test_a_pattern_finds_its_captures():
    program = triode.jit(lambda x: np.cumsum(x * 2)).program(np.ones(50))
    found = program.graph.matches(ir.match.loop("outer").containing(ir.match.op("inner")))
    assert found and all(one["inner"].parent.place == one["outer"].place for one in found)


def wrong_edits(program):
    graph = program.graph
    store, loop, result = first(graph, ir.Tasklet), graph.roots[0], graph.roots[-1]
    (x,) = loop.op.reads
    other = triode.jit(smooth).program(np.ones(50), np.ones(50)).graph
    return {
        "another graph": lambda rw: rw.erase(other.roots[0]),
        "overlaps": lambda rw: (rw.erase(loop), rw.erase(store)),
        "not defined here": lambda rw: rw.replace(loop, store.op),
        "only read": lambda rw: rw.replace(loop, ir.Tasklet(x[0], 1)),
        "what a program returns": lambda rw: rw.replace(result, ir.Return([x])),
        "loops to leave": lambda rw: rw.replace(store, ir.Exit("break", 2)),
        "no plugin provides": lambda rw: rw.replace(loop, ir.Call("matmull", [], [])),
        "call of 'matmul' is wrong": lambda rw: rw.replace(loop, ir.Call("matmul", [x.whole], [])),
    }


def test_a_wrong_edit_changes_nothing(program):
    before = str(program)
    for cause, edit in wrong_edits(program).items():
        with pytest.raises(CompileError, match=cause), program.edit() as rewriter:
            edit(rewriter)
        assert str(program) == before
    with pytest.raises(CompileError, match="takes no more"):
        rewriter.erase(program.graph.roots[0])
    with pytest.raises(CompileError, match="has changed since"), program.edit():
        program.optimize()


def test_an_edit_that_leaves_the_bounds_raises_when_it_runs(program):
    loop = program.graph.roots[0]
    (dim,) = loop.op.dims
    with program.edit() as rewriter:
        rewriter.replace(loop, loop.op.replace(dims=[ir.Dim(dim.index, 1, dim.end + 10**9)]))
    with pytest.raises(IndexError):
        program(np.ones(50), np.ones(50))


def repeated(step, value):
    for _ in range(100_000):
        value = step(value)


@pytest.mark.parametrize(
    ("mistake", "kind", "cause"),
    [
        (lambda n, x: x[0, 0], CompileError, "has 1 axes, not 2"),
        (lambda n, x: x[x[0]], CompileError, "give it a symbol"),
        (lambda n, x: x[0.5], CompileError, "not a value of type i64"),
        (lambda n, x: x[0] + n, CompileError, "'add' needs"),
        (lambda n, x: ir.constant(1, "u8") + 256, CompileError, "not a value of type u8"),
        (lambda n, x: bool(n > 0), TypeError, "no value yet"),
        (lambda n, x: list(x), TypeError, "not iterable"),
        (lambda n, x: ir.Branch(n == 0, []), TypeError, "incompatible"),
        (lambda n, x: ir.Tasklet(n, 1), CompileError, "not an element"),
        (lambda n, x: ir.Tasklet(x[0], 1, "sub"), CompileError, "not a reduction"),
        (lambda n, x: ir.Dim(n + 1, 0, 1), CompileError, "not a symbol"),
        (lambda n, x: ir.Nest("mapp", [], []), CompileError, "none of map, reduce, loop"),
        (lambda n, x: ir.apply("select"), CompileError, "takes 3 operands"),
        (lambda n, x: ir.temporary("t", "U5"), TypeError, "incompatible"),
        (lambda n, x: ir.Graph("g", [x], []), CompileError, "'N' is not defined"),
        (lambda n, x: ir.Graph("g", [n, ir.symbol("N")], []), CompileError, "two parameters"),
        (lambda n, x: repeated(lambda e: e * e, x[0]), CompileError, "store its parts"),
        (lambda n, x: repeated(lambda e: e % n + 1, n + 1), CompileError, "name some with a Let"),
        (lambda n, x: repeated(lambda op: ir.While([op]), ir.Return()), CompileError, "200 deep"),
    ],
)
def test_a_mistake_raises(mistake, kind, cause):
    with pytest.raises(kind, match=cause):
        mistake(*doubling()[1:])


@pytest.mark.parametrize("seed", range(3))
def test_random_misuse_crashes_nothing(seed):
    script = Path(__file__).with_name("misuse.py")
    printed = subprocess.check_output([sys.executable, script, str(seed), "20000"], text=True)
    successes, kinds = map(int, printed.split()[-2:])
    assert successes > 5000 and kinds > 20
