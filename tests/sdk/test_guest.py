"""Triode in other people's processes, containers and job scripts."""

import linecache
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from oracle import PROGRAMS, load
from scripts import python, run_file

import triode

FAULTS = PROGRAMS / "faults"


def test_a_fork_while_the_host_compiler_runs():
    assert run_file(FAULTS / "fork_while_compiling.py").startswith("[")


def test_the_native_module_imports_no_helper_on_demand(tmp_path):
    """A fork() during such an import would leave the child waiting for it."""
    sources = (Path(__file__).parents[2] / "sdk/python/native").rglob("*.cpp")
    pattern = r'(?:call_helper|PyImport_ImportModule)\(\s*"(triode[\w.]*)"'
    helpers = {name for path in sources for name in re.findall(pattern, path.read_text())}
    assert "triode._blas" in helpers
    assert python(f"import sys; print({helpers} - set(sys.modules))", tmp_path) == "set()\n"


def test_forks_at_every_stage_of_the_first_compilation(tmp_path):
    script = """
        import os, signal, threading, time

        @triode.jit(backend="interpreter")
        def kernel(a):
            return np.linalg.solve(a + np.eye(len(a)), np.sort(a[0])).std() < np.median(a)

        warming = threading.Thread(target=kernel, args=[np.ones((20, 20))])
        warming.start()
        children = []
        while len(children) < 12:
            if (child := os.fork()) == 0:
                signal.alarm(100)
                os._exit(0 if kernel(np.ones((20, 20))) else 1)
            children.append(child)
            time.sleep(0.002 * len(children))
        print({os.waitpid(child, 0)[1] for child in children})
    """
    assert python(script, tmp_path, TRIODE_CACHE_DIR=str(tmp_path / "cache")) == "{0}\n"


SOLVE = f"""
    import resource, runpy

    program = runpy.run_path("{FAULTS}/solve_many_threads.py")
    a, b = program["inputs"]()
    expected = program["kernel"](a, b), np.linalg.eigvalsh(a)

    @triode.jit(fp="fast")
    def both(a, b):
        return np.linalg.solve(a, b), np.linalg.eigvalsh(a)
"""


def test_lapack_with_more_threads_than_openblas_has(tmp_path):
    script = f"""{SOLVE}
    assert all(map(np.allclose, both(a, b), expected))
    stack = np.eye(100) + np.zeros((600, 1, 1))
    print(triode.jit(lambda s: np.linalg.inv(s))(stack).sum())
    """
    assert python(script, tmp_path, TRIODE_THREADS="300") == "60000.0\n"


@pytest.mark.parametrize(("room", "outcome"), [(100, "MemoryError"), (250, "True"), (900, "True")])
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_lapack_under_a_limit_on_address_space(tmp_path, limit, room, outcome):
    """`room` is in MiB."""
    script = f"""{SOLVE}
    (program := both.program(a, b)).optimize()
    used = int(open("/proc/self/statm").read().split()[{0 if limit == "RLIMIT_AS" else 5}]) * 4096
    resource.setrlimit(resource.{limit}, (used + ({room} << 20), -1))
    try:
        print(all(map(np.allclose, program(a, b), expected)))
    except MemoryError:
        print("MemoryError")
    """
    assert python(script, tmp_path, TRIODE_THREADS="64") == outcome + "\n"


@pytest.mark.parametrize(
    ("variables", "threads"),
    [
        ({"OMP_NUM_THREADS": "1"}, 1),
        ({"OMP_NUM_THREADS": "3,2"}, 3),
        ({"OMP_NUM_THREADS": "1", "TRIODE_THREADS": "5"}, 5),
        ({"OMP_NUM_THREADS": "many"}, None),
        ({"OMP_NUM_THREADS": "7", "TRIODE_THREADS": "0"}, None),
    ],
)
def test_omp_num_threads(triode_cli, build_dir, variables, threads):
    """An exported library has the runtime alone, which must agree with the settings."""
    ask = f"import ctypes; r = ctypes.CDLL('{build_dir}/lib/libtriode_runtime.so');"
    ask += "print(r.triode_threads(), r.triode_processors())"
    said = subprocess.check_output([sys.executable, "-c", ask], env=os.environ | variables)
    own, processors = map(int, said.split())
    report = triode_cli("doctor", env=os.environ | variables).stdout
    assert own == int(re.search(r"threads +(\d+)", report)[1]) == (threads or processors)


def test_idle_memory_is_given_back(tmp_path):
    script = """
        import time

        def resident():
            return int(open("/proc/self/statm").read().split()[1]) >> 8

        fast, a = triode.jit(lambda a: a + 1), np.ones(1 << 22)
        fast(a[:100])
        before = resident()
        results = [fast(a) for _ in range(8)]
        assert resident() > before + 250
        del results
        deadline = time.monotonic() + 60
        while resident() > before + 16 and time.monotonic() < deadline:
            time.sleep(0.05)
        print(resident() <= before + 16)
    """
    assert python(script, tmp_path) == "True\n"


def test_a_warm_cache_needs_no_compiler(tmp_path):
    script = """
        fast = triode.jit(lambda a: a.sum())
        print(fast(np.ones(50)))
        try:
            print(fast(np.ones(50, np.float32)) if WIDER else "")
        except triode.CompileError as error:
            print(error)
    """
    cache = {"TRIODE_CACHE_DIR": str(tmp_path / "cache")}
    assert python(script.replace("WIDER", "False"), tmp_path, **cache) == "50.0\n\n"
    said = python(script.replace("WIDER", "True "), tmp_path, PATH="/nonexistent", **cache)
    assert said.startswith("50.0\n") and "needs a C++ compiler" in said


def test_a_cycle_of_many_variants_is_traced_once():
    @triode.jit(backend="interpreter")
    def fast(tag, x):
        return x + len(tag)

    for _ in range(3):
        assert [fast("t" * k, 1) for k in range(200)] == list(range(1, 201))
    assert fast._variant_count == 200


@pytest.mark.parametrize("backend", ["cpu", "interpreter"])
@pytest.mark.parametrize(
    "check",
    [
        load(FAULTS / "braces_in_message.py").kernel,
        lambda x: refuse(f"{{{x[0]}}} {{{{}}}} }}{{ {x[1]}{{"),
        lambda x: refuse("{} {{}} " + str(x[0])),
        lambda x: refuse("{} and {{x}}") if x[0] > 0 else None,
    ],
)
def test_braces_in_a_message_stay_text(check, backend):
    with pytest.raises((AssertionError, ValueError)) as expected:
        check(np.full(3, 60.0))
    with pytest.raises(expected.type) as found:
        triode.jit(check, backend=backend)(np.full(3, 60.0))
    assert str(found.value).splitlines()[0] == str(expected.value)


def refuse(message):
    raise ValueError(message)


def pytest_in(folder):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", folder]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_a_test_file_that_is_edited_during_the_run(tmp_path):
    shutil.copy(FAULTS / "pytest_edited_file.txt", tmp_path / "test_edit.py")
    assert "1 passed" in pytest_in(tmp_path)
    # If Triode has never seen the old text, the function is refused.
    shutil.copy(FAULTS / "pytest_edited_file.txt", tmp_path / "test_edit.py")
    (tmp_path / "conftest.py").write_text("import triode\n")
    assert "has changed since it was imported" in pytest_in(tmp_path)


def test_a_decorated_function_outlasts_an_edit(tmp_path):
    path = tmp_path / "long_job.py"
    path.write_text(
        "import triode\n@triode.jit(backend='interpreter')\ndef f(x):\n    return x + 1\n"
    )
    f = load(path).f
    path.write_text("def f(x):\n    return x + 200\n")
    linecache.checkcache()
    assert f(1) == 2
