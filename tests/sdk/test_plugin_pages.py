"""Keeps the pages on plugins true. With TRIODE_TEST_UPDATE=1, rewrites docs/reference.md."""

import json
import os
import re
import textwrap
from pathlib import Path

import pytest
from gpu import HAS_RUNTIME
from ranks import HAS_MPI

DOCS = Path(__file__).parents[2] / "docs"

INTRODUCTION = """\
# Reference

<!-- Generated from the registry by tests/sdk/test_plugin_pages.py, with TRIODE_TEST_UPDATE=1. -->

The {count} transformations that come with Triode, by library, and then its other extensions.
[transformations.md](transformations.md) says how to apply one. The phase is when the `auto`
strategy tries it, if it is expected to pay there; one without a phase is applied only on request.
"""


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    cells = [[cell.replace("|", r"\|").replace("<", r"\<") for cell in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def section(library, entries, everything):
    rows, parameters = [], []
    for entry in entries:
        others = [other["name"] for other in everything if other.get("alias_of") == entry["name"]]
        phase = entry["phase"].replace("manual", "")
        rows.append([entry["name"], entry["help"], phase, ", ".join(sorted(others))])
        for p in entry["parameters"]:
            default = f"`{p['default']}`" if p["default"] else "empty"
            parameters.append([entry["name"], f"`{p['name']}`", p["type"], default, p["help"]])
    text = f"\n## {library}\n\n" + table(["Name", "Effect", "Phase", "Other names"], rows)
    if parameters:
        text += "\n" + table(["Of", "Parameter", "Type", "Default", "Meaning"], parameters)
    return text


def reference(plugins):
    everything = [entry for plugin in plugins for entry in plugin["provides"]]
    text, count, others = "", 0, []
    for plugin in plugins:
        own = [e for e in plugin["provides"] if e["kind"] == "transformation" and not e["alias_of"]]
        count += len(own)
        text += section(plugin["name"], own, everything) if own else ""
        others += [
            [e["kind"], f"`{e['name']}`", plugin["name"], e["help"]]
            for e in plugin["provides"]
            if e["kind"] not in ("transformation", "expansion")
        ]
    text += "\n## Other extensions\n\n" + table(["Kind", "Name", "Library", "Is"], sorted(others))
    return INTRODUCTION.format(count=count) + text


@pytest.mark.skipif(not (HAS_MPI and HAS_RUNTIME), reason="it lists the MPI and CUDA plugins too")
def test_the_reference_is_current(triode_cli):
    page = reference(json.loads(triode_cli("plugins", "--json").stdout)["plugins"])
    if os.environ.get("TRIODE_TEST_UPDATE"):
        (DOCS / "reference.md").write_text(page)
    assert (DOCS / "reference.md").read_text() == page


@pytest.mark.parametrize("page", ["plugins.md", "embedding.md", "cuda.md"])
def test_quoted_code_is_the_code_that_is_built(page):
    """A block after `<!-- from FILE -->` stands in that file. Only the tutorial quotes Python."""
    text = (DOCS / page).read_text()
    quotes = re.findall(r"<!-- from (\S+) -->\n```\w+\n(.*?)```", text, re.DOTALL)
    assert quotes
    languages = "c|cpp|cmake|python" if page == "plugins.md" else "c|cpp|cmake"
    assert len(quotes) == len(re.findall(rf"```(?:{languages})\n", text))
    for file, code in quotes:
        source = (DOCS.parent / file).read_text()
        assert any(textwrap.indent(code, " " * depth) in source for depth in (0, 2, 4)), code
