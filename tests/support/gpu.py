"""The device that the CUDA tests run on: a real one if there is one, and else the stand-in."""

import contextlib
import ctypes
import functools
import gc
import subprocess
import sys

from built import BUILD

import triode
from triode import _native

STANDIN = BUILD / "tests" / "standin"
HAS_RUNTIME = _native.cuda is not None


class State(ctypes.Structure):
    """tests/backends/cuda/standin/standin.hpp says what these mean."""

    COUNTERS = (
        "launches graph_launches library_calls bytes_to_device bytes_to_host copies "
        "pageable_bytes graphs_built global_atomics widest_grid"
    )
    OTHERS = "allocations allocated_bytes handles messages device faults"
    SETTINGS = "memory_limit library_bytes calls_until_failure dropped_barrier dropped_copy"
    _fields_ = [(name, ctypes.c_long) for name in f"{COUNTERS} {OTHERS} {SETTINGS}".split()]

    def reset(self):
        for name in f"{self.COUNTERS} faults {self.SETTINGS}".split():
            setattr(self, name, 0)


@functools.cache
def has_hardware():
    """Asked of another process, since a driver that has been loaded cannot be replaced."""
    probe = "import sys, triode; sys.exit(triode.cuda.device().name == 'Stand-in')"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0


@functools.cache
def standin():
    """Puts the stand-in in the driver's place, and gives its state. None on real hardware."""
    if has_hardware():
        return None
    return standin_state()


def standin_state():
    libraries = {path.name: ctypes.CDLL(str(path)) for path in sorted(STANDIN.glob("*.so.*"))}
    return State.in_dll(libraries["libcuda.so.1"], "standin_state")


@contextlib.contextmanager
def watched():
    """Fails if the stand-in sees a misuse. It gives the stand-in's state, counting from zero."""
    state = standin()
    if state:
        state.reset()
    try:
        yield state
    finally:
        if state:
            state.calls_until_failure = 0
        release_memory()
    assert not state or state.faults == 0, "the stand-in has printed what was wrong"


def release_memory():
    """So that new arrays start as poison, and the old ones' red zones are looked at."""
    if triode.cuda.pool_usage().used:
        gc.collect(1)
    triode.cuda.trim_pool()
