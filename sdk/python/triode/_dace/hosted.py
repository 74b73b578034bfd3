"""A script that the server runs: its programs are the graphs that the client has transformed.

TRIODE_JOB holds a JSON object. Its "graphs" maps a program's name to a .tir file that is ready to
run. Calls that are measured, or made on another machine, go through the command line in "driver".
Their times are then added to the file "timings", and their profiles to the file "report".
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from triode import _native

_job: dict[str, Any] = json.loads(os.environ.get("TRIODE_JOB", '{"graphs": {}}'))


@functools.cache
def graph_for(name: str) -> _native.Graph | None:
    path = _job["graphs"].get(name)
    return _native.load(os.fsencode(path), "", {}) if path else None


def owns(graph: _native.Graph) -> bool:
    return any(graph is graph_for(name) for name in _job["graphs"])


def run(graph: _native.Graph, inputs: dict[str, Any]) -> Any:
    if not _job["driver"]:
        return graph.run(**inputs)
    name = next(name for name in _job["graphs"] if graph is graph_for(name))
    with tempfile.TemporaryDirectory() as folder:
        given, taken = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(given, **inputs)
        _drive(name, [_job["graphs"][name], "--input", str(given), "--output", str(taken)])
        with np.load(taken) as file:
            outputs = dict(file)
    for key, value in inputs.items():
        if key in outputs and np.ndim(value) > 0 and value.flags.writeable:
            value[...] = outputs[key]
    results = tuple(value for key, value in outputs.items() if key.startswith("__return_"))
    return results or outputs.get("__return")


def _drive(name: str, arguments: list[str]) -> None:
    sys.stdout.flush()
    with (
        subprocess.Popen(_job["driver"] + arguments, stdout=subprocess.PIPE, text=True) as driver,
        open(_job["timings"], "a") as timings,
        open(_job["report"], "a") as report,
    ):
        output = sys.stdout
        for line in driver.stdout or ():
            if timed := re.fullmatch(r"run \d+: ([\d.]+) s\n", line):
                print(json.dumps({"program": name, "seconds": float(timed[1])}), file=timings)
            if line.startswith("profile of "):
                output = report
            print(line, end="", file=output, flush=True)
    if driver.returncode != 0:
        raise RuntimeError(f"the run of '{name}' ended with status {driver.returncode}")
