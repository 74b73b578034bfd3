"""Running a script in a Python of its own."""

import os
import subprocess
import sys
import textwrap


def run_file(path, *arguments, **variables):
    """What it prints. It must succeed."""
    command = [sys.executable, path, *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(script, tmp_path, **variables):
    """The same for a text, which finds NumPy and Triode imported."""
    path = tmp_path / "script.py"
    path.write_text("import numpy as np\nimport triode\n" + textwrap.dedent(script))
    return run_file(path, **variables)
