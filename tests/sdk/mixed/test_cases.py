"""Programs as people write them give CPython's result, with their hot lines compiled."""

import importlib.util
import pickle
import re

import container_programs
import numpy as np
import pytest
from mixed_programs import judge
from mixing import compiled_text, is_whole
from oracle import FDTD, assert_same, outcome, programs

import triode

WHOLE = "whole"
# For each program, how a compiled line starts and the most variants of any part. None compiles
# nothing, since all its work is in a library or on a type that Triode lacks, or is too little.
EXPECTED = {
    "closures_share_a_variable": None,
    "effects_happen_once_in_order": ("sold = np.minimum", 1),
    "every_iteration_brings_new_values": ("patch += np.cos", 2),
    "generator_resumes_between_writes": None,
    "handler_sees_earlier_writes": None,
    "helper_rebinds_globals_in_loop": ("x -= RATE", 4),
    "helper_resizes_argument": ("hits = batch", 1),
    "observer_keeps_arrays": ("u[:-1] += flux", 1),
    "helper_under_lru_cache": None,
    "masked_array_sum": None,
    "three_argument_pow": None,
    "concatenate_100_arrays": None,
    "layers_times_heads": ("x = x + np.hstack", 1),
}


def fresh(path):
    """Some of them change their globals."""
    for package in re.findall(r"^(?:import|from) (\w+)", path.read_text(), re.M):
        pytest.importorskip(package, reason=f"{package} is not installed")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def comparable(arguments):
    plain = (np.ndarray, list, int, float, str)
    generators = (np.random.Generator, np.random.RandomState)
    return [
        pickle.dumps(a).hex() if isinstance(a, generators) else a
        for a in arguments
        if type(a) in plain or isinstance(a, generators)
    ]


def run_twice(path, **options):
    ours, theirs = fresh(path), fresh(path)
    fast = triode.jit(ours.kernel, **{"fallback": True} | options)
    for _ in range(2):
        seen = []
        for function, case in ((theirs.kernel, theirs), (fast, ours)):
            arguments = case.inputs()
            result = outcome(function, arguments)
            seen.append(
                (
                    type(result).__name__ if isinstance(result, Exception) else result,
                    comparable(arguments),
                )
            )
        assert_same(*seen)
    return fast


def each(*folders):
    paths = [path for folder in folders for path in programs(folder)]
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


@each("mixed", "everyday", "compile_time")
def test_program(path):
    fast, expected = run_twice(path), EXPECTED.get(path.stem, WHOLE)
    if expected == WHOLE:
        assert is_whole(fast) and fast._variant_count == 1, fast.report()
    elif expected:
        assert any(line.startswith(expected[0]) for line in compiled_text(fast)), fast.report()
        assert max(entry.variants for entry in fast.report()) <= expected[1], fast.report()


@each("everyday", "compile_time")
def test_program_that_must_be_whole(path):
    run_twice(path, fallback=False, backend="interpreter", optimize=False)


@each("libraries", "with_libraries")
def test_program_that_needs_a_library(path):
    assert is_whole(run_twice(path, fallback=False))


@pytest.mark.parametrize("path", [FDTD, *programs("applications")], ids=lambda path: path.stem)
def test_an_application_is_within_the_budget(path):
    program = fresh(path)
    fast = triode.jit(program.kernel, fallback=True, backend="interpreter", optimize=False)
    fast(*program.inputs())
    assert is_whole(fast), fast.report()


@each("semantics")
def test_values_are_pythons(path):
    run_twice(path)


@pytest.mark.parametrize("first", range(0, 120, 20))
def test_random_programs_have_cpythons_effects_in_its_order(first):
    assert sum(judge(seed) > 0 for seed in range(first, first + 20)) >= 15


@pytest.mark.parametrize("seed", [59, 571, 646, 729, 771])
def test_random_programs_that_once_differed(seed):
    judge(seed)


def test_a_random_program_as_generated_code():
    assert judge(4, "cpu") > 0


@pytest.mark.parametrize("seeds", [range(12), (25, 1181, 2238, 2258)])
def test_random_programs_with_containers(seeds):
    assert sum(judge(seed, generate=container_programs.generate) for seed in seeds) > 0
