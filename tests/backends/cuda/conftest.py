"""These tests run on a real GPU if there is one, and otherwise on the stand-in for the driver."""

import gpu
import pytest


@pytest.fixture(autouse=True)
def device():
    """The stand-in's state, or None on hardware. Any misuse that it sees fails the test."""
    if not gpu.HAS_RUNTIME:
        pytest.skip("Triode was built without the CUDA Toolkit")
    if not gpu.has_hardware() and not gpu.STANDIN.is_dir():
        pytest.skip("there is no GPU, and the stand-in has not been built")
    with gpu.watched() as state:
        yield state


@pytest.fixture
def standin(device):
    if device is None:
        pytest.skip("only the stand-in counts calls and fails on request")
    return device
