"""Watching the processes of a job that is meant to fail."""

import contextlib
import os
import signal
import subprocess
import time
import uuid
from pathlib import Path

import numpy as np
from built import DRIVER

ENDLESS = """
def kernel(u, steps):
    print("started", flush=True)
    for _ in range(steps):
        u[1:-1] = 0.5 * (u[2:] + u[:-2])
"""
# Far more than the few seconds that it should take, for a busy machine's sake.
PATIENCE = 30


def processes(mark):
    """The ids and arguments of those whose command line holds the mark."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if mark in (text := path.read_text(errors="replace")):
                found[int(path.parent.name)] = text.split("\0")
        except OSError:
            continue
    return found


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


class Endless:
    """A run of the driver that has started to compute, and would go on for days."""

    def __init__(self, folder, *options, **variables):
        self.folder = folder / "job"
        self.folder.mkdir()
        self.mark = uuid.uuid4().hex
        (self.folder / "endless.py").write_text(ENDLESS)
        np.savez(self.folder / f"{self.mark}.npz", u=np.ones(1000), steps=10**12)
        command = [DRIVER, "run", "endless.py", "-i", f"{self.mark}.npz", "-o", "out.npz", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.driver = subprocess.Popen(
            command, cwd=self.folder, env=os.environ | variables, **pipes
        )
        assert self.driver.stdout.readline() == "started\n", self.driver.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """A test that fails must not leave the job running."""
        for pid in processes(self.mark):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.driver.wait()

    def ending(self):
        """Its status and its errors, once nothing of it is left."""
        errors = self.driver.communicate(timeout=PATIENCE)[1]
        assert eventually(lambda: not processes(self.mark)), processes(self.mark)
        assert not (self.folder / "out.npz").exists()
        return self.driver.returncode, errors

    def leftovers(self):
        return [
            path.name for path in self.folder.iterdir() if path.stem not in ("endless", self.mark)
        ]
