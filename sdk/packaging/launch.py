"""Starts the program of this name in a wheel's tree. Importing triode would only slow that."""

import importlib.util
import os
import sys

package = importlib.util.find_spec("triode")
assert package is not None and package.origin is not None
program = os.path.join(os.path.dirname(package.origin), "_tree/bin", os.path.basename(sys.argv[0]))
os.environ.setdefault("TRIODE_PYTHON", sys.executable)
os.execv(program, [program, *sys.argv[1:]])
