"""Exported libraries on other processors, with other sizes, and away from Triode's tree."""

import ctypes
import inspect
import itertools
import platform
import re
import shutil
import subprocess

import numpy as np
import pytest


def smooth(a, b):
    return a[1:-1] + 0.5 * (b[2:] - b[:-2]), a.max()


def broadcast(a, b):
    a += b
    return (a * b).sum(axis=0)


def columns(a):
    return a.sum(axis=0), a.mean(axis=1), a[:, ::-1].copy().reshape(-1)[::2]


def windows(a, k):
    total = 0.0
    for i in range(len(a) - k):
        total += a[i + k] * a[-i]
    return total, a[k:], np.sort(a)[:k]


def triple(a):
    if a.shape[1] > 2:
        return a @ a[:1].T
    return a * 2


def along(a, axis):
    return np.cumsum(a, axis)


def halvings(x):
    return 0 if x < 1 else 1 + halvings(x / 2)


def recursive(a):
    return halvings(a[1:].sum() * 99)


class Exported:
    """Calls a library of float64 arrays and ints by what its header declares."""

    def __init__(self, function, example, folder, triode_cli):
        source = "".join(map(inspect.getsource, {function, halvings}))
        (folder / "f.py").write_text("import numpy as np\n" + source)
        np.savez(folder / "in.npz", **example)
        options = ["--entry", function.__name__, "-i", "in.npz", "-o", "libf.so"]
        done = triode_cli("compile", "f.py", *options, cwd=folder)
        assert done.returncode == 0, done.stderr
        self.header = (folder / "libf.h").read_text()
        self.library = ctypes.CDLL(folder / "libf.so")
        self.names = re.findall(r"(\w+),\n", self.header.partition("int f_run(")[2])[:-1]
        fields = self.header.partition("Strides count elements.")[2].partition("} f_result")[0]
        self.ranks = [
            int(rank or 0) if rank or kind == "double" else None
            for rank, kind in re.findall(r"shape\[(\d)\]|(double|int64_t) value", fields)
        ]

    def __call__(self, **given):
        def argument(name):
            if size := re.fullmatch(r"(\w+)_n(\d)", name):
                return ctypes.c_int64(given[size[1]].shape[int(size[2])])
            value = given[name]
            return ctypes.c_void_p(value.ctypes.data) if np.ndim(value) else ctypes.c_int64(value)

        result, error = np.zeros(64, np.int64), ctypes.create_string_buffer(512)
        pointer = ctypes.c_void_p(result.ctypes.data)
        if self.library.f_run(*map(argument, self.names), pointer, error):
            return error.value.decode()
        words, values = iter(result), []
        for rank in self.ranks:
            first = next(words)
            if not rank:
                values.append(first if rank is None else first.view(np.float64))
                continue
            *layout, _ = itertools.islice(words, 2 * rank + 1)
            memory = np.ctypeslib.as_array((ctypes.c_double * 1).from_address(int(first) or 8))
            strides = [8 * step for step in layout[rank:]]
            values.append(np.lib.stride_tricks.as_strided(memory, layout[:rank], strides).copy())
        return values


def arguments(rng, **given):
    return {k: rng.random(v) if isinstance(v, tuple) else v for k, v in given.items()}


SMALL = (0, 1, 2, 3, 40)
PLANES = [*itertools.product(SMALL, SMALL), (300, 1)]
VECTORS = [(n,) for n in SMALL]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("function", "example", "choices"),
    [
        (smooth, {"a": (50,), "b": (50,)}, {"a": VECTORS, "b": VECTORS}),
        (broadcast, {"a": (50, 3), "b": (1, 3)}, {"a": PLANES, "b": PLANES}),
        (columns, {"a": (50, 3)}, {"a": PLANES}),
        (windows, {"a": (50,), "k": 2}, {"a": VECTORS, "k": (-50, -1, 0, 1, 5, 99)}),
        (triple, {"a": (50, 2)}, {"a": [(0, 1), (5, 0), (1, 2), (9, 1), (0, 3)]}),
        (along, {"a": (50, 3), "axis": 1}, {"a": PLANES, "axis": (1,)}),
        (recursive, {"a": (50,)}, {"a": VECTORS}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_library_serves_all_sizes(function, example, choices, tmp_path, triode_cli):
    rng = np.random.default_rng(1)
    exported = Exported(function, arguments(rng, **example), tmp_path, triode_cli)
    assert ("requires axis" in exported.header) == (function is along)
    for sizes in [example.values(), *itertools.product(*choices.values())]:
        ours = arguments(rng, **dict(zip(example, sizes, strict=True)))
        theirs = {name: np.copy(value)[()] for name, value in ours.items()}
        try:
            wanted = function(**theirs)
        except (ValueError, IndexError) as error:
            assert exported(**ours) == type(error).__name__, sizes
            continue
        wanted = wanted if isinstance(wanted, tuple) else [wanted]
        for found, value in zip(exported(**ours), wanted, strict=True):
            assert np.array_equal(found, value, equal_nan=True), sizes
        assert np.array_equal(ours["a"], theirs["a"])


KERNEL = """
import numpy as np

def kernel(n):
    x = np.linspace(1, 2, n)
    m = np.exp(np.sin(np.outer(x, x))) + n * np.eye(n)
    y = np.linalg.solve(m @ m, np.sort(x**x % 0.3))
    return y.sum() + abs(np.fft.rfft(np.tanh(x))[1]) + np.random.default_rng(1).random()
"""
MAIN = r"""
#include <stdio.h>
#include "libkernel.h"

int main(void) {
  kernel_result result;
  triode_error error;
  triode_set_threads(2);
  if (kernel_run(40, &result, &error) != 0) return printf("%s\n", error.exception), 1;
  return printf("%.17g\n", result.value) < 0;
}
"""
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(user C)
find_package(kernel REQUIRED)
add_executable(main main.c)
target_link_libraries(main PRIVATE kernel::kernel)
"""


def shell(script, folder):
    # This would have OpenBLAS choose the kernels of the real processor.
    script = "unset OPENBLAS_CORETYPE; " + script
    done = subprocess.run(script, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def export(folder, triode_cli, *options):
    """Into `shipped`, by way of another folder, with an application beside it."""
    (folder / "built").mkdir()
    for name, text in {"kernel.py": KERNEL, "main.c": MAIN, "CMakeLists.txt": PROJECT}.items():
        (folder / name).write_text(text)
    output = ["-D", "n=50", "-o", "built/libkernel.so"]
    done = triode_cli("compile", "kernel.py", *output, *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    (folder / "built").rename(folder / "shipped")
    shell("cc main.c $(pkg-config --cflags --libs $PWD/shipped/kernel.pc) -o main", folder)
    return folder


def is_right(printed):
    exec(KERNEL, names := {})
    return float(printed) == pytest.approx(names["kernel"](40), rel=1e-13)


@pytest.fixture(scope="module")
def portable(tmp_path_factory, triode_cli):
    return export(tmp_path_factory.mktemp("portable"), triode_cli)


def test_it_needs_only_its_own_folder_and_the_languages_libraries(portable):
    shell("cmake -S . -B b -G Ninja -DCMAKE_PREFIX_PATH=$PWD/shipped && cmake --build b", portable)
    for program in ("./main", "b/main"):
        printed = shell(f"LD_DEBUG=libs {program} 2>&1", portable)
        started = re.findall(r"calling init: (.*)", printed)
        outside = {path.rpartition("/")[2] for path in started if "/shipped/" not in path}
        assert all(re.match(r"ld-linux|lib(c|m|gcc_s|stdc\+\+)\.so", name) for name in outside)
        assert any("libopenblas" in path for path in started)
        assert is_right(shell(program, portable))


on_qemu = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="it needs qemu-x86_64 on an x86-64 machine",
)


@on_qemu
@pytest.mark.parametrize("processor", ["core2duo", "Nehalem", "SandyBridge", "Haswell"])
def test_it_runs_on_an_old_processor(portable, processor):
    assert is_right(shell(f"qemu-x86_64 -cpu {processor} ./main", portable))


@on_qemu
def test_march_asks_for_more_and_a_processor_that_lacks_it_gets_an_error(tmp_path, triode_cli):
    export(tmp_path, triode_cli, "--march", "x86-64-v3")
    assert is_right(shell("qemu-x86_64 -cpu Haswell ./main", tmp_path))
    assert shell("! qemu-x86_64 -cpu Nehalem ./main", tmp_path) == "OSError\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "p.so", "--march", "pentium 9"], "knows no processor called 'pentium 9'"),
        (["-o", "p.cpp", "--march", "native"], "--march is for a .so file"),
        (["-o", "libmine.so"], "would replace 'mine.pc'"),
    ],
)
def test_a_refused_export_writes_nothing(triode_cli, tmp_path, options, cause):
    (tmp_path / "p.tir").write_text("program p() {}")
    (tmp_path / "mine.pc").write_text("mine")
    assert cause in triode_cli("compile", "p.tir", *options, cwd=tmp_path).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.pc", "p.tir"]
