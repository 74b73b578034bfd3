import numpy as np
import pytest
from ranks import HAS_MPI

HEAT = """
import numpy as np

def kernel(u, weights, steps):
    for step in range(steps):
        u[1:-1, 1:-1] = weights[0] * (u[2:, 1:-1] + u[:-2, 1:-1]) + weights[1] * u[1:-1, 2:]
    print("done after", steps)
    return u.sum(axis=1), u.max()
"""


@pytest.fixture
def mpi():
    if not HAS_MPI:
        pytest.skip("Triode was built without MPI, or mpirun is not on PATH")


@pytest.fixture
def heat(tmp_path):
    """The driver's arguments for a program in an awkward folder, and what it should write."""
    folder = tmp_path / 'it\'s "here" $(x) é'
    folder.mkdir()
    (folder / "heat 2.py").write_text(HEAT)
    u, weights = np.random.default_rng(0).random((31, 22)), np.array([0.25, 0.4])
    np.savez(folder / "in put.npz", u=u, weights=weights, steps=5)
    scope = {}
    exec(HEAT, scope)
    sums, top = scope["kernel"](u, weights, 5)
    expected = {"u": u, "weights": weights, "__return_0": sums, "__return_1": np.array(top)}
    return folder, [folder / "heat 2.py", "--input", folder / "in put.npz"], expected
