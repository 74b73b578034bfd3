"""Times the FDTD demo on ranks beside threads and JAX, and projects it to many ranks.

docs/sharding.md has the method. Each measurement is a run of this file in a process of its own.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from isolated import resident
from suite import DRIVER, FDTD, assert_same, load, ranks

import triode
from triode import sharding

NAMES = ["ex", "ey", "ez", "hx", "hy", "hz", "eps", "sigma"]
SIDES, STEPS, ROUNDS, CALLS = (96, 160, 256), 32, 3, 3
# The network that the projection assumes: seconds for a message, and bytes a second for a rank.
LATENCY, BANDWIDTH = 2e-6, 10e9
fdtd = load(FDTD)


def best_of(call):
    """The first result, and the best time of the calls after it."""
    first, times = float(call()), []
    for _ in range(CALLS):
        start = time.perf_counter()
        float(call())
        times.append(time.perf_counter() - start)
    return {"energy": first, "seconds": min(times)}


def on_threads(paths):
    arrays, kernel = [np.load(path) for path in paths], triode.jit(fdtd.kernel)
    return best_of(lambda: kernel(*arrays, STEPS))


def on_ranks(paths):
    layout, kernel = sharding.get_named_sharding_from_shape((0, 0, 0), 0), triode.jit(fdtd.kernel)
    arrays = [sharding.load(path, layout) for path in paths]
    result = best_of(lambda: kernel(*arrays, STEPS))
    # The program keeps one more array of its own.
    shard = arrays[0].local.nbytes * (len(arrays) + 1)
    sent = ranks.total(sharding.bytes_sent()) / (CALLS + 1)
    return result | {"peak": resident("VmHWM"), "shard": shard, "sent": sent}


def on_jax(paths):
    """The same scheme on whole arrays, with masks: under sharding, JAX runs that fastest."""
    os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
    import jax

    jax.config.update("jax_enable_x64", True)
    xp = fdtd.np = jax.numpy

    def curl(fields, axis, shift):
        def difference(field, along):
            return shift * (field - xp.roll(field, shift, along))

        second, third = (axis + 1) % 3, (axis + 2) % 3
        return difference(fields[third], second) - difference(fields[second], third)

    @jax.jit
    def kernel(*arrays):
        *fields, eps, sigma = arrays
        gain, n = fdtd.DT / (eps + 0.5 * fdtd.DT * sigma), len(eps)
        at = xp.ogrid[:n, :n, :n]
        below, above = [k < n - 1 for k in at], [k > 0 for k in at]
        source = (at[0] == n // 5) & (at[1] == n // 2) & (at[2] == n // 2)

        def step(number, fields):
            e, h = list(fields[:3]), list(fields[3:])
            for k in range(3):
                h[k] -= xp.where(below[k - 1] & below[k - 2], fdtd.DT * curl(e, k, -1), 0)
            for k in range(3):
                inside = below[0] & below[1] & below[2] & above[k - 1] & above[k - 2]
                e[k] += xp.where(inside, gain * (curl(h, k, 1) - sigma * e[k]), 0)
            e[2] += xp.where(source, fdtd.pulse(number * fdtd.DT), 0)
            return (*e, *h)

        return fdtd.energy(*jax.lax.fori_loop(0, STEPS, step, tuple(fields)), eps)

    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), ("x",))
    layout = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("x"))
    arrays = [jax.device_put(np.load(path), layout) for path in paths]
    return best_of(lambda: kernel(*arrays))


def measure(task, paths, cores=2):
    if task == "on_ranks":
        done = ranks.mpirun(cores, __file__, task, *paths, TRIODE_THREADS="1")
    else:
        command, variables = (
            [sys.executable, __file__, task, *paths],
            {"TRIODE_THREADS": str(cores)},
        )
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def modelled(paths, mesh):
    """The most bytes and messages that a rank sends, in the whole run."""
    inputs = [f"--input={name}={path}" for name, path in zip(NAMES, paths, strict=True)]
    command = [DRIVER, "explain", FDTD, "--entry=kernel", *inputs, "-D", f"steps={STEPS}"]
    report = subprocess.run([*command, "--ranks", mesh, "--json"], check=True, capture_output=True)
    exchanges = json.loads(report.stdout)["exchanges"]
    return [sum(one[key] for one in exchanges) for key in ("bytes", "most_bytes", "most_messages")]


def save_inputs(side, folder):
    paths = [folder / f"{name}.npy" for name in NAMES]
    for path, array in zip(paths, fdtd.inputs(side), strict=False):
        np.save(path, array)
    return paths


def compare(side, folder):
    paths = save_inputs(side, folder)
    tasks = ["on_threads", "on_ranks"] + (["on_jax"] if importlib.util.find_spec("jax") else [])
    rounds = [{task: measure(task, paths) for task in tasks} for _ in range(ROUNDS)]
    best = {task: min((r[task] for r in rounds), key=lambda run: run["seconds"]) for task in tasks}
    threads, ours, jax = best["on_threads"], best["on_ranks"], best.get("on_jax")
    for other in filter(None, (threads, jax)):
        assert_same(ours["energy"], other["energy"])
    cells = [
        f"{ours['seconds'] * 1e3:.0f}",
        f"{threads['seconds'] / ours['seconds']:.0%}",
        f"{jax['seconds'] / ours['seconds']:.1f}x" if jax else "-",
        f"{ours['shard'] / 2**20:.0f}",
        f"{ours['peak'] / 2**20:.0f}",
        f"{ours['sent'] / modelled(paths, '2')[0]:.3f}",
    ]
    show(side, *cells)
    return ours["seconds"] / (side**3 / 2)


def project(seconds_for_a_cell, folder, side=1024):
    """A rank computes at the measured rate, and hides none of its communication."""
    np.lib.format.open_memmap(folder / "hollow.npy", "w+", float, (side,) * 3)
    print(f"\nA projection, not a measurement, for a side of {side}")
    show("mesh", "ranks", "KiB a step", "efficiency")
    for mesh in ("16", "8x8", "16x16", "1024", "32x32"):
        count = np.prod([int(part) for part in mesh.split("x")])
        _, most, messages = modelled([folder / "hollow.npy"] * len(NAMES), mesh)
        computing = seconds_for_a_cell * side**3 / count
        total = computing + messages * LATENCY + most / BANDWIDTH
        show(mesh, count, f"{most / STEPS / 1024:.0f}", f"{computing / total:.0%}")


def show(*cells):
    print("".join(f"{cell:>14}" for cell in cells), flush=True)


def main():
    show("side", "2 ranks, ms", "of 2 threads", "over JAX", "shard MiB", "peak MiB", "sent/model")
    with tempfile.TemporaryDirectory() as folder:
        rates = [compare(side, Path(folder)) for side in SIDES]
        project(rates[-1], Path(folder))


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    elif (result := globals()[sys.argv[1]](sys.argv[2:])) and sharding.rank() == 0:
        print(json.dumps(result))
