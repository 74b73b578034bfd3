"""Programs that rely on NumPy's own rounding, or on Python's own values, to the last bit."""

import pytest
from oracle import agree, load, programs

# Their results come from elementary functions of NumPy's, whose last bit depends on the processor.
WITHIN_ROUNDING = {
    "factorial_in_series_denominator",
    "function_minus_its_value_at_peak",
    "halving_past_level_63",
    "inverse_power_of_large_float32",
    "rbf_kernel_is_symmetric",
}
RAISES = {
    "errstate_raise_on_invalid": FloatingPointError,
    "mean_of_no_matches_raises": ZeroDivisionError,
    "nothing_written_after_raise": ValueError,
    "python_float_power_overflows": OverflowError,
    "python_zero_divisor_raises": ZeroDivisionError,
}


def check(path, mode):
    case, name = load(path), path.stem
    agree(
        case.kernel, case.inputs, mode, raises=RAISES.get(name), exact=name not in WITHIN_ROUNDING
    )


@pytest.mark.parametrize("path", programs("arithmetic"), ids=lambda path: path.stem)
def test_arithmetic_rounds_as_numpys_does(path):
    check(path, "cpu")


@pytest.mark.parametrize("mode", ["interpreter", "cpu"])
@pytest.mark.parametrize("path", programs("semantics"), ids=lambda path: path.stem)
def test_values_are_pythons(path, mode):
    check(path, mode)
