"""Dependencies point one way, and built-in plugins have nothing that a stranger's would lack."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CORE = [ROOT / "core/include"]
RUNTIMES = [ROOT / "backends/runtime/include", ROOT / "backends/cuda/runtime/include"]


def includes(folder):
    for path in (ROOT / folder).rglob("*.[ch]pp"):
        for name in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.M):
            yield path, name


@pytest.mark.parametrize(
    ("folder", "public"),
    [("core", CORE), ("plugins", CORE + RUNTIMES), ("backends", CORE + RUNTIMES)],
)
def test_headers_from_elsewhere_are_public(folder, public):
    for path, name in includes(folder):
        if name.startswith("triode/"):
            assert any((base / name).exists() for base in public), f"{path} includes {name}"
        else:
            assert (path.parent / name).resolve().is_relative_to(ROOT / folder), f"{path}: {name}"


@pytest.mark.parametrize("folder", ["core/include", "sdk/include"])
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
