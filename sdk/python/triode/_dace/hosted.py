"""A script that the server runs: its programs are the graphs that the client has transformed.

TRIODE_JOB names a JSON file. "graphs" maps a program's name to a .tir file that is ready to run, and
"repetitions" is how often each call is made. With "remote", the start of a driver's command line,
calls are made through that.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from triode import _native

_job: dict[str, Any] = {"graphs": {}}
if _path := os.environ.get("TRIODE_JOB"):
    _job = json.loads(Path(_path).read_text())


@functools.cache
def graph_for(name: str) -> _native.Graph | None:
    path = _job["graphs"].get(name)
    return _native.load(os.fsencode(path), "", {}) if path else None


def owns(graph: _native.Graph) -> bool:
    return any(graph is graph_for(name) for name in _job["graphs"])


def run(name: str, inputs: dict[str, Any]) -> Any:
    if _job.get("remote"):
        return _run_remotely(name, inputs)
    graph = graph_for(name)
    assert graph is not None
    # All but the last repetition work on copies, so that the script sees one call.
    for left in reversed(range(_job["repetitions"])):
        given = {key: np.copy(value, "K") for key, value in inputs.items()} if left else inputs
        start = time.perf_counter()
        results = graph.run(**given)
        _record(name, time.perf_counter() - start)
    return results


def _record(name: str, seconds: float) -> None:
    with open(_job["timings"], "a") as file:
        print(json.dumps({"program": name, "seconds": seconds}), file=file)


def _run_remotely(name: str, inputs: dict[str, Any]) -> Any:
    sys.stdout.flush()
    with tempfile.TemporaryDirectory() as folder:
        given, taken = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(given, **inputs)
        command = [*_job["remote"], _job["graphs"][name], "--input", given, "--output", taken]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as driver:
            for line in driver.stdout or ():
                print(line, end="", flush=True)
                if line.startswith("run ") and line.endswith(" s\n"):
                    _record(name, float(line.split()[-2]))
        if driver.returncode != 0:
            raise RuntimeError(f"the remote run of '{name}' ended with status {driver.returncode}")
        with np.load(taken) as file:
            outputs = dict(file)
    for key, value in inputs.items():
        if key in outputs and np.ndim(value) > 0 and value.flags.writeable:
            value[...] = outputs[key]
    results = tuple(value for key, value in outputs.items() if key.startswith("__return_"))
    return results or outputs.get("__return")
