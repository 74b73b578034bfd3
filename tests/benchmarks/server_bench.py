"""How soon the server answers: about the FDTD demo, and under load."""

import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from dace_scripts import BLEND  # noqa: E402
from oracle import FDTD  # noqa: E402
from serving import Server  # noqa: E402

CLIENTS = 50


def milliseconds(server, route, body=None):
    start = time.perf_counter()
    server.open("POST", route, body).read()
    return 1e3 * (time.perf_counter() - start)


def latencies(server):
    code = FDTD.read_text()
    source = {"name": "fdtd.py", "files": {"fdtd.py": code}}
    tiling = {"kernel": [{"name": "MapTiling"}]}
    graph = server.post("compile/dace", code=code)["compounds"]["kernel"]["sdfg"]
    requests = {
        "DIODE, listing matches": ("match_optimizer_patterns/", {"code": code}),
        "DIODE, a step from code": ("compile/dace", {"code": code, "optpath": tiling}),
        "DIODE, a step from a graph": (
            "compile/dace",
            {"sdfg": {"kernel": graph}, "optpath": tiling},
        ),
        "workbench, listing matches": ("/workbench/ask/matches", {"source": source}),
        "workbench, a step": ("/workbench/ask/view", {"source": source}),
    }
    for name, (route, fields) in requests.items():
        assert "error" not in server.post(route, **fields)

        times = []
        for size in range(20, 41):
            # A view is of a new step each time, so that it does not come from the cache.
            steps = [f"MapTiling(tile_sizes={size})"] if route.endswith("view") else []
            body = json.dumps({"client_id": "bench", "steps": steps, **fields})
            times.append(milliseconds(server, route, body))
        print(f"{name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


def load(server):
    def client(number):
        name = f"client {number}"
        server.post("compile/dace", client_id=name, code=BLEND)
        output = server.run(client_id=name, code=f"{BLEND}    print('I am {number}.')")
        return output.count("I am") == 1 and f"I am {number}.\n" in output and "10000.0" in output

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        runs = [pool.submit(client, number) for number in range(CLIENTS)]
        waits = []
        while not all(run.done() for run in runs):
            waits.append(milliseconds(server, "status"))
            time.sleep(0.02)
    right = sum(run.result() for run in runs)
    print(f"{right} of {CLIENTS} clients got their own run, in {time.perf_counter() - start:.1f} s")
    print(f"status meanwhile: median {statistics.median(waits):.1f} ms, worst {max(waits):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Server(folder, TRIODE_DATA_DIR=folder) as server:
        latencies(server)
        load(server)
