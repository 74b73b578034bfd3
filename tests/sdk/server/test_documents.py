"""The workbench's own routes: documents, arguments and long output."""

import json
from pathlib import Path

import pytest
from ranks import HAS_MPI

REPORT = """
import numpy as np

def kernel(label, a, mask, options, pair, steps):
    extra = 0 if mask is None else mask[0]
    print(label, a.shape, extra, options["dt"], options["mode"], pair[0], pair[1].sum(), steps)

def inputs():
    options = {"mode": "fast", "dt": 0.5}
    return "heat", np.ones(20), None, options, (3, np.arange(30.0)), 7
"""


def output_of(server, text, arguments=""):
    source = {"name": "p.py", "files": {"p.py": text}, "arguments": arguments}
    ticket = server.finished("time", source=source, steps=[])["ticket"]
    return server.post("/workbench/follow", ticket=ticket)["output"], ticket


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        ("", "heat (20,) 0 0.5 fast 3 435.0 7"),
        ("steps = 9, options.dt = 0.25, a = float64[40]", "heat (40,) 0 0.25 fast 3 435.0 9"),
    ],
)
def test_inputs_of_every_kind_go_to_their_own_parameters(server, arguments, printed):
    assert printed in output_of(server, REPORT, arguments)[0]


@pytest.mark.parametrize(
    ("parameters", "shown"), [("a, b", "a, b"), ("given", "given['a'], given['b']")]
)
def test_inputs_may_return_a_dict(server, parameters, shown):
    text = f"def kernel({parameters}):\n    print({shown})\n"
    text += "def inputs():\n    return {'b': 2, 'a': 1}\n"
    assert "\n1 2\n" in output_of(server, text)[0]


def view_of(server, text, arguments=""):
    source = {"name": "p.py", "files": {"p.py": text}, "arguments": arguments}
    return server.post("/workbench/ask/view", source=source)


def test_what_inputs_cannot_return_is_told(server):
    text = "def kernel(n, p):\n    return n\ndef inputs():\n    return 1, list(range(99))\n"
    assert "value 2 is something else" in view_of(server, text)["error"]


SHOW = """
from collections import namedtuple
Point = namedtuple("Point", "x y")
def kernel(a):
    print(SHOWN)
"""


@pytest.mark.parametrize(
    ("value", "shown", "printed"),
    [
        ("(1, 2.5)", "a[0], a[1]", "1 2.5"),
        ("[float32[3, 2], -4]", "a[0].shape, a[0].dtype, a[1]", "(3, 2) float32 -4"),
        ("{'k': 'a, b = int8[2]', 'n': None}", "a['k'], a['n']", "a, b = int8[2] None"),
        ("Point(y=int8(3), x=np.arange(4))", "a.x.sum(), a.y", "6 3"),
        ("2 ** 10", "a", "1024"),
        ("1e-3", "a", "0.001"),
        ("float64 [ 2,3 ]", "a.shape", "(2, 3)"),
    ],
)
def test_an_argument_may_be_an_expression(server, value, shown, printed):
    assert f"\n{printed}\n" in output_of(server, SHOW.replace("SHOWN", shown), f"a = {value}")[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a = (1, 2", "'(1, 2' lacks its closing bracket"),
        ("a = [1, 2)", "closes no bracket of its kind"),
        ("a = 'text", "lacks its closing quote"),
        ("1, 2", "each argument needs its name"),
        ("a =", "'a' has no value"),
        ("a = 1, a = 2", "'a' is given twice"),
        ("a = float46[3]", "'a' cannot be made: 'float46' is not defined"),
        ("a = float64[n]", "an extent of float64[n]"),
        ("a = Point(1)", "'a' cannot be made: Point() is missing a required argument: 'y'"),
        ("a = 1 +", "'a' cannot be made"),
        ("b = 1", "kernel() has no parameter 'b'"),
    ],
)
def test_a_slip_in_the_arguments_is_blamed_on_them(server, arguments, cause):
    reply = view_of(server, SHOW.replace("SHOWN", "a"), arguments)
    assert (reply["remedy"], reply["error"][:14]) == ("arguments", "In Arguments, ")
    assert cause in reply["error"]


def test_a_slip_in_the_source_is_not(server):
    reply = view_of(server, "def kernel(a):\n    return a +\n", "a = (1, 2)")
    assert "remedy" not in reply and reply["remarks"][0]["location"]["line"] == 2


@pytest.mark.parametrize(
    ("array", "wanted"),
    [
        ("np.array([1.0, np.nan, 3.0])", {"series": [[[1, 1], [None, None], [3, 3]]]}),
        ("np.array([3 + 4j])", {"most": 5}),
        ("np.arange(6000) == 4321", {"least": 0, "most": 1}),
        (
            "np.arange(4).reshape(2, 2).T",
            {"image": {"width": 2, "height": 2, "pixels": [0, 2, 1, 3]}},
        ),
        ("np.arange(24.0).reshape(3, 2, 4)", {"slices": 3, "slice": 1, "least": 8}),
        ("np.zeros((0, 3))", {"least": None}),
    ],
)
def test_results_are_reduced_for_drawing(server, array, wanted):
    ticket = output_of(server, f"import numpy as np\ndef kernel():\n    return {array}\n")[1]
    file = server.post("/workbench/follow", ticket=ticket)["result"]["outputs"]["file"]
    drawing = server.post("/workbench/ask/draw", file=file, name="__return")
    assert {key: drawing[key] for key in wanted} == wanted


def test_a_result_that_has_gone_is_told(server):
    assert "run it again" in server.post("/workbench/result", file="1-1.npz")["error"]


def test_a_document_replaces_only_a_revision_that_the_page_has_seen(server):
    def store(revision, *bases):
        document = {"revision": revision}
        return server.post("/workbench/store", name="/a/p.py", document=document, bases=bases)

    assert [store("1"), store("2", "1"), store("3", "1"), store("4", "1", "2")] == [1, 1, 0, 1]
    assert server.send("/workbench/store", name="/a/p.py", document={}).status == 400
    assert server.post("/workbench/load", name="/a/p.py") == {"revision": "4"}


def test_a_flood_of_output_keeps_its_start_and_its_end(server):
    text = "def kernel(n):\n    for k in range(n):\n        print(k, '" + "x" * 90 + "')\n"
    shown, ticket = output_of(server, text, "n = 40000")
    assert len(json.dumps(shown)) < 80_000 and "The results agree" in shown
    whole = server.output(ticket=ticket)
    assert "\n0 xxx" in whole and "the limit of 16 MiB" in whole and whole.endswith(shown)


@pytest.mark.skipif(not HAS_MPI, reason="it needs MPI")
def test_on_ranks_the_optimiser_chooses_again(server):
    text = (Path(__file__).parents[3] / "sdk/workbench/examples/heat.py").read_text()
    source = {"name": "heat.py", "files": {"heat.py": text}}
    client = {"client_id": "on ranks"}
    server.post("preferences/set", **client, **{"execution/mpi/num_procs": 2})
    steps = server.post("/workbench/ask/auto", source=source, steps=[])

    def output(own):
        request = {"source": source, "steps": steps, "own": own, "where": "ranks"}
        return server.output(
            **client, ticket=server.post("/workbench/submit/time", **client, **request)
        )

    # In each of 20 steps, a row of 1,000 numbers goes each way.
    assert f"The ranks send {20 * 2 * 8000} bytes in all.\nrun 1" in output(0)
    assert "This version cannot divide 'u'" in output(len(steps))
