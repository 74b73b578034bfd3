"""The constants that the driver knows, without SciPy, have SciPy's bits."""

import runpy
from pathlib import Path

from scipy import constants

SOURCE = Path(__file__).parents[4] / "plugins/libraries/scipy/python/constants.py"


def test_each_constant_is_scipys():
    ours = {name: value for name, value in runpy.run_path(SOURCE).items() if name[0] != "_"}
    assert len(ours) > 50 and ours == {name: getattr(constants, name) for name in ours}
