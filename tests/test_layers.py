"""Dependencies point one way, and built-in plugins have nothing that a stranger's would lack."""

import json
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CORE = [ROOT / "core/include"]
RUNTIMES = [ROOT / "backends/runtime/include", ROOT / "backends/cuda/runtime/include"]
PRINTERS = [ROOT / "backends/include"]
EMBEDDING = [ROOT / "sdk/include"]
BACKENDS = ["cfamily", "cpu", "cuda", "host", "interpreter", "runtime"]
# The folders of the embedding API, and the others whose private headers each may include.
SDK_PARTS = {
    "call": [],
    "files": [],
    "sharding": ["files"],
    "verify": ["call"],
    "explain": ["call"],
    "profile": ["call", "explain", "sharding"],
    "pipeline": ["call", "sharding", "verify"],
}
# The parts of the Python front end: the header of each, and the other folders that may use it.
FRONT_END = "plugins/formats/python"
FRONT_END_PARTS = {
    "budget": ("evaluator/budget.hpp", ["flow", "host", "objects"]),
    "callbacks": ("host/callbacks.hpp", ["builtins", "evaluator", "flow"]),
    "calls": ("evaluator/calls.hpp", ["flow", "host", "modules", "objects"]),
    "changes": ("host/changes.hpp", ["builtins", "evaluator", "objects"]),
    "classes": (
        "objects/classes.hpp",
        ["builtins", "dace", "evaluator", "flow", "host", "modules", "numbers"],
    ),
    "exceptions": ("flow/exceptions.hpp", ["builtins", "evaluator", "host", "modules"]),
    "flow": ("flow/flow.hpp", ["builtins", "evaluator", "host", "modules", "numbers", "objects"]),
    "generators": ("flow/streams.hpp", ["evaluator"]),
    "host_classes": ("host/host_classes.hpp", ["builtins", "evaluator", "objects"]),
    "inputs": ("host/inputs.hpp", ["builtins", "dace", "evaluator", "modules", "objects"]),
    "lists": ("objects/lists.hpp", ["builtins", "evaluator", "flow", "host"]),
    "modules": ("modules/modules.hpp", ["dace", "evaluator", "flow", "host"]),
    "recursion": ("flow/recursion.hpp", ["evaluator", "objects"]),
    "results": ("host/results.hpp", ["evaluator", "flow"]),
}


def includes(folder):
    for path in (ROOT / folder).rglob("*.[ch]pp"):
        for name in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.M):
            yield path, name


@pytest.mark.parametrize(
    ("folder", "public"),
    [
        ("core", CORE),
        ("plugins", CORE + RUNTIMES),
        *((f"backends/{name}", CORE + RUNTIMES + PRINTERS) for name in BACKENDS),
        *((f"sdk/{name}", CORE + RUNTIMES + EMBEDDING) for name in ("src", "tuner", "checker")),
    ],
)
def test_headers_from_elsewhere_are_public(folder, public):
    for path, name in includes(folder):
        if name.startswith("triode/"):
            assert any((base / name).exists() for base in public), f"{path} includes {name}"
        else:
            assert (path.parent / name).resolve().is_relative_to(ROOT / folder), f"{path}: {name}"


@pytest.mark.parametrize("part", FRONT_END_PARTS)
def test_a_file_of_the_front_end_includes_the_parts_that_it_uses(part):
    """A build that compiles a folder together would not notice."""
    header, users = FRONT_END_PARTS[part]
    header = ROOT / FRONT_END / header
    included = {p for p, name in includes(FRONT_END) if (p.parent / name).resolve() == header}
    sources = (ROOT / FRONT_END).rglob("*.cpp")
    callers = {p for p in sources if re.search(rf"\b{part}\(\)\.", p.read_text())}
    assert callers and callers <= included
    assert {p.parent.name for p in included} <= {"python", header.parent.name, *users}


def test_only_the_format_itself_knows_daces_dialect():
    knowing = {path.parent.name for path, name in includes(FRONT_END) if "dace" in name}
    assert knowing == {"python", "dace"}


def test_the_parts_of_the_embedding_api_depend_one_way():
    for path, name in includes("sdk/src"):
        part, other = path.parent.name, (path.parent / name).resolve().parent.name
        assert part in SDK_PARTS and (not name.startswith("../") or other in SDK_PARTS[part]), path


@pytest.mark.parametrize(
    ("folders", "kinds"),
    [
        (["core"], ["backend", "transformation", "expansion"]),
        (["plugins"], ["backend"]),
        (["sdk/src", "sdk/include", "sdk/tuner", "sdk/checker"], ["transformation"]),
    ],
)
def test_no_layer_names_what_is_above_it(folders, kinds, triode_cli):
    plugins = json.loads(triode_cli("plugins", "--json").stdout)["plugins"]
    names = {e["name"] for plugin in plugins for e in plugin["provides"] if e["kind"] in kinds}
    assert len(names) >= 4
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.[ch]pp")):
        assert names.isdisjoint(re.findall(r'"([\w.]+)"', path.read_text())), path


@pytest.mark.parametrize("folder", ["core/include", "sdk/include", "backends/include"])
def test_public_headers_show_no_dependency(folder):
    assert [found for found in includes(folder) if re.match("(?!triode/).*[./]", found[1])] == []


def test_nothing_links_a_plugin(build_dir):
    plugins = sorted(build_dir.glob("lib/triode/plugins/*.so"))
    for binary in [*build_dir.glob("lib/*.so"), *build_dir.glob("bin/triode*"), *plugins]:
        dynamic = subprocess.check_output(["readelf", "--dynamic", binary], text=True)
        needed = set(re.findall(r"NEEDED.*\[(.*)\]", dynamic))
        assert needed.isdisjoint(plugin.name for plugin in plugins), binary
        if binary.name == "libtriode_core.so":
            assert not [name for name in needed if "triode" in name]
