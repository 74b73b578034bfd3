"""After a raise, every earlier write has happened and no later one has."""

import pytest
from oracle import agree
from raising import CASES, inputs


@pytest.mark.parametrize("function", CASES)
def test_on_threads(function):
    agree(function, inputs, raises=CASES[function], exact=True)


@pytest.mark.parametrize("function", CASES)
def test_with_maps_in_any_order(function):
    agree(function, lambda: inputs(100), "shuffled", raises=CASES[function], exact=True)
