"""A bad plugin is reported by name and cause, and the rest keeps working."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

PROGRAM = """\
import numpy as np

def kernel(n):
    x = np.zeros(n)
    for i in range(n):
        x[i] = 2.0 * i
    return (np.eye(n) @ np.diag(x)).sum(axis=0)
"""

SESSION = """\
import triode
from program import kernel

program = triode.jit(kernel).program(4)
assert {"Harmless", "LoopToMap"} <= {match.name for match in program.matches()}
before = str(program)
for name in ["ConstructorThrowsInt", "CheckThrows", "ApplyThrowsInt", "BreaksTheGraph"]:
    try:
        program.apply(name)
    except triode.CompileError as error:
        assert name in str(error) and str(program) == before
    else:
        raise AssertionError(name)
assert any("LoopToMap" in step for step in program.optimize())
print(triode.jit(kernel)(4))
"""

BAD_FILES = {
    "truncated.so": "truncated",
    "empty.so": "empty",
    "text.so": "not a shared library",
    "pipe.so": "not a file",
    "dangling.so": "No such file",
    "foreign.so": "not a Triode plugin",
    "other_processor.so": "another processor",
    "old_abi.so": "built for ABI 0+,.*rebuild",
    "namesake.so": "plugin 'faulty' is already provided by .*/faulty.so",
    "rival.so": "transformation 'Harmless' is already provided by .*/faulty.so",
    "needy.so": "libabsent_core.so.*: cannot open",
    "spoilt.so": "its globals failed: out of luck",
}


def thrown_in(*stages):
    causes = {"Throws": "out of luck", "ThrowsInt": "not an exception"}
    return {stage + how: cause for stage in stages for how, cause in causes.items()}


AT_LOAD = BAD_FILES | thrown_in("Constructor")
AT_MATCH = AT_LOAD | thrown_in("Pattern", "Check")
INVALID = dict.fromkeys(["BreaksTheGraph", "matmul.Invalid"], "'stray' is not defined")
EXPANDING = {"matmul.Throws": "out of luck", "matmul.RankThrowsInt": "not an exception"}
AT_RUN = AT_MATCH | thrown_in("Advise", "Apply") | INVALID | EXPANDING
EXPECTED = {"plugins": AT_LOAD, "matches": AT_MATCH, "run": AT_RUN, "python": AT_RUN}


def patched(library, *replacements):
    for old, new in replacements:
        assert len(old) == len(new) and old in library
        library = library.replace(old, new)
    return library


@pytest.fixture(scope="module")
def folder(tmp_path_factory, build_dir):
    folder = tmp_path_factory.mktemp("faults")
    faulty = (build_dir / "tests/faulty/faulty.so").read_bytes()
    dot = (build_dir / "lib/triode/plugins/dot.so").read_bytes()
    abi = re.search(rb"plugin\tfaulty\t\S+ (\w+)", faulty)[1]
    contents = {
        "faulty.so": faulty,
        "truncated.so": faulty[: len(faulty) // 2],
        "empty.so": b"",
        "text.so": b"not a library",
        "foreign.so": (build_dir / "lib/libtriode_runtime.so").read_bytes(),
        "other_processor.so": dot[:18] + b"\x2b\0" + dot[20:],
        "old_abi.so": patched(faulty, (abi, b"0" * len(abi))),
        "namesake.so": faulty,
        "rival.so": patched(faulty, (b"plugin\tfaulty", b"plugin\trivals")),
        "needy.so": patched(
            faulty,
            (b"plugin\tfaulty", b"plugin\tneedy_"),
            (b"\tHarmless", b"\tHelpless"),
            (b"libtriode_core.so", b"libabsent_core.so"),
        ),
        "spoilt.so": patched(
            faulty,
            (b"plugin\tfaulty", b"plugin\tspoilt"),
            (b"\tHarmless", b"\tHopeless"),
            (b"globals: sound", b"globals: throw"),
        ),
        "program.py": PROGRAM.encode(),
        "calls.py": b"import bad\n\ndef kernel():\n    return bad.call()\n",
        "session.py": SESSION.encode(),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    os.mkfifo(folder / "pipe.so")
    (folder / "dangling.so").symlink_to("nowhere")
    return folder


@pytest.fixture(scope="module")
def outcomes(folder, triode_cli):
    """What each way of using Triode does, with every bad plugin present at once."""
    env = {**os.environ, "TRIODE_PLUGIN_PATH": str(folder)}
    # A hit would run no plugin.
    uncached = {**env, "TRIODE_CACHE_DIR": str(folder / "cache")}
    program = [folder / "program.py", "-D", "n=4"]
    session = [sys.executable, folder / "session.py"]
    return {
        "plugins": triode_cli("plugins", "--json", env=env),
        "matches": triode_cli("matches", *program, env=env),
        "run": triode_cli("run", *program, "-o", folder / "x.npy", env=env),
        "python": subprocess.run(session, env=uncached, capture_output=True, text=True),
    }


@pytest.mark.parametrize(
    ("use", "culprit"), [(use, culprit) for use in EXPECTED for culprit in EXPECTED[use]]
)
def test_a_fault_is_reported_by_name_and_cause(outcomes, use, culprit):
    assert re.search(rf"\b{culprit}\b.*{EXPECTED[use][culprit]}", outcomes[use].stderr)


def test_the_rest_keeps_working(outcomes, folder):
    for done in outcomes.values():
        assert done.returncode == 0, done.stderr
    listing = json.loads(outcomes["plugins"].stdout)
    names = {entry["name"] for plugin in listing["plugins"] for entry in plugin["provides"]}
    assert {"Harmless", "LoopToMap", "cpu"} <= names
    assert not {"Helpless", "ConstructorThrows"} & names
    assert sum("libabsent_core" in problem for problem in listing["problems"]) == 1
    assert {"Harmless", "LoopToMap"} <= set(outcomes["matches"].stdout.split())
    assert np.load(folder / "x.npy").tolist() == [0, 2, 4, 6]
    assert outcomes["python"].stdout == "[0. 2. 4. 6.]\n"


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("run calls.py", "the function 'bad.call' failed: it threw"),
        ("run program.bad", "the format 'bad' failed: it threw"),
        ("compile program.py -D n=4 -O0 -o out.bad", "the format 'bad' failed: out of luck"),
        ("run program.py -D n=4 -O0 --backend bad", "the backend 'bad' failed: out of luck"),
        ("opt program.py -D n=4 --apply Helpless", "'Helpless' cannot be loaded: .*libabsent"),
    ],
)
def test_what_nothing_can_stand_in_for_is_an_error(triode_cli, folder, command, error):
    done = triode_cli(*command.split(), "--plugin-path", folder, cwd=folder)
    assert done.returncode == 1
    assert re.search(f"error: .*{error}", done.stderr)


def test_a_folder_that_is_named_twice_is_no_fault(triode_cli, build_dir):
    done = triode_cli("plugins", "--plugin-path", build_dir / "lib/triode/plugins")
    assert (done.returncode, done.stderr) == (0, "")
