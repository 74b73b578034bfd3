"""The DaCe cases in ../shared/sdfg, which are used when they are there."""

from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parents[3] / "shared" / "sdfg"


def files(*patterns):
    found = sorted(path for pattern in patterns for path in FOLDER.glob(f"*/{pattern}"))
    absent = pytest.param(None, marks=pytest.mark.skip(reason=f"{FOLDER} is not there"))
    return [pytest.param(path, id=f"{path.parent.name}-{path.name}") for path in found] or [absent]


def inputs_of(path):
    with np.load(path.parent / "inputs.npz") as file:
        return {name: array if array.ndim else array[()] for name, array in file.items()}


def assert_expected(path, inputs, results):
    outputs = dict(inputs)
    if isinstance(results, tuple):
        outputs.update({f"__return_{k}": result for k, result in enumerate(results)})
    else:
        outputs["__return"] = results
    with np.load(path.parent / "expected.npz") as file:
        for name, wanted in file.items():
            got = outputs[name]
            assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), name
            tolerance = {"float32": 1e-5, "float64": 1e-12, "complex128": 1e-12}.get(
                got.dtype.name, 0
            )
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance, err_msg=name)
