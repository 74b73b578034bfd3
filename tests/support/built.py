"""Where the build under test is."""

from pathlib import Path

import triode

BUILD = Path(triode.__file__).parents[2]
DRIVER = BUILD / "bin" / "triode"
