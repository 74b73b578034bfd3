"""The routes that answer at once."""

import json
from pathlib import Path

import numpy as np
import pytest
from dace_scripts import BLEND, PRODUCTS
from oracle import FDTD
from serving import Server

import triode


def compiled(server, name="blend", **fields):
    reply = server.post("compile/dace", **fields)
    assert "error" not in reply, reply["traceback"]
    return reply["compounds"][name]


def step(name, **props):
    return {"name": name, "params": {"props": props}}


def nodes(graph, kind):
    return [
        ([0, state["id"], node["id"]], node)
        for state in graph["nodes"]
        for node in state["nodes"]
        if node["type"] == kind
    ]


def blended(graph):
    a = np.arange(10.0)
    triode.SDFG.from_json(graph)(a=a, b=np.zeros(10))
    return list(a[:3])


def test_the_catalogue(server):
    assert server.open("POST", "status").read() == b"OK"
    assert server.open("GET", "status").status == 405
    assert "Sequential" in server.get("getEnum/ScheduleType")["enum"]
    assert server.open("GET", "getEnum/Colour").status == 400
    assert "pure" in server.get("getLibImpl/dace.libraries.blas.nodes.matmul.MatMul")
    assert server.get("getLibImpl/no.such.Node") == []
    assert server.get("diode/themes") == []
    front = server.open("GET", "/")
    assert (front.status, front.getheader("Location")) == (301, "/webclient/index.html")


def test_the_public_key(tmp_path):
    with Server(tmp_path / "state", HOME=str(tmp_path)) as server:
        assert server.get("getPubSSH/") == {"pubkey": "0"}
        (tmp_path / ".ssh").mkdir()
        (tmp_path / ".ssh/id_rsa.pub").write_text("ssh-rsa AAAA")
        assert server.get("getPubSSH/") == {"pubkey": "ssh-rsa AAAA"}


def test_a_compound_has_its_graph_matches_and_code(server):
    compound = compiled(server, code=[BLEND])
    assert blended(compound["sdfg"]) == [1, 3, 5]
    assert "triode_main" in compound["generated_code"][0]
    tilings = [match for match in compound["matching_opts"] if match["opt_name"] == "MapTiling"]
    assert [match["affects"] for match in tilings] == [
        [place] for place, _ in nodes(compound["sdfg"], "MapEntry")
    ]
    assert tilings[0]["opt_params"]["tile_sizes"] == [128]
    assert tilings[0]["opt_params"]["_meta_tile_sizes"]["metatype"] == "list"
    matched = server.post("match_optimizer_patterns/", code=BLEND)
    assert matched == {"blend": {"matching_opts": compound["matching_opts"]}}


def test_a_path_gives_the_same_from_code_and_from_graphs_sent_back(server):
    path = [step("MapTiling$1", tile_sizes=[7], unknown=1), step("MapTiling", tile_sizes=[5])]
    at_once = compiled(server, code=BLEND, optpath={"blend": path})
    graph = compiled(server, code=BLEND)["sdfg"]
    for one in path:
        wrapped = [json.dumps({"blend": json.dumps(graph)})]
        graph = compiled(server, sdfg=wrapped, optpath={"blend": [one]})["sdfg"]
    assert graph == at_once["sdfg"]
    code = at_once["generated_code"][0]
    assert code.index("5 * i_tile") < code.index("7 * i_tile")
    assert blended(graph) == [1, 3, 5]


def test_edits_of_nodes_take_effect(server):
    graph = compiled(server, code=BLEND)["sdfg"]
    (_, state, entry), _ = nodes(graph, "MapEntry")[0]
    (_, _, number), tasklet = nodes(graph, "Tasklet")[0]
    code = tasklet["attributes"]["code"]["string_data"].replace("2.0", "3.0")
    edits = [
        {"state_id": state, "node_id": entry, "params": [{"schedule": "Sequential"}]},
        {"state_id": state, "node_id": number, "params": [{"attributes": {"code": code}}]},
    ]
    edited = compiled(server, code=BLEND, sdfg_props={"blend": edits})["sdfg"]
    assert blended(edited) == [1, 4, 7]
    schedules = [node["attributes"]["schedule"] for _, node in nodes(edited, "MapEntry")]
    assert schedules == ["Sequential", "Default"]
    tasklet["attributes"]["code"]["string_data"] = code
    assert blended(compiled(server, sdfg={"blend": graph})["sdfg"]) == [1, 4, 7]


def test_expanding_one_library_node_or_all(server):
    graph = compiled(server, "products", code=PRODUCTS)["sdfg"]
    (first, _), _ = nodes(graph, "LibraryNode")
    one = server.post("expand/", sdfg=graph, nodeid=first)["sdfg"]
    assert len(nodes(one, "LibraryNode")) == 1
    both = server.post("expand/", sdfg=graph)["sdfg"]
    assert nodes(both, "LibraryNode") == []
    a = np.random.default_rng(0).random((20, 20))
    np.testing.assert_allclose(triode.SDFG.from_json(both)(a=a, b=a.T.copy()), a @ a.T @ a)
    plain = nodes(graph, "AccessNode")[0][0]
    assert "not a library node" in server.post("expand/", sdfg=graph, nodeid=plain)["error"]
    assert server.post("expand/")["error"] == "SDFG not given"


def test_several_files_and_plain_numpy(server):
    main = "from other import *\n@dace.program\ndef outer(a: dace.float64[5]): blend(a, a * 0)"
    reply = server.post("compile/dace", code={"main.py": main, "other.py": BLEND})
    assert set(reply["compounds"]) == {"outer", "blend"}
    assert compiled(server, "kernel", code=FDTD.read_text())["matching_opts"]


def test_compiling_executes_nothing(server, tmp_path):
    compiled(server, code=f"open({str(tmp_path / 'ran')!r}, 'w')\n{BLEND}")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "neither 'code' nor 'sdfg'"),
        ({"code": "def f(:"}, "program.py:1"),
        ({"code": 5}, "must hold text"),
        ({"code": "import dace\ng = dace.SDFG('g')"}, "'dace.SDFG' builds a graph"),
        ({"code": {"../up.py": BLEND}}, "stay within its folder"),
        ({"code": {"/tmp/up.py": BLEND}}, "stay within its folder"),
        ({"sdfg": {"type": "SDFG", "nodes": []}}, "a bare graph"),
        ({"code": BLEND, "optpath": {"blend": [step("MapTiling$2")]}}, "matches nothing"),
        ({"code": BLEND, "optpath": {"blend": [step("MapTilling")]}}, "'MapTiling'?"),
        ({"code": BLEND, "optpath": {"other": []}}, "no such graph"),
        ({"code": BLEND, "sdfg_props": {"blend": [{"state_id": 9, "node_id": 0}]}}, "no node"),
    ],
)
def test_errors_name_their_cause(server, fields, message):
    response = server.send("compile/dace", **fields)
    assert response.status == 200
    assert message in json.load(response)["traceback"]
    assert server.send("match_optimizer_patterns/", **fields).status == (500 if fields else 400)


def test_settings_belong_to_one_client(server):
    def host(client):
        tree = server.post("preferences/get", client_id=client)
        return tree["execution"]["value"]["general"]["value"]["host"]

    changed = server.post("preferences/set", client_id="../a", **{"execution/general/host": "x"})
    assert changed["execution"]["general"]["host"] == host("../a")["value"] == "x"
    assert host("b")["value"] == host("b")["meta"]["default"] == "localhost"
    bad = {"execution/general/host": "y", "execution/mpi/num_procs": "many"}
    assert "whole number" in server.post("preferences/set", client_id="b", **bad)["error"]
    assert host("b")["value"] == "localhost"
    assert "did you mean" in server.post("preferences/set", **{"compiler/fq": "x"})["error"]
    assert server.post("preferences/drop") == {"error": "Unsupported operation"}


def test_a_transformation_in_python_is_offered_and_applied(tmp_path):
    plugin = Path(__file__).parents[3] / "sdk/examples/loop_strips/loop_strips.py"
    code = BLEND.replace("dace.map[0:N]", "range(N)")
    with Server(tmp_path, "--plugin-path", plugin) as server:
        offered = compiled(server, code=code)["matching_opts"]
        assert "LoopStrips" in [match["opt_name"] for match in offered]
        compound = compiled(server, code=code, optpath={"blend": [step("LoopStrips", size=2)]})
    assert blended(compound["sdfg"]) == [1, 3, 5]
