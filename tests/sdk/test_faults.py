"""What goes wrong around a compilation or a call. No wrong code runs, and nothing is lost."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from jobs import eventually, processes
from scripts import python

ANSWER = "__return: float64 = 30.0"


@pytest.fixture
def start(build_dir, tmp_path):
    """Starts the driver on a program with a helper in another file, and a cache of its own."""
    (tmp_path / "helper.py").write_text("def twice(x):\n    return 2 * x\n")
    (tmp_path / "p.py").write_text(
        "from helper import twice\ndef f(x):\n    return twice(x).sum()\n"
    )
    np.savez(tmp_path / "in.npz", x=np.arange(6.0))

    def begin(*flags, before=(), preexec_fn=None, **variables):
        return subprocess.Popen(
            [*before, build_dir / "bin/triode", "run", "p.py", "-i", "in.npz", *flags],
            cwd=tmp_path,
            env=os.environ | {"TRIODE_CACHE_DIR": str(tmp_path / "cache")} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=preexec_fn,
        )

    return begin


def said(process):
    return process.communicate()[0]


def test_sixteen_processes_compile_into_one_cache(start, tmp_path):
    assert all(ANSWER in said(process) for process in [start() for _ in range(16)])
    assert sorted(path.suffix for path in (tmp_path / "cache").iterdir()) == [".entry", ".tool"]
    assert "cache hit" in said(start(TRIODE_LOG="info"))


def test_a_kill_in_the_middle_of_a_write(start, tmp_path):
    assert ANSWER in said(start())
    np.savez(tmp_path / "in.npz", x=np.ones(1 << 16))
    assert start("-o", "out.npz").wait() == 0
    before = (tmp_path / "out.npz").read_bytes()
    # The kernel kills a process whose file grows past the limit.
    killed = start(
        "-o", "out.npz", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
    )
    assert killed.wait() == -signal.SIGXFSZ
    assert (tmp_path / "out.npz").read_bytes() == before


@pytest.mark.parametrize("options", ["size=4k", "ro"], ids=["full", "read-only"])
def test_a_disk_that_takes_nothing(start, tmp_path, options):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = f'mount -t tmpfs -o mode=700,{options} none disk && exec "$@"'
    before = ["unshare", "--mount", "--map-root-user", "sh", "-c", mount, "sh"]
    if subprocess.run([*before, "true"], cwd=tmp_path, capture_output=True).returncode != 0:
        pytest.skip("this user cannot mount a file system")
    output = said(start(before=before, TRIODE_CACHE_DIR=str(disk)))
    assert ANSWER in output
    assert "cannot cache" in output
    np.savez(tmp_path / "in.npz", x=np.ones(1 << 16))
    failed = start("-o", "disk/out.npz", before=before)
    assert "disk/out.npz" in said(failed)
    assert failed.returncode == 1


def test_a_cache_that_others_can_write_is_not_used(start, tmp_path):
    said(start())
    (tmp_path / "cache").chmod(0o777)
    output = said(start(TRIODE_LOG="info"))
    assert ANSWER in output
    assert "cache hit" not in output


def test_an_edited_helper_or_a_new_plugin_is_noticed(start, tmp_path, build_dir):
    said(start())
    (tmp_path / "helper.py").write_text("def twice(x):\n    return 3 * x\n")
    assert "float64 = 45.0" in said(start())
    (tmp_path / "plugins").mkdir()
    shutil.copy(build_dir / "tests/crashing/crashing.so", tmp_path / "plugins")
    assert "cache miss" in said(start("--plugin-path", "plugins", TRIODE_LOG="info"))


def test_ctrl_c_ends_the_driver_and_its_compiler(start, tmp_path):
    slow = tmp_path / "slow-compiler"
    # The process that waits also says so: a shell may defer a signal between two commands.
    wait = f"import time; open('{tmp_path}/begun', 'w'); time.sleep(999)"
    slow.write_text(f"""#!/bin/sh
        case "$*" in *-shared*) exec {sys.executable} -c "{wait}" "$0";; esac
        exec c++ "$@"
    """)
    slow.chmod(0o755)
    process = start("-o", "out.npz", preexec_fn=os.setpgrp, TRIODE_COMPILER=str(slow))
    assert eventually((tmp_path / "begun").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == -signal.SIGINT
    assert eventually(lambda: not processes(str(slow)))
    assert not (tmp_path / "out.npz").exists()
    assert ANSWER in said(start())


ENDLESS = {
    "while": "while a[0] < n: a[0] = np.sin(a[0])",
    "recurrence": "for _ in range(n): a[0] = np.sin(a[0])",
    "steps": "for _ in range(n): a[1:-1] = 0.5 * (a[2:] + a[:-2])",
    "routine": "for _ in range(n): a[:] = -np.sort(a)",
    "ring": "for k in range(n): a[k % len(a)] += 1",
    "sum": "for k in range(n): total += np.sin(k)",
    "pairs": "total = np.sin(a[:, None] - a).sum()",
    "inside a map": "for i in range(len(a)):\n                while a[i] < n: a[i] = np.sin(a[i])",
}


@pytest.mark.parametrize(
    ("loop", "backend"), [*((loop, "cpu") for loop in ENDLESS), ("steps", "interpreter")]
)
def test_ctrl_c_during_a_kernel(tmp_path, loop, backend):
    """The second time, Python's handler has been put back, as Jupyter does before each cell."""
    script = f"""
        import os, signal, threading, time

        @triode.jit(backend="{backend}")
        def endless(a, n):
            total, interrupted = 0.0, 1
            {ENDLESS[loop]}
            return total * interrupted

        for _ in range(2):
            signal.signal(signal.SIGINT, signal.default_int_handler)
            endless(np.full(100, 3.0), 3)
            time.sleep(0.01)
            try:
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                endless(np.ones(1 << 21), 10**15)
            except KeyboardInterrupt:
                print("stopped")
        print(endless(np.ones(100), 0))
    """
    assert python(script, tmp_path).split() == ["stopped", "stopped", "0.0"]


def test_ctrl_c_during_a_compile_keeps_the_kernel_from_starting(tmp_path):
    compiler = tmp_path / "compiler"
    compiler.write_text('#!/bin/sh\ncase "$*" in *-shared*) kill -INT $PPID;; esac\nexec c++ "$@"')
    compiler.chmod(0o755)
    script = """
        @triode.jit
        def endless(a):
            while a[0] < 2:
                a[0] = np.sin(a[0])

        try:
            endless(a := np.ones(1))
        except KeyboardInterrupt:
            print(a[0])
    """
    assert python(script, tmp_path, TRIODE_COMPILER=str(compiler)) == "1.0\n"


@pytest.mark.parametrize(
    "test", ["flag.any()", "(flag > 0).sum() > 0", "flag.max() > 0 or x[0] < 0"]
)
def test_a_loop_sees_a_flag_that_another_thread_sets(test, tmp_path):
    script = f"""
        import threading

        @triode.jit(fallback=False)
        def work_until(flag, x):
            for _ in range(10**15):
                x[:] = np.sqrt(x + 2)
                if {test}:
                    return 1
            return 0

        flag, x = np.ones(20), np.ones(50)
        work_until(flag, x)
        flag[:] = 0
        threading.Timer(0.2, flag.fill, [1]).start()
        print(work_until(flag, x))
    """
    assert python(script, tmp_path) == "1\n"


def test_ctrl_c_spares_other_threads_and_those_who_handle_it(tmp_path):
    script = """
        import os, signal, threading, time

        @triode.jit
        def wait_for(flag):
            while np.sort(flag)[-1] == 0:
                pass
            return 1

        def press_then_set(flag):
            time.sleep(0.2)
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.2)
            flag[0] = 1

        flag = np.ones(20)
        wait_for(flag)
        flag[:] = 0
        other = threading.Thread(target=lambda: print(wait_for(flag)))
        other.start()
        try:
            threading.Thread(target=press_then_set, args=[flag]).start()
            wait_for(np.zeros(20))
        except KeyboardInterrupt:
            other.join()

        signal.signal(signal.SIGINT, lambda *_: print("handled"))
        flag[:] = 0
        threading.Thread(target=press_then_set, args=[flag]).start()
        print(wait_for(flag))
    """
    assert python(script, tmp_path).split() == ["1", "handled", "1"]


def test_a_terminal_is_told_of_long_work(build_dir, start, tmp_path):
    slow = tmp_path / "slow-compiler"
    slow.write_text('#!/bin/sh\ncase "$*" in *-shared*) sleep 2;; esac\nexec c++ "$@"')
    slow.chmod(0o755)
    on_a_terminal = [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]
    shown = said(start(before=on_a_terminal, TRIODE_COMPILER=str(slow)))
    assert "compiling: 1 s" in shown and ANSWER in shown
    assert "compiling" not in said(start("-O0", TRIODE_COMPILER=str(slow)))


def test_forked_children_call_and_compile(tmp_path):
    script = """
        import multiprocessing

        @triode.jit
        def total(a):
            return (a @ a).sum()

        def work(dtype):
            return float(total(np.ones((256, 256), dtype)))

        print(work(float))
        with multiprocessing.get_context("fork").Pool(3) as pool:
            print(*pool.map(work, [float, np.float32, np.int64]))
    """
    assert python(script, tmp_path).split() == [str(256.0**3)] * 4


def test_an_allocation_that_fails(tmp_path):
    script = """
        @triode.jit
        def ones(n):
            return np.ones((n, n))

        for n in (1 << 24, 1 << 32, 1 << 62):
            try:
                ones(n)
            except (MemoryError, ValueError):
                print("refused")
        print(ones(20).sum())
    """
    assert python(script, tmp_path).split() == ["refused"] * 3 + ["400.0"]


def test_memory_is_flat_over_100000_calls(tmp_path):
    script = """
        @triode.jit
        def step(a, k):
            return a[k] + a.cumsum(), k

        def resident_after(calls):
            for k in range(calls):
                try:
                    step(a, k % 101)
                except IndexError:
                    pass
            return int(open("/proc/self/statm").read().split()[1])

        a = np.ones(100)
        print(-resident_after(5000) + resident_after(100_000))
    """
    assert int(python(script, tmp_path)) < 64
