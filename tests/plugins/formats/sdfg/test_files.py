"""Graphs written out here: what the reader recovers, and what it refuses. And round trips."""

import gzip
import json
import pickle

import numpy as np
import pytest
from oracle import assert_same, load, programs

import triode


def code(text):
    return {"string_data": text, "language": "Python"}


def state(statement=None):
    """It runs `statement` on `x`, the one element of `a`, and stores `y` there."""
    if statement is None:
        return {"type": "SDFGState", "nodes": [], "edges": []}
    subset = {"type": "Range", "ranges": [{"start": "0", "end": "0", "step": "1"}]}
    memlet = {"data": {"type": "Memlet", "attributes": {"data": "a", "subset": subset}}}
    access = {"type": "AccessNode", "attributes": {"data": "a"}}
    tasklet = {"type": "Tasklet", "label": "work", "attributes": {"code": code(statement)}}
    return {
        "type": "SDFGState",
        "nodes": [access, tasklet, access],
        "edges": [
            {"src": "0", "dst": "1", "dst_connector": "x", "attributes": memlet},
            {"src": "1", "dst": "2", "src_connector": "y", "attributes": memlet},
        ],
    }


def edge(source, target, condition="1", **assignments):
    data = {"attributes": {"condition": code(condition), "assignments": assignments}}
    return {"src": str(source), "dst": str(target), "attributes": {"data": data}}


def graph(states, *edges):
    array = {"type": "Array", "attributes": {"dtype": "int64", "shape": ["1"]}}
    attributes = {"name": "g", "_arrays": {"a": array}, "symbols": {"n": "int64"}}
    return {"type": "SDFG", "attributes": attributes, "nodes": states, "edges": edges}


@pytest.fixture
def read(tmp_path):
    def program_of(contents):
        path = tmp_path / "g.sdfg"
        path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
        return triode.load(path)

    return program_of


def result(program, start, **symbols):
    a = np.array([start])
    program(a=a, **symbols)
    return a[0]


@pytest.mark.parametrize(("statement", "expected"), [("x / 2", -3), ("x // 2", -3), ("x % 2", -1)])
def test_tasklets_have_the_arithmetic_of_cpp(read, statement, expected):
    packed = gzip.compress(json.dumps(graph([state(f"y = {statement}")])).encode())
    assert result(read(packed), -7) == expected


def test_a_guard_and_a_cycle_make_a_counted_loop(read):
    states = [state(), state(), state("y = x + i"), state()]
    edges = [
        edge(0, 1, i="0"),
        edge(1, 2, "i < n"),
        edge(2, 1, i="i + 1"),
        edge(1, 3, "not (i < n)"),
    ]
    program = read(graph(states, *edges))
    assert "(i in 0:n)" in str(program)
    assert [result(program, 0, n=n) for n in (0, 1, 5)] == [0, 0, 10]


def test_a_cycle_with_two_entries_is_dispatched(read):
    states = [state(), state("y = x + 1"), state("y = x * 2")]
    edges = [edge(0, 1, "n > 0"), edge(0, 2, "n <= 0"), edge(1, 2), edge(2, 1, "a[0] < 20")]
    program = read(graph(states, *edges))
    assert [result(program, 1, n=n) for n in (1, 0)] == [22, 30]


def with_node(**changes):
    changed = graph([state("y = x")])
    changed["nodes"][0]["nodes"][1].update(changes)
    return changed


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (pickle.dumps(graph([])), "pickle, which is never loaded"),
        (b'{"type": "SDFG", ', "malformed: parse error at line 1, column 18"),
        (gzip.compress(b"{}")[:-6], "truncated or damaged"),
        ({"type": "Memlet"}, "does not hold an SDFG"),
        (with_node(type="RTLTasklet"), "the RTLTasklet 'work': this kind of node is not supported"),
        (with_node(type="LibraryNode", classpath="x.Fancy"), "'work': the library node 'x.Fancy'"),
        (graph([state("y = z")]), "'work'.*'z'"),
        (graph([state()], edge(0, 7)), "malformed|no block"),
    ],
    ids=range(8),
)
def test_refusals(read, contents, message):
    with pytest.raises(triode.CompileError, match=message):
        read(contents)


@pytest.mark.parametrize("optimised", [False, True], ids=["plain", "optimised"])
@pytest.mark.parametrize("path", programs("cases"), ids=lambda path: path.stem)
def test_a_numpy_program_survives_export_and_import(path, optimised, tmp_path):
    module = load(path)
    expected, arguments = module.inputs(), module.inputs()
    wanted = module.kernel(*expected)
    program = triode.jit(module.kernel).program(*arguments)
    if optimised:
        program.optimize()
    program.save(tmp_path / "p.sdfg")
    graph = triode.SDFG.of(triode.load(tmp_path / "p.sdfg")._graph.copy("interpreter"))
    # A name that DaCe reserves has an underscore added.
    known = {*graph.arrays, *graph.symbols}
    inputs = program._graph.inputs(*arguments)
    got = graph._graph.run(**{(k if k in known else k + "_"): v for k, v in inputs.items()})
    assert_same(arguments, expected)
    as_tuple = lambda value: value if isinstance(value, tuple) else (value,)  # noqa: E731
    for one, other in zip(as_tuple(got), as_tuple(wanted), strict=True):
        assert_same(one, other if other is None else np.atleast_1d(other))
