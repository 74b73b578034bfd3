"""Keeps docs/reference.md true. With TRIODE_TEST_UPDATE=1, rewrites it."""

import json
import os
from collections import defaultdict
from pathlib import Path

import pytest
from gpu import HAS_RUNTIME
from ranks import HAS_MPI

DOCS = Path(__file__).parents[2] / "docs"

INTRODUCTION = """\
# Built-in transformations and extensions

<!-- Generated from the registry by tests/sdk/test_plugin_pages.py, with TRIODE_TEST_UPDATE=1. -->

This page lists Triode's {count} transformations by plugin, and then its other extensions.
[optimising.md](optimising.md) shows how to apply a transformation.

The word in parentheses is the phase in which [`auto`](transformations.md#what-auto-applies) tries
it; one without a phase is applied only on request. Each parameter is shown with its default.
A *nest* is a [map, reduction or loop](ir.md#operations) with its body.
"""


def escaped(text):
    return text.replace("<", r"\<")


def parameter(p):
    """The default shows the type, unless it is an empty list."""
    default = p["default"] or '""'
    kind = f" ({p['type']})" if default == "[]" else ""
    return f"  - `{p['name']}={default}`{kind}: {escaped(p['help'])}\n"


def transformations(plugin, everything):
    own = [e for e in plugin["provides"] if e["kind"] == "transformation" and not e["alias_of"]]
    items = []
    for entry in own:
        name, parameters = entry["name"], entry["parameters"]
        phase = "" if entry["phase"] == "manual" else f" ({entry['phase']})"
        text = f"- {name}{phase}: {escaped(entry['help'])}."
        if aliases := sorted(e["name"] for e in everything if e.get("alias_of") == name):
            text += f" Also named {', '.join(aliases)}."
        first = next(e for e in own if e["parameters"] == parameters)
        if len(parameters) > 1 and first is not entry:
            items.append(f"{text} It has the parameters of {first['name']}.\n")
        else:
            items.append(f"{text}\n" + "".join(map(parameter, parameters)))
    return items


def other_extensions(plugins):
    """Those of a plugin that share a kind and a description share a line."""
    kinds = defaultdict(lambda: defaultdict(list))
    for plugin in plugins:
        for e in plugin["provides"]:
            if e["kind"] not in ("transformation", "expansion"):
                kinds[e["kind"]][plugin["name"], e["help"]].append(e["name"])
    text = "\n## Other extensions\n\n"
    text += "[plugins.md](plugins.md#other-extension-points) describes the kinds.\n"
    text += "The plugin is in parentheses, where its name differs.\n"
    for kind, groups in sorted(kinds.items()):
        text += f"\n### {kind.capitalize()}\n\n"
        for (plugin, description), names in groups.items():
            owner = "" if names == [plugin] else f" ({plugin})"
            listed = ", ".join(f"`{name}`" for name in sorted(names))
            text += f"- {listed}{owner}: {escaped(description)}\n"
    return text


def reference(plugins):
    everything = [entry for plugin in plugins for entry in plugin["provides"]]
    sections = {plugin["name"]: transformations(plugin, everything) for plugin in plugins}
    text = INTRODUCTION.format(count=sum(map(len, sections.values())))
    text += "".join(f"\n## {name}\n\n{''.join(items)}" for name, items in sections.items() if items)
    return text + other_extensions(plugins)


@pytest.mark.skipif(not (HAS_MPI and HAS_RUNTIME), reason="it lists the MPI and CUDA plugins too")
def test_the_reference_is_current(triode_cli):
    page = reference(json.loads(triode_cli("plugins", "--json").stdout)["plugins"])
    if os.environ.get("TRIODE_TEST_UPDATE"):
        (DOCS / "reference.md").write_text(page)
    assert (DOCS / "reference.md").read_text() == page
