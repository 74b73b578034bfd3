"""What is stored and what is recomputed: the steps, their explanation, and the memory used."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from derivatives import assert_gradient
from numpy.testing import assert_allclose

import triode


def relax(u, rate, steps):
    history = []
    for _ in range(steps):
        flux = np.tanh(u[1:] - u[:-1]) * rate
        u = np.concatenate(([u[0]], u[1:-1] + flux[1:] * u[2:] - flux[:-1] * flux[1:], [u[-1]]))
        history.append(u.mean())
    return np.sum(u**2) + sum(history)


def until_settled(u, rate, steps):
    u, count = u.copy(), 0
    while count < steps and u[1] < 50:
        u[1:] += rate * np.sin(u[:-1]) * np.cos(u[1:])
        count += 1
    return np.sum(u**2)


def in_rounds(u, rate, steps):
    for _ in range(steps // 20):
        for _ in range(20):
            u = u + rate * np.sin(np.roll(u, 1)) * u
        u = u / np.abs(u).max()
    return np.sum(u**2)


@pytest.mark.parametrize("function", [relax, until_settled, in_rounds])
def test_any_budget_gives_the_same_gradient(function):
    """A MiB holds about 6 states, so that steps are taken several times."""
    u = np.cos(np.linspace(0, 9, 20_000))
    tight, stored = (
        triode.grad(function, (0, 1), recipe=[f"Checkpoint(memory={m})"]) for m in (1, 0)
    )
    for steps in (1, 2, 7, 20, 61, 300)[3 if function is in_rounds else 0 :]:
        for ours, expected in zip(tight(u, 0.01, steps), stored(u, 0.01, steps), strict=True):
            assert_allclose(ours, expected, rtol=1e-10, atol=1e-13)
    assert_gradient(function, (u[::1000].copy(), 0.1, 45), forward=False)


def test_explain_shows_the_choices_with_their_bytes():
    arguments = np.ones(100_000), 0.1, 5000
    program = triode.grad(until_settled).program(*arguments)
    assert "Checkpoint" in program.explain()
    text = triode.grad(relax).program(*arguments).explain()
    figures = re.search(
        r"tape of (\d+) steps of (\d+) bytes "
        r"and (\d+) snapshots of (\d+) bytes: (\d+) bytes in all",
        text,
    )
    length, step, snapshots, state, total = map(int, figures.groups())
    assert total == length * step + snapshots * state < 1536 << 20 and 800_000 <= state < 900_000
    assert "Recompute recomputes 'flux', 799992 bytes" in text
    assert "Recompute stores 'u', 800000 bytes" in text


def test_a_recipe_overrides_the_choices_and_replays():
    arguments = np.cos(np.arange(50.0)), 0.1, 9
    program = triode.grad(relax).program(*arguments)
    steps = program.optimize()
    assert {"Checkpoint", "Recompute", "Differentiate"} <= {
        re.match(r"\w+", step)[0] for step in steps
    }
    expected = program(*arguments)
    assert np.array_equal(triode.grad(relax, recipe=steps, optimize=False)(*arguments), expected)
    program = triode.grad(relax).program(*arguments)
    program.apply("Recompute", store=["flux"])
    assert "stores 'flux', 392 bytes" in program.explain()
    assert_allclose(program(*arguments), expected)
    with pytest.raises(triode.CompileError, match="no array 'flax'; did you mean 'flux'"):
        triode.grad(relax).program(*arguments).apply("Recompute", arrays=["flax"])
    with pytest.raises(triode.CompileError, match="no derivative is taken through it"):
        triode.jit(relax).program(*arguments).apply("Checkpoint")


def test_every_step_keeps_the_gradient():
    triode.grad(relax, verify=True, backend="interpreter")(np.cos(np.arange(15.0)), 0.1, 4)


def test_a_recomputed_branch_reads_what_its_taken_arm_read():
    def peeled(u, steps):
        for _ in range(steps):
            flux = np.zeros(len(u))
            if len(u) > 20:
                flux[0] = u[20] + u[1]
            else:
                flux[1] = u[1]
            u[:] = np.sin(flux + u)
        return u.sum()

    assert_gradient(peeled, (np.linspace(0, 1, 14), 3), backend="interpreter")


def run_script(text, **variables):
    path = os.pathsep.join([*sys.path, str(Path(__file__).parent)])
    environment = os.environ | {"PYTHONPATH": path} | variables
    return subprocess.check_output([sys.executable, "-c", text], env=environment, text=True)


def test_a_long_run_stays_within_its_budget():
    """Its whole tape would take 3.2 GB."""
    grown = run_script("""
import resource, numpy as np, triode, test_memory
gradient = triode.grad(test_memory.until_settled, recipe=["Checkpoint(memory=32)"])
peaks = []
for steps in (1, 4000):
    gradient(np.linspace(0, 1, 100_000), 1e-4, steps)
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
print(peaks[1] - peaks[0])""")
    assert int(grown) < 64 << 10


def test_threads_do_not_change_a_bit():
    text = """
import hashlib, runpy, triode, test_programs
for name in ("lennard_jones", "spring_network", "denoising"):
    program = runpy.run_path(str(test_programs.HERE / "programs" / f"{name}.py"))
    print(hashlib.sha1(triode.grad(program["kernel"])(*program["inputs"](True))).hexdigest())"""
    assert len({run_script(text, TRIODE_THREADS=count) for count in "135"}) == 1
