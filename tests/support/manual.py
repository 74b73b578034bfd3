"""Reads the fenced blocks of the manual. tests/test_manual.py says what their markers mean."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

FENCE = re.compile(
    r"^(?: *<!-- (?P<marker>from|file|needs) (?P<argument>[^\n]*?) -->\n)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<text>.*?)^(?P=indent)```$",
    re.M | re.S,
)


class Block(NamedTuple):
    line: int
    language: str
    marker: str | None
    argument: str | None
    text: str


def blocks(page):
    source = page.read_text()
    return [
        Block(
            source.count("\n", 0, found.start("indent")) + 1,
            *found.group("language", "marker", "argument"),
            textwrap.dedent(found["text"]) if found["indent"] else found["text"],
        )
        for found in FENCE.finditer(source)
    ]


def python_of(page):
    """The page's unmarked and quoted Python, as one script."""
    ours = [b for b in blocks(page) if b.language == "python" and b.marker in (None, "from")]
    return "\n".join(block.text for block in ours)


def write_files(page, folder):
    for block in blocks(page):
        if block.marker == "file":
            (folder / block.argument).write_text(block.text)
