"""Each case stands for a kind of fault that array compilers are known to have."""

import pytest
from oracle import MODES, agree, load, programs


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("path", programs("cases"), ids=lambda path: path.stem)
def test_case_gives_numpys_answer(path, mode):
    case = load(path)
    agree(case.kernel, case.inputs, mode)
