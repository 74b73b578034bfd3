"""The benchmark programs give NumPy's answer at sizes 0, 1, odd and large."""

import pytest
from oracle import FDTD, MODES, agree, load, programs

# Large enough for threads, vector lanes, blocks and BLAS; the interpreter is far slower.
LARGE = {"cpu": 601, "interpreter": 66, "shuffled": 66}


def side(path, n):
    """A cube is given about as many points as a square of side n has."""
    return round(n ** (2 / 3)) if path.stem.endswith("3d") else n


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", [0, 1, 2, 17, "large"])
@pytest.mark.parametrize("path", programs("kernels"), ids=lambda path: path.stem)
def test_kernel_gives_numpys_answer(path, size, mode):
    program = load(path)
    n = side(path, LARGE[mode]) if size == "large" else size
    # An empty row has no maximum.
    raises = ValueError if (path.stem, n) == ("softmax", 0) else None
    agree(program.kernel, lambda: program.inputs(n), mode, raises=raises)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", [1, 7, "large"])
def test_demo_gives_numpys_answer(size, mode):
    fdtd = load(FDTD)
    n = {"cpu": 48}.get(mode, 12) if size == "large" else size
    agree(fdtd.kernel, lambda: fdtd.inputs(n, steps=6), mode)


@pytest.mark.parametrize("path", programs("kernels"), ids=lambda path: path.stem)
def test_kernel_gives_numpys_answer_when_fast(path):
    program = load(path)
    agree(program.kernel, lambda: program.inputs(side(path, 101)), fp="fast")
