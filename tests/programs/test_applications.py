"""Applications from twelve fields, written without regard to what the compiler accepts."""

import pytest
from oracle import agree, load, programs


@pytest.mark.parametrize("path", programs("applications"), ids=lambda path: path.stem)
def test_application_gives_numpys_answer(path):
    application = load(path)
    agree(application.kernel, application.inputs)
