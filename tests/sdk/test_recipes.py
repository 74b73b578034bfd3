"""Matches, expansions, recipes under edits, and explanations."""

import json
import re

import numpy as np
import pytest
from oracle import PROGRAMS, define, load

import triode

X = np.arange(12.0).reshape(3, 4)


def traced(*statements):
    function = define("a, b", statements, {"np": np})
    return triode.jit(function, backend="interpreter").program(X.copy(), X.copy())


def applied(program):
    """Each step's transformation with the text of its source line, which owes nothing to labels."""
    found = []
    for line in program.explain(everything=True).split("\n\n")[0].splitlines():
        if not line.startswith(" "):
            code = line.partition(": ")[2]
        elif line.startswith("  applied "):
            found.append((code, line.split()[1]))
    return sorted(found)


def tiling_of(program, line):
    """The step that tiles the last map of a line, counting the first statement as 1."""
    return [m for m in program.matches("MapTiling") if f":{line + 1}:" in m.location][-1]


# Places

UNRELATED = [
    "t = np.arange(6.0)",
    "u = t * 2 + 1",
    "for i in range(len(t)):",
    "    for _ in range(2):",
    "        if u[i] > 3:",
    "            t[i] += u.sum()",
]


@pytest.mark.parametrize(
    "name",
    [
        "kernels/cholesky",
        "kernels/heat_2d",
        "kernels/softmax",
        "applications/kmeans",
        "applications/neural_network",
        "applications/lattice_boltzmann",
    ],
)
def test_the_recipe_of_auto_survives_unrelated_statements(name, tmp_path):
    path = PROGRAMS / f"{name}.py"
    arguments = load(path).inputs(*[8] * name.startswith("kernels"))
    original = triode.jit(load(path).kernel).program(*arguments)
    original.optimize()
    original.save_recipe(tmp_path / "steps")

    extra = "".join(f"    {line}\n" for line in UNRELATED)
    extra = re.sub(r"\b([tu])\b", r"spare_\1", extra)
    source = re.sub(r"(?m)^def kernel\(.*\):\n", lambda m: m[0] + extra, path.read_text())
    (tmp_path / path.name).write_text("# A new first line.\n" + source)
    edited = triode.jit(load(tmp_path / path.name).kernel).program(*arguments)
    edited.replay(tmp_path / "steps")
    assert applied(edited) == applied(original) != []


@pytest.mark.parametrize(
    "edited",
    [
        ["a[:] = b - 1", "a[:] = a + b", "a[:] = a * 3", "b[:] = b * 5"],
        ["a[:] = a * 3", "b[:] = b * 5"],
        ["b[:] = b * 5", "a[:] = a * 3", "a[:] = a + b"],
        ["a[:] = a + b", "a[:]=a*3  # thrice"],
        ["a[:] = a * 3", "a[:] = a + b", "a[:] = a * 3  # this one", "b[:] = b * 5"],
    ],
)
def test_a_place_follows_its_statement(edited):
    step = tiling_of(traced("a[:] = a + b", "a[:] = a * 3", "b[:] = b * 5"), 2)
    program = traced(*edited)
    wanted = tiling_of(program, max(k for k, text in enumerate(edited, 1) if "3" in text))
    assert program.apply(step) == str(wanted)


def test_loops_with_one_header_are_told_apart():
    first = ["for i in range(len(a)):", "    a[i, 0] = 1"]
    second = ["for i in range(len(a)):", "    b[i, 0] = 2"]
    step = traced(*first, *second).matches("LoopToMap")[1]
    swapped = traced(*second, *first)
    swapped.apply(step)
    assert str(swapped).index("map (") < str(swapped).index("loop (")
    with pytest.raises(triode.CompileError, match="(?s)there is nothing at.*did you mean"):
        traced(*first).apply(step)


def test_a_place_inside_an_edited_loop_is_found():
    step = tiling_of(traced("for i in range(len(a)):", "    a[i] = b[i] * 3"), 2)
    program = traced("for i in range(1, len(b)):", "    b[i, 0] = 0", "    a[i] = b[i] * 3")
    assert program.apply(step).startswith("MapTiling at for_i")


def test_calls_of_one_helper_are_told_apart():
    helper = ["def double(v):", "    v *= 2"]
    step = traced(*helper, "double(a)", "double(b)").matches("MapTiling")[-1]
    program = traced(*helper, "double(b)", "double(a[1:])", "double(a)")
    program.apply(step)
    assert re.search(r"i_tile[^}]*b\[i, j\] = ", str(program))


def test_a_fusion_keeps_its_partner():
    statements = ["c = a * 2", "d = c + 1", "return d"]
    (step,) = traced(*statements).matches("MapFusion")
    program = traced(statements[0], "b[0] = c[1]", *statements[1:])
    assert len(program.matches("MapFusion", at="c")) == 2
    assert re.fullmatch(r"MapFusion at c@\S+ with d@\S+", program.apply(step))


def test_a_place_that_is_gone_or_ambiguous_is_an_error():
    step = tiling_of(traced("a += 1", "a += 2"), 2)
    with pytest.raises(
        triode.CompileError, match=r"(?s)changed or removed.*did you mean 'a@.*\+= 3"
    ):
        traced("a += 1", "a += 3").apply(step)
    with pytest.raises(triode.CompileError, match="moved, repeated or removed"):
        traced("a += 2", "a += 2").apply(step)
    with pytest.raises(triode.CompileError, match="(?s)'a' is ambiguous.*did you mean"):
        traced("a[:] = 1", "a[:] = 2").apply("MapTiling", at="a")
    assert traced("a[:] = 1", "b[:] = 2").apply("MapTiling", at="b").startswith("MapTiling at b@")


def test_a_misspelt_place_gets_a_whole_one_suggested():
    program = traced(
        "for row in range(len(a)):", "    for col in range(4):", "        a[row, col] = 1"
    )
    with pytest.raises(triode.CompileError, match=r"did you mean 'for_row@\w+/for_col@\w+'"):
        program.apply("LoopToMap", at="for_row/for_cl")


def test_a_recipe_is_replayed_wholly_or_not_at_all(tmp_path):
    program = traced("a[:] = 1")
    before = str(program)
    (tmp_path / "steps").write_text("triode recipe 2\nMapTiling at a\nMapTiling at c\n")
    with pytest.raises(triode.CompileError, match="steps:3"):
        program.replay(tmp_path / "steps")
    assert (str(program), program.recipe) == (before, [])


# The driver

SOURCE = """\
def kernel(A, x):
    C = A @ A
    for i in range(1, len(x)):
        s = x[i - 1]
        x[i] = s + C[i, 0]
    D = A + 1
    return D * 2
"""


@pytest.fixture
def drive(triode_cli, tmp_path):
    (tmp_path / "k.py").write_text(SOURCE)
    np.savez(tmp_path / "in.npz", A=np.arange(100.0).reshape(10, 10), x=np.ones(10))

    def run(command, *args, file="k.py", status=0):
        done = triode_cli(command, file, "-i", "in.npz", *args, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


def test_a_refusal_shows_both_accesses_with_their_lines(drive, tmp_path):
    drive("compile", "-O0", "-o", "k.tir")
    inputs = dict(np.load(tmp_path / "in.npz"))
    (match,) = triode.load(tmp_path / "k.py", inputs=inputs).matches("LoopToMap")
    (item,) = json.loads(drive("matches", "--only", "LoopToMap", "--json"))
    for text in [
        drive("matches", "--refused", "--only", "LoopToMap"),
        drive("opt", "--apply", "LoopToMap", status=1),
        match.details,
        str(item["remarks"]),
    ]:
        assert "s = x[i - 1]" in text
        assert "x[i] = s + C[i, 0]" in text
    assert sorted(remark["location"]["line"] for remark in item["remarks"]) == [4, 5]


def test_a_recipe_serves_the_source_and_its_graph(drive, tmp_path):
    optimised = drive("opt", "--auto", "--save-recipe", "steps")
    assert drive("opt", "--recipe", "steps") == optimised
    drive("compile", "-O0", "-o", "k.tir")
    assert drive("opt", "--recipe", "steps", file="k.tir") == optimised


def test_an_expansion_is_a_step(drive):
    listed = re.findall(r"(?m)^matmul\.\w+ at C@\S+", drive("matches"))
    expected = drive("run", "--backend", "interpreter")
    for step in listed:
        name = step.split()[0].split(".")[1]
        assert f'[implementation = "{name}"]' in drive("opt", "--apply", step, "--save-recipe", "r")
        assert drive("run", "--recipe", "r", "--backend", "interpreter") == expected
    assert any(step.startswith("matmul.pure") for step in listed)
    expanded = drive("opt", "--apply", "matmul.pure(now=true) at C", "--apply", "MapTiling at C")
    assert "call matmul" not in expanded
    assert "i_tile" in expanded
    assert "did you mean 'matmul.pure'" in drive("opt", "--apply", "matmul.pur", status=1)


def test_explain_groups_by_line_and_counts(drive):
    text = drive("explain")
    reason = "line 5 writes elements of 'x' that another iteration may read"
    assert f"  stays sequential (no LoopToMap): {reason}\n" in text
    assert re.search(r"k.py:6: D = A \+ 1\n  needs fewer temporary arrays \(.*Fusion", text)
    assert "what runs\n  matmul at k.py:2\n  sequential loop at k.py:5\n" in text
    assert re.search(r"refused LoopToMap at .*x\[i - 1\]", drive("explain", "--all"))
    assert "TaskletFusion" not in text
    assert "applied TaskletFusion at " in drive("explain", "--all")

    report = json.loads(drive("explain", "--json"))
    assert report["before"]["operations"]["value"] == 2 * 1000 + 9 + 2 * 100
    assert re.fullmatch(r"2 A\S+\^3 \+ x\S+", report["before"]["operations"]["formula"])
    assert report["before"]["bytes"]["value"] - report["after"]["bytes"]["value"] == 2 * 100 * 8
    assert "LoopToMap" in [item["transformation"] for item in report["refused"]]


# Figures


def figures(program):
    return re.findall(r"(?m)^  (?:before|after ) (.*)", program.explain())


def test_figures_sum_triangles_and_see_through_tiles(tmp_path):
    (tmp_path / "f.tir").write_text("""
        program f(N: index, A: f32[N, N]) {
          map (i in 0:N, j in 0:N) { A[i, j] = A[i, j] + A[i, j] }
          loop (i in 0:N) { loop (j in 0:i) { loop (k in 0:j) { A[i, j] += A[j, k] } } }
        }""")
    program = triode.load(tmp_path / "f.tir", inputs={"A": np.ones((6, 6), np.float32)})
    program.apply("MapTiling", tile_sizes=[4])
    assert (
        figures(program) == ["0.167 N^3  = 56"] * 2 + ["2 N^3  = 528"] * 2 + ["0.167 N^3  = 21"] * 2
    )


def test_unrolling_a_triangle_leaves_its_operations_alone():
    cholesky = load(PROGRAMS / "kernels/cholesky.py")
    before, after, *_ = figures(triode.jit(cholesky.kernel).program(*cholesky.inputs(20)))
    assert before == "0.333 A.shape[0]^3  = 3500"
    # Each of the 32 sums that is begun ahead of its turn takes one more addition.
    assert after == "0.333 A.shape[0]^3  = 3532"


def test_figures_name_the_loops_that_depend_on_data():
    program = traced("while a[0, 0] < 9:", "    a += b")
    assert ["trips@2" in figure for figure in figures(program)] == [True] * 6
    assert program.recipe == []
