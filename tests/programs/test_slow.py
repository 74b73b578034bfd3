"""Programs that are easy to compile into something slower or larger than NumPy's.

Their answers and their memory are tested here. Their speed belongs to the benchmarks.
"""

import subprocess
import sys

import numpy as np
import pytest
from oracle import PROGRAMS, agree, load

import triode

MEASURE = """
import re, runpy, sys, triode
def mebibytes(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024
program = runpy.run_path(sys.argv[1])
arguments = program["inputs"]()
compiled = triode.jit(program["kernel"], fallback=False)
compiled(*[a[:1000].copy() if hasattr(a, "shape") else 1000 for a in arguments])
open("/proc/self/clear_refs", "w").write("5")
before = mebibytes("VmRSS")
result = compiled(*arguments)
print(mebibytes("VmHWM") - before)
"""


@pytest.mark.parametrize(
    "name", ["queue_pop_front", "shrinking_active_set", "sort_in_place_memory"]
)
def test_answers(name):
    case = load(PROGRAMS / f"slow/{name}.py")
    agree(case.kernel, case.inputs)


@pytest.mark.parametrize(
    ("name", "needed"),
    [("large_zeros_barely_used", 0), ("sort_in_place_memory", 0), ("float32_rfft_memory", 77)],
)
def test_little_memory_is_used_beyond_the_result(name, needed):
    command = [sys.executable, "-c", MEASURE, PROGRAMS / f"slow/{name}.py"]
    assert float(subprocess.check_output(command)) < needed + 32


@pytest.mark.parametrize("size", [5000, 600_001, 3_000_001])
def test_zeros_are_zero_in_memory_that_was_used_before(size):
    @triode.jit(fallback=False)
    def marked(n, first, last):
        out = np.zeros(n)
        out[first:last] = 1
        return out

    third = size // 3
    for first, last in [(0, third), (size - third, size), (third, 2 * third), (0, size), (0, 0)]:
        assert np.count_nonzero(marked(size, first, last)) == last - first
