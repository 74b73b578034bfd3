"""A slice of the random programs. fuzz.py runs any number of them, and shrinks a failure."""

import pytest
from generator import generate
from trials import judge


@pytest.mark.parametrize("seed", range(35))
def test_program_agrees_with_numpy(seed):
    sample = generate(seed)
    outcome = judge(sample, ("shuffled", "rewritten"))
    assert not outcome.failed, f"{outcome.kind} in {outcome.mode}:\n{sample.text}{outcome.detail}"
    if outcome.kind == "refused":
        pytest.skip(outcome.detail.splitlines()[0])
