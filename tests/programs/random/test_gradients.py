"""Random programs pass the adjoint identity and agree with central differences."""

import pytest
from gradient_fuzz import judge


@pytest.mark.parametrize("seed", [*range(40), 1488, 3517])
def test_as_differentiated(seed):
    assert judge(seed, backend="interpreter", optimize=False) in ("smooth", "rough", "no floats")


@pytest.mark.parametrize("seed", range(41, 47))
def test_optimised_and_compiled(seed):
    assert judge(seed) in ("smooth", "rough")
