"""A sample of each version of each stored format. These files are never changed or made again.

The programs in sdk/examples and in the manual do the same for the APIs.
"""

import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from oracle import load
from serving import Server

import triode

HERE = Path(__file__).parent
spread = load(HERE / "spread.py").spread


def expected(u):
    for _ in range(3):
        u[1:-1] = 0.5 * (u[2:] + u[:-2])
    return np.sort(u)[-1]


@pytest.mark.parametrize("recipe", ["v1.recipe", "v2.recipe", "v3.recipe"])
def test_graphs_and_recipes(recipe):
    program = triode.load(HERE / "v1.tir")
    assert len(program.replay(HERE / recipe)) == 2
    u = np.arange(40.0) ** 2
    v = u.copy()
    assert program(u=u, steps=3) == expected(v)
    assert list(u) == list(v)


SPREAD = {"a": np.arange(3000.0).reshape(150, 20) / 7000, "weights": np.arange(150.0) / 7}


@pytest.mark.parametrize(
    ("graph", "strict"), [("v1.tir", False), ("v1.strict.tir", True), ("v2.tir", True)]
)
def test_a_graph_keeps_its_arithmetic(graph, strict):
    assert ("strict" in str(triode.load(HERE / graph))) == strict


@pytest.mark.parametrize("graph", ["v1.strict.tir", "v2.tir"])
def test_strict_graphs(graph):
    assert triode.load(HERE / graph)(**SPREAD) == pytest.approx(spread(**SPREAD), 1e-14)


@pytest.mark.parametrize("fp", ["strict", "fast"])
def test_what_auto_chose_for_a_function_when_fast_was_the_default(fp):
    compiled = triode.jit(spread, recipe=HERE / "v2.spread.recipe", optimize=False, fp=fp)
    assert compiled(**SPREAD) == pytest.approx(spread(**SPREAD), 1e-14)


def test_a_recipe_for_operations_that_have_since_been_corrected(capfd):
    rings = load(HERE / "rings.py").rings
    arguments = np.arange(1000.0) % 77, np.arange(1000.0) / 7
    compiled = triode.jit(rings, recipe=HERE / "v2.rings.recipe", optimize=False)
    assert list(compiled(*arguments)) == list(rings(*arguments))
    assert "of the 67 steps of a recipe of an earlier release" in capfd.readouterr().err


def test_an_earlier_recipe_for_another_function_changes_nothing_and_says_so(capfd):
    assert triode.jit(spread).program(**SPREAD).replay(HERE / "v2.rings.recipe") == []
    assert "saved for another function? The first: there is nothing at" in capfd.readouterr().err


def test_settings(triode_cli):
    variables = os.environ | {"TRIODE_CONFIG": str(HERE / "v1.settings.json")}
    done = triode_cli("doctor", env=variables)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "77 MiB" in triode_cli("cache", env=variables).stdout


def test_the_servers_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "server.sqlite")) as database:
        database.executescript((HERE / "v1.server.sql").read_text())
    with Server(tmp_path) as server:
        assert "kept output" in server.output(ticket=1)
        assert "was waiting" in server.output(ticket=2)
        assert server.post("preferences/set")["compiler"]["fp"] == "strict"
        document = server.post("/workbench/load", client_id="workbench", name="twice.py")
        steps = [version["step"] for version in document["versions"][1:]]
        view = server.post("/workbench/ask/view", source=document["source"], steps=steps)
        assert (document["format"], view["taken"]) == (1, 1)


def test_a_message_keeps_its_braces(tmp_path):
    triode.load(HERE / "v1.braces.tir").save(tmp_path / "again.tir")
    for path in HERE / "v1.braces.tir", tmp_path / "again.tir":
        with pytest.raises(ValueError, match=re.escape("{{n}} is 7, not in {0, 4} or {}")):
            triode.load(path)(n=7)


def test_a_folders_list_of_results(triode_cli, tmp_path):
    shutil.copy(HERE / "v1.results.json", tmp_path / ".triode-results.json")
    (tmp_path / "u.npy").write_text("four")
    os.utime(tmp_path / "u.npy", ns=(0, 1798000000_000000500))
    done = triode_cli("run", HERE / "v1.braces.tir", "-D", "n=1", "-o", f"{tmp_path}/")
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "u.npy").exists()


@pytest.mark.parametrize(
    ("step", "function"),
    [("fft.KISS", lambda x: np.fft.fft(x)), ("sort.radix", lambda x: np.sort(x))],
)
def test_a_recipe_may_name_an_expansion_as_its_release_did(step, function):
    x = np.cos(np.arange(40.0))
    program = triode.jit(function).program(x)
    assert len(program.replay([step])) == 1
    assert program(x=x) == pytest.approx(function(x))
