"""The machine's measured peaks, and the least time that they leave for a program."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Peaks:
    bytes_a_second: float
    operations_a_second: float


class Machine:
    """A shared machine's peaks drift, so they are measured anew beside whatever they judge."""

    def __init__(self, folder):
        self._program = folder / "peaks"
        self.seen = []
        source = Path(__file__).parents[2] / "sdk" / "peaks" / "peaks.cpp"
        flags = ["-std=c++20", "-O3", "-march=native", "-ffp-contract=fast", "-pthread"]
        subprocess.run(["c++", *flags, source, "-o", self._program], check=True)

    def peaks(self):
        figures = subprocess.check_output([self._program, str(len(os.sched_getaffinity(0)))])
        self.seen.append(Peaks(*map(float, figures.split())))
        return self.seen[-1]

    def __str__(self):
        rates = sorted(peaks.bytes_a_second / 1e9 for peaks in self.seen)
        most = max(peaks.operations_a_second / 1e9 for peaks in self.seen)
        return f"{rates[0]:.1f} to {rates[-1]:.1f} GB/s, up to {most:.0f} Gflop/s"


def arrays_in(value):
    if isinstance(value, tuple | list):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


def least_seconds(compiled, outcome, peaks):
    """For its operations at the peak rate, or for moving each argument and result once.

    None if the number of operations depends on the data.
    """
    explanation = compiled.program(*outcome[1]).explain()
    operations = explanation[
        explanation.rindex("\noperations\n") : explanation.rindex("bytes moved")
    ]
    counted = re.findall(r"^  (?:before|after ) (?:.* = )?([\d.e+]+)$", operations, re.M)
    if not counted:
        return None
    arrays = {id(array): array for array in arrays_in(outcome)}.values()
    # A vector holds twice as many numbers of single precision.
    width = 2 if all(array.dtype == np.float32 for array in arrays) else 1
    moving = sum(array.nbytes for array in arrays) / peaks.bytes_a_second
    return max(min(map(float, counted)) / width / peaks.operations_a_second, moving)
