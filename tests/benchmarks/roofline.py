"""The machine's measured peaks, and the least time that they leave for a program."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Peaks:
    bytes_a_second: float
    operations_a_second: float


def measure_peaks(folder):
    source, program = Path(__file__).with_name("peaks.cpp"), folder / "peaks"
    flags = ["-std=c++20", "-O3", "-march=native", "-ffp-contract=fast", "-pthread"]
    subprocess.run(["c++", *flags, source, "-o", program], check=True)
    return Peaks(*map(float, subprocess.check_output([program]).split()))


def arrays_in(value):
    if isinstance(value, tuple | list):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


def least_seconds(compiled, outcome, peaks):
    """For its operations at the peak rate, or for moving each argument and result once.

    None if the number of operations depends on the data.
    """
    explanation = compiled.program(*outcome[1]).explain()
    counted = re.search(r"^operations\n.*\n  after  (?:.* = )?([\d.e+]+)$", explanation, re.M)
    if not counted:
        return None
    arrays = {id(array): array for array in arrays_in(outcome)}.values()
    # A vector holds twice as many numbers of single precision.
    width = 2 if all(array.dtype == np.float32 for array in arrays) else 1
    moving = sum(array.nbytes for array in arrays) / peaks.bytes_a_second
    return max(float(counted[1]) / width / peaks.operations_a_second, moving)
