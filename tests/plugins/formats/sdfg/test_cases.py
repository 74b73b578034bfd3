"""DaCe's own graphs and programs give what NumPy does, also after export and import."""

import pytest
from sdfg_cases import assert_expected, files, inputs_of

import triode


def load(path):
    return triode.load(path, entry=path.parent.name if path.suffix == ".py" else None)


def check(program, path):
    inputs = inputs_of(path)
    assert_expected(path, inputs, program(**inputs))


@pytest.mark.parametrize("optimised", [False, True], ids=["plain", "optimised"])
@pytest.mark.parametrize("path", files("v*.sdfg*", "program.py"))
def test_a_case_gives_its_result_and_again_after_export(path, optimised, tmp_path):
    program = load(path)
    if optimised:
        program.optimize()
    check(program, path)
    saved = tmp_path / ("again.sdfgz" if optimised else "again.sdfg")
    program.save(saved)
    again = triode.load(saved)
    if optimised:
        again.optimize()
    check(again, path)
