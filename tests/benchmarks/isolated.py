"""Measurements that need a process of their own: peers, peak memory and thread counts."""

import copy
import ctypes
import importlib.util
import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from suite import BY_NAME, call, race

import triode

PEERS = [name for name in ("Numba", "JAX") if importlib.util.find_spec(name.lower())]
PATIENCE = 60


def run(task, benchmark, **environment):
    """What the task of that name returns in a new process; None if a peer fails or hangs."""
    command = [sys.executable, __file__, task.lower(), benchmark.name]
    options = {"capture_output": True, "timeout": PATIENCE, "env": os.environ | environment}
    try:
        return json.loads(subprocess.run(command, check=True, **options).stdout)
    except subprocess.SubprocessError:
        if task in PEERS:
            return None
        raise


def checked_time(benchmark, function):
    inputs = benchmark.inputs()
    benchmark.check(call(function, inputs)[1])
    return race([function], inputs)[0]


def with_numba(benchmark):
    """Every function of the unmodified file under njit, threaded if that compiles and is faster."""
    import numba

    kernel = benchmark.program.kernel
    times = []
    for parallel in (False, True):
        scope = {"__name__": kernel.__module__}
        exec(benchmark.path.read_text(), scope)
        for name, value in scope.items():
            if inspect.isfunction(value) and value.__globals__ is scope:
                scope[name] = numba.njit(value, parallel=parallel, fastmath={"contract", "reassoc"})
        try:
            times.append(checked_time(benchmark, scope["kernel"]))
        except (numba.NumbaError, AssertionError):
            break
    return min(times)


def with_jax(benchmark):
    """The unmodified file under jit, with jax.numpy for numpy and its arrays already copied in."""
    import jax

    jax.config.update("jax_enable_x64", True)
    scope = {"__name__": benchmark.program.__name__}
    exec(benchmark.path.read_text(), scope)
    scope["np"] = jax.numpy
    inputs = benchmark.inputs()
    fixed = [k for k, value in enumerate(inputs) if isinstance(value, int)]
    compiled = jax.jit(scope["kernel"], static_argnums=fixed)
    held = [x if isinstance(x, int) else jax.device_put(x) for x in inputs]
    result = jax.tree.map(lambda x: np.asarray(x)[()], compiled(*held))
    benchmark.check((result, inputs))
    return race([lambda: jax.block_until_ready(compiled(*held))], ())[0]


def resident(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) << 10


@triode.jit
def start_threads(x):
    """NumPy's have been running since it was imported."""
    x *= 2


def peak_memory(benchmark, function):
    """The bytes by which the first large call raises the process's peak, apart from compiling."""
    function(*benchmark.program.inputs(False))
    start_threads(np.ones(200_000))
    inputs = copy.deepcopy(benchmark.inputs())
    ctypes.CDLL(None).malloc_trim(0)
    if function is not benchmark.program.kernel:
        function.program(*inputs)

    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    function(*inputs)
    return resident("VmHWM") - before


TASKS = {
    "numba": with_numba,
    "jax": with_jax,
    "triode": lambda b: checked_time(b, triode.jit(b.program.kernel)),
    "numpy_memory": lambda b: peak_memory(b, b.program.kernel),
    "triode_memory": lambda b: peak_memory(b, triode.jit(b.program.kernel)),
}

if __name__ == "__main__":
    print(json.dumps(TASKS[sys.argv[1]](BY_NAME[sys.argv[2]])))
