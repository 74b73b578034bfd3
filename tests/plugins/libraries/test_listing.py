"""Keeps the lists in docs/libraries.md true, and has each name in them tested.

With TRIODE_TEST_UPDATE=1, it rewrites them.
"""

import functools
import importlib
import os
import random
import re
import textwrap
from pathlib import Path

import numpy as np
import oracle
import pytest
import scipy

import triode

HERE = Path(__file__).parent
PAGE = HERE.parents[2] / "docs" / "libraries.md"
GENERATED = re.compile(r"(?<=TRIODE_TEST_UPDATE=1. -->\n).*(?=<!-- End)", re.DOTALL)
SCIPY = "special stats linalg sparse ndimage signal fft fftpack spatial spatial.distance integrate"
MODULES = ["numpy.random", "random", *(f"scipy.{name}" for name in SCIPY.split())]
# For each kind of object: how compiled code makes one.
OBJECTS = {
    "numpy.random.Generator": "numpy.random.default_rng(0)",
    "numpy.random.RandomState": "numpy.random.RandomState(0)",
    "scipy.stats.norm": "scipy.stats.norm",
    "scipy.sparse.csr_array": "scipy.sparse.csr_array(numpy.eye(2))",
}
SCOPE = {"numpy": np, "random": random, "scipy": scipy}
# Any other class is read as a user's own would be, so a call says nothing about a plugin.
VALUE_TYPES = re.compile(r"Generator|MT19937|PCG64|Random(State)?|SeedSequence|(cs.|coo|dia)_\w+")
MISSING = re.compile(r"no plugin|does not take|cannot be called|'\w+' cannot be compiled")


def is_covered(use):
    """Any outcome but a complaint about the name itself shows that a plugin provides it."""
    probe = triode.jit(oracle.define("", [use], dict(SCOPE)), **oracle.MODES["interpreter"])
    outcome = oracle.outcome(probe, ())
    return not (isinstance(outcome, triode.CompileError) and MISSING.search(str(outcome)))


@functools.cache
def covered(title):
    owner = OBJECTS.get(title, title)
    importlib.import_module(title if title in MODULES else title.rpartition(".")[0])
    found = eval(owner, dict(SCOPE))
    public = getattr(found, "__all__", [name for name in dir(found) if not name.startswith("_")])
    kinds = {name: getattr(found, name) for name in sorted(public)}
    return [
        name
        for name, kind in kinds.items()
        if (callable(kind) or owner != title)
        and (not isinstance(kind, type) or VALUE_TYPES.fullmatch(name))
        and is_covered(f"{owner}.{name}" + "()" * callable(kind))
    ]


@pytest.mark.parametrize("title", [*MODULES, *OBJECTS])
def test_every_name_that_is_listed_is_tested(title):
    folder = HERE / ("scipy" if title.startswith("scipy") else "random")
    files = [*folder.rglob("*.txt"), *folder.glob("*.py")]
    words = set(re.findall(r"\w+", " ".join(path.read_text() for path in files)))
    assert covered(title) and [name for name in covered(title) if name not in words] == []


def groups():
    """NumPy's three interfaces to random numbers share most names, which are listed once."""
    titles = sorted([*MODULES, *OBJECTS])
    alike = [title for title in titles if title.startswith("numpy.random")]
    shared = set.intersection(*(set(covered(title)) for title in alike))
    yield "**`numpy.random`, its `Generator` and its `RandomState`** all have", sorted(shared)
    for title in titles:
        if title in alike:
            yield f"**`{title}`** also has", [n for n in covered(title) if n not in shared]
        else:
            yield f"**`{title}`**", covered(title)


def test_the_page_lists_what_is_covered():
    paragraphs = [
        textwrap.fill(f"{title}: {', '.join(f'`{name}`' for name in names)}", 100)
        for title, names in groups()
    ]
    listing = "\n" + "\n\n".join(paragraphs) + "\n\n"
    if os.environ.get("TRIODE_TEST_UPDATE"):
        PAGE.write_text(GENERATED.sub(listing, PAGE.read_text()))
    assert GENERATED.search(PAGE.read_text())[0] == listing
