"""Runs, the queue, and what outlasts the server."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from dace_scripts import BLEND, FOREVER
from jobs import eventually
from serving import Server

DONE = "Run finished with exit code 0"


def start_forever(server, client_id="tester"):
    """Its ticket, its open output, and a test of whether its process has gone."""
    ticket = server.submit(client_id=client_id, code=FOREVER)
    stream = server.send("run/status/", client_id=client_id)
    pid = next(line for line in stream if line.startswith(b"pid")).split()[1].decode()

    def has_gone():
        try:
            return not Path("/proc", pid, "cmdline").read_text()
        except OSError:
            return True

    return ticket, stream, has_gone


def test_the_output_has_diodes_form(server):
    assert server.run(code=BLEND, filename="my blend.py").splitlines() == [
        "Run starting",
        "Executing DaCe program blend locally",
        "Running script",
        "my blend.py 10000.0",
        "Execution Terminated",
        DONE,
    ]


def test_the_script_calls_the_graph_that_was_sent(server):
    other = server.post("compile/dace", code=BLEND.replace("2 * x", "0 * x"))
    graphs = {"blend": other["compounds"]["blend"]["sdfg"]}
    assert "program.py 100.0" in server.run(code=BLEND, sdfg=graphs)
    assert server.run(sdfg=graphs).endswith(DONE)


def test_modes_cores_and_repetitions_multiply(server):
    options = {"perfmodes": ["noperf", "timer", "papi"], "corecounts": [1, 2], "repetitions": 3}
    output = server.run(client_id="measurer", code=BLEND, **options)
    assert output.count("program.py 10000.0") == 6
    assert output.count("Instrumentation report:\nprofile of blend") == 4
    assert len(re.findall("no hardware counters|PAPI_TOT_CYC", output)) == 2
    (run,) = server.post("dispatcher/history/", client_id="measurer")["runs"]
    assert [(t["mode"], t["cores"], len(t["calls"])) for t in run["result"]["timings"]] == [
        (mode, cores, 3) for mode in options["perfmodes"] for cores in (1, 2)
    ]
    assert "noperf, timer or papi" in server.post("run/", code=BLEND, perf_mode="all")["error"]


def test_a_remote_run(server, remote):
    settings = {
        "host": "there",
        "execcmd": remote["TRIODE_EXECCMD"],
        "workdir": remote["TRIODE_WORKDIR"],
    }
    changes = {f"execution/general/{key}": value for key, value in settings.items()}
    server.post("preferences/set", client_id="far", **changes)
    output = server.run(client_id="far", code=BLEND, perf_mode="timer")
    for part in ("blend on there", "run 5:", "program.py 10000.0", "profile of blend", DONE):
        assert part in output


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("raise SystemExit(3)", "exit code 3"),
        ("import os; os.abort()", "Aborted"),
        ("bytearray(3 << 30)", "MemoryError"),
        ("import time; time.sleep(1000)", "time limit of 4 s"),
    ],
)
def test_a_script_that_goes_wrong_leaves_the_server_up(tmp_path, code, ending):
    limit = 4 if "sleep" in code else 600
    with Server(
        tmp_path, "--time-limit", limit, "--memory-limit", 2048, OPENBLAS_NUM_THREADS="1"
    ) as server:
        output = server.run(code=code)
        assert ending in output
        assert not output.endswith(DONE)
        assert server.open("POST", "status").status == 200


def test_a_plugin_that_crashes_leaves_the_server_up(tmp_path, build_dir):
    with Server(tmp_path, "--plugin-path", build_dir / "tests/crashing") as server:
        assert "crashed" in server.post("compile/dace", code=BLEND)["error"]
        assert server.open("POST", "status").status == 200


def test_tickets_cancellation_and_the_bound(tmp_path):
    with Server(tmp_path, "--queue-limit", 2) as server:
        first, stream, is_gone = start_forever(server)
        second, third = (server.submit(code=f"print({n} * 111)") for n in (2, 3))
        assert server.send("run/", code="pass").status == 429
        listed = server.post("dispatcher/list/")["elements"]
        assert [(e["ticket"], e["state"]) for e in listed] == [
            (first, "running"),
            (second, "pending"),
            (third, "pending"),
        ]
        assert listed[0]["options"]["perfopts"] == {
            "mode": "noperf",
            "core_counts": [0],
            "repetitions": 1,
        }
        assert server.send("dispatcher/cancel/", client_id="other", ticket=first).status == 404
        for ticket in (second, first):
            assert server.post("dispatcher/cancel/", ticket=ticket) == {"cancelled": True}
        assert b"cancelled" in stream.read()
        assert is_gone()
        assert "222" not in server.output(ticket=second)
        assert "333" in server.output(ticket=third)
        assert server.send("dispatcher/reorder/").status == 400


def test_clients_see_only_their_own(server):
    def converse(number):
        return server.run(client_id=f"client {number}", code=f"print('secret', {number})")

    with ThreadPoolExecutor(6) as pool:
        found = [re.findall(r"secret (\d)", output) for output in pool.map(converse, range(6))]
    assert found == [[str(number)] for number in range(6)]

    ticket = server.submit(client_id="absent", code="print('secret')")
    assert eventually(
        lambda: "secret" in json.dumps(server.post("dispatcher/list/", client_id="absent"))
    )
    assert server.post("dispatcher/list/", client_id="prying") == {"elements": []}
    assert server.send("run/status/", client_id="prying", ticket=ticket).status == 404


@pytest.mark.parametrize("kill", [False, True], ids=["stopped", "killed"])
def test_a_restart_loses_nothing(tmp_path, kill):
    with Server(tmp_path) as server:
        server.post("preferences/set", **{"compiler/fp": "strict"})
        before = server.run(code="print('before')")
        _, _, is_gone = start_forever(server)
        server.submit(code="print('after')")
        server.stop(kill)
        assert eventually(is_gone)
        server.start()
        assert "after" in server.output()
        assert server.output(ticket=1) == before
        assert "the server stopped" in server.output(ticket=2)
        states = [run["state"] for run in server.post("dispatcher/history/")["runs"]]
        assert states == ["done", "interrupted", "done"]
        assert server.post("preferences/set")["compiler"]["fp"] == "strict"


def test_the_clients_pipe(server, build_dir):
    def client(text, *flags):
        command = [
            build_dir / "bin/triode",
            "client",
            "-p",
            str(server.port),
            "-u",
            "piper",
            *flags,
        ]
        return subprocess.run(command, input=text, capture_output=True, text=True)

    items = ["structure", "txform", "sdfg", "txform_detail", "outcode", "runnercode"]
    first = client(BLEND, "-code", "-compile", "-e", *items).stdout
    assert "MapTiling$1" in json.loads(first)["simple_transform"]["blend"]
    second = client(first, "--compile", "-tf", "MapTiling$1", "-e", "sdfg", "runnercode").stdout
    assert "i_tile" in client(second, "--compile", "-e", "outcode").stdout
    third = client(second, "--run")
    assert (third.returncode, third.stdout.count("10000.0")) == (0, 1)

    for text, flags, status, message in [
        ("1 / 0", ["--code", "--run"], 1, "ZeroDivisionError"),
        ("def f(:", ["--code", "--compile"], 1, "program.py:1"),
        (first, ["--compile", "-tf", "MapTiling$9"], 1, "no match 'MapTiling$9'"),
        (BLEND, ["--compile"], 1, "not JSON"),
        (BLEND, ["--code", "--compile", "--token", "wrong"], 1, "wants its token"),
        (BLEND, ["--code", "--compile", "-e", "sfdg"], 2, "'sdfg'?"),
    ]:
        done = client(text, *flags)
        assert done.returncode == status
        assert message in done.stdout + done.stderr
