"""The workbench's own routes: documents, arguments and long output."""

import json

import pytest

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
    ticket = server.post("/workbench/submit/time", source=source, steps=[])
    news = {"ended": None, "next": 0}
    while news["ended"] is None:
        news = server.post("/workbench/follow", ticket=ticket, **{"from": news["next"]})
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


def test_what_inputs_cannot_return_is_told(server):
    text = "from collections import namedtuple\nP = namedtuple('P', 'x y')\n"
    text += "def kernel(n, p):\n    return p.y\ndef inputs():\n    return 1, P(2, 3)\n"
    reply = server.post("/workbench/ask/view", source={"name": "p.py", "files": {"p.py": text}})
    assert "its value 2 is something else" in reply["error"]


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
