"""A slice of the random programs. fuzz.py runs any number of them, and shrinks a failure."""

import exact_programs
import pytest
from generator import generate
from samples import Sample, Sizes
from shrinker import shrink
from trials import judge

CALLS = (Sizes(5, 4, 2, 1),)


def check(sample, modes):
    outcome = judge(sample, modes)
    if outcome.kind in ("refused", "limited"):
        pytest.skip(outcome.detail.splitlines()[0])
    assert outcome.kind == "passed", (
        f"{outcome.kind} in {outcome.mode}:\n{sample.text}{outcome.detail}"
    )


@pytest.mark.parametrize("seed", range(25))
def test_optimised_program_agrees_with_numpy(seed):
    check(generate(seed), ("shuffled", "rewritten"))


@pytest.mark.parametrize("seed", range(25, 33))
def test_generated_code_agrees_with_numpy(seed):
    check(generate(seed), ("cpu",))


@pytest.mark.parametrize("seed", range(120))
def test_optimised_program_gives_numpys_bits(seed):
    check(exact_programs.generate(seed), ("shuffled",))


@pytest.mark.parametrize("seed", range(120, 132))
def test_generated_code_gives_numpys_bits(seed):
    check(exact_programs.generate(seed), ("cpu",))


def test_invalid_program_does_not_pass():
    assert judge(Sample("return 1[..., None]", CALLS), ()).kind == "unusable"


def test_inexact_program_does_not_pass():
    assert judge(Sample("return a * 1e30", CALLS), ()).kind == "unusable"


def test_shrinking_keeps_only_what_fails():
    sample = Sample("b += 1\nfor i in range(n):\n    a[i] = np.abs(a[i] // h) + 2", CALLS)

    def fails(candidate):
        return "//" in candidate.body

    assert shrink(sample, fails).body == "a[i] = a // h"
