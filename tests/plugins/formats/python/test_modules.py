"""Files that are read without a running Python: their top level, imports and encodings."""

import runpy
import textwrap

import numpy as np
import pytest
from oracle import assert_same

import triode

X = np.array([3.0, -1.0, 4.0])

MODULES = {
    "unrelated code": """
        import sys
        SCALE = 2
        SCALE += 1
        with open(__file__) as file:
            text = file.read()
        async def other(): ...
        def kernel(x, offset=SCALE * 2):
            return x * SCALE + offset
        if __name__ == "__main__":
            SCALE = 100
        """,
    "filled in a loop": """
        TABLE = np.zeros(3)
        for k in range(3):
            TABLE[k] = k * k
        BEFORE = TABLE.copy()
        TABLE[0] = 7
        def kernel(x):
            return x * TABLE + BEFORE
        """,
    "filled through a view": """
        TABLE = np.zeros((2, 3))
        top = TABLE[0]
        top[:] = 5
        for row in TABLE:
            row[1] = 2
        def kernel(x):
            return x * TABLE
        """,
    "filled by calls": """
        TABLE = np.zeros(3)
        def fill(a):
            a[:] = 4
            return len(a)
        count = fill(TABLE)
        result = np.add(TABLE, 1, out=TABLE)
        def kernel(x):
            return x * TABLE
        """,
    "the script's own run": """
        TABLE = np.ones(3)
        def kernel(x):
            x += TABLE
            return x
        data = np.random.default_rng(0).random(3)
        kernel(data)
        repr(kernel(data))
        """,
    "lists": """
        SQUARES = [k * k for k in range(100)]
        ODD = []
        for k in range(50):
            if k % 2:
                ODD.append(k)
        def kernel(x):
            return x * SQUARES[9] + np.array(ODD).sum()
        """,
    "classes": """
        from collections import namedtuple
        from dataclasses import dataclass, field
        from typing import NamedTuple
        Pair = namedtuple("Pair", "a, b", defaults=[2.0])
        class Point(NamedTuple):
            '''A point.'''
            x: float
            y: float = 3.0
        @dataclass(frozen=True)
        class Line:
            slope: float = 2.0
            through: Point = field(default_factory=lambda: Point(1.0))
            def at(self, x):
                return self.slope * (x - self.through.x) + self.height
            @property
            def height(self):
                return self.through.y
            @classmethod
            def flat(cls):
                return cls(0.0)
        LINE = Line(slope=Pair(1.0).b)
        def kernel(x):
            return LINE.at(x), Line.flat().at(x), Point(1.0)._replace(y=x).y
        """,
}


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text("import numpy as np\n" + textwrap.dedent(text))
    return path


def run(path):
    return triode.load(path, inputs={"x": X})(x=X.copy())


@pytest.mark.parametrize("name", MODULES)
def test_top_level(name, tmp_path):
    path = write(tmp_path / "module.py", MODULES[name])
    assert_same(run(path), runpy.run_path(str(path))["kernel"](X.copy()))


def test_neighbouring_files(tmp_path):
    write(tmp_path / "constants.py", "G = 2.0\nH = np.arange(3)")
    write(tmp_path / "tools" / "__init__.py", "from .maths import double")
    write(tmp_path / "tools" / "maths.py", "import constants as c\ndef double(x): return c.G * x")
    text = "from constants import *\nimport tools\ndef kernel(x): return tools.double(x) + H"
    assert_same(run(write(tmp_path / "main.py", text)), 2 * X + np.arange(3))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("T = np.load('t.npy')\ndef kernel(x): return x * T", r"'T' cannot(.|\n)*main.py:2"),
        ("import site\ndef kernel(x): return x if site.FLAG else -x", "'site.FLAG' is not known"),
        (
            "T = np.ones(3)\nimport site\nsite.shuffle(T)\ndef kernel(x): return T",
            "'T' cannot",
        ),
        ("T = 1", "defines no function"),
    ],
)
def test_refusals(text, message, tmp_path):
    with pytest.raises(triode.CompileError, match=message):
        run(write(tmp_path / "main.py", text))


def test_line_ends_marks_and_tabs(tmp_path):
    path = tmp_path / "windows.py"
    text = "\ufeffλ = 2.0\r\ndef kernel(x):\r\n\tif λ:\r\n\t\treturn x * \\\r\n λ\r\n"
    path.write_bytes(text.encode())
    assert_same(run(path), 2 * X)
    live = runpy.run_path(str(path))["kernel"]
    assert_same(triode.jit(live, backend="interpreter")(X), 2 * X)
