"""A binary interface may only grow, unless its version in cmake/Toolchain.cmake rises.

tests/stored/abi.json has a digest of each declaration in the installed headers, without comments or
layout. Inline code is compiled into plugins, so it counts too. To record new declarations or a new
version, run this file with TRIODE_TEST_UPDATE=1.
"""

import hashlib
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RECORD = ROOT / "tests/stored/abi.json"
INTERFACES = {
    "TRIODE_ABI": [
        "core/include",
        "sdk/include",
        "backends/include",
        "backends/cuda/runtime/include",
    ],
    "TRIODE_RUNTIME_ABI": ["backends/runtime/include"],
}
TOKEN = re.compile(r"""(?m)^#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\w+|\S""")


def declarations(text):
    """Each macro and each declaration of a namespace, as its tokens after the namespace's name."""
    command = ["c++", "-x", "c++", "-std=c++20", "-fpreprocessed", "-dD", "-E", "-P", "-w", "-"]
    code = subprocess.check_output(command, input=text.replace("\\\n", " "), text=True)
    tokens, scopes, current, depth = TOKEN.findall(code), [], [], 0
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        if token.startswith("#"):
            if token.startswith("#define"):
                yield TOKEN.findall(token[1:])
        elif token == "{" and depth == 0 and current[0] in ("namespace", "extern"):
            scopes, current = [*scopes, "".join(current[1:])], []
        elif token == "}" and depth == 0:
            scopes = scopes[:-1]
        else:
            current.append(token)
            depth += (token in "{(") - (token in "})")
            ends_function = token == "}" and following != ";" and current[0] != "typedef"
            if depth == 0 and (token == ";" or ends_function):
                yield [*scopes, *current]
                current = []


def digests(text):
    return [hashlib.sha256(" ".join(d).encode()).hexdigest()[:8] for d in declarations(text)]


def version(name):
    return int(re.search(rf"set\({name} (\d+)\)", (ROOT / "cmake/Toolchain.cmake").read_text())[1])


@pytest.mark.parametrize("name", INTERFACES)
def test_the_version_rises_when_a_declaration_changes(name):
    headers = {
        str(path.relative_to(ROOT / folder)): " ".join(digests(path.read_text()))
        for folder in INTERFACES[name]
        for path in sorted((ROOT / folder).rglob("*.h*"))
    }
    record = json.loads(RECORD.read_text())
    assert version(name) >= record[name]["version"]
    if version(name) == record[name]["version"]:
        present = set(" ".join(headers.values()).split())
        changed = [k for k, old in record[name]["headers"].items() if set(old.split()) - present]
        assert not changed, f"declarations have changed or gone in {changed}; raise {name}"
    current = {"version": version(name), "headers": headers}
    if os.environ.get("TRIODE_TEST_UPDATE"):
        record[name] = current
        RECORD.write_text(json.dumps(record, indent=1) + "\n")
    assert record[name] == current, "the interface has grown; record it with TRIODE_TEST_UPDATE=1"


HEADER = """
#define LIMIT(x) (x + 1)
namespace a {
/// A point.
struct Point { int x, y; virtual int size() const { return 2; } };
inline int twice(int n = {}) { return 2 * n; }
int area(Point corner);
}  // namespace a
"""


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("A point.", "A place in the plane.", False),
        ("{ int x", "{\n  int x", False),
        ("int area", "struct Line {};\nint length(Line);\nint area", False),
        ("int x, y", "int y, x", True),
        ("virtual ", "", True),
        ("2 * n", "n + n", True),
        ("(Point corner)", "(const Point& corner)", True),
        ("namespace a {", "namespace b {", True),
        ("x + 1", "x + 2", True),
    ],
)
def test_what_counts_as_a_change(old, new, breaks):
    assert bool(set(digests(HEADER)) - set(digests(HEADER.replace(old, new)))) == breaks


def test_each_library_has_its_version_in_its_name(build_dir):
    # Only its own program links to the code of a command.
    libraries = set(build_dir.glob("lib/libtriode_*.so")) - set(build_dir.glob("lib/*_commands.so"))
    assert len(libraries) >= 4
    for path in libraries:
        wanted = version("TRIODE_RUNTIME_ABI" if "runtime" in path.name else "TRIODE_ABI")
        dynamic = subprocess.check_output(["readelf", "--dynamic", path], text=True)
        assert f"soname: [{path.name}.{wanted}]" in dynamic
