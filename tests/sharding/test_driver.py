"""`triode run --ranks`, `triode explain --ranks`, and jobs that go wrong."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest
from graphs import QUICKSORT
from jobs import PATIENCE, Endless, processes
from oracle import assert_same
from ranks import MPIRUN, mpirun

pytestmark = pytest.mark.usefixtures("mpi")


@pytest.mark.parametrize("options", ["--ranks 3", "--ranks 2x2", "--ranks 2 --shard u=_,0 -O0"])
def test_run(options, heat, triode_cli):
    folder, program, expected = heat
    done = triode_cli("run", *program, *options.split(), "-o", folder / "out put.npz")
    assert (done.returncode, done.stdout) == (0, "done after 5\n"), done.stderr
    assert_same(dict(np.load(folder / "out put.npz")), expected)
    assert len(list(folder.iterdir())) == 3


def test_a_function_sees_whole_arrays(triode_cli, tmp_path):
    x = np.random.default_rng(0).random(50)
    (tmp_path / "sort.tir").write_text(QUICKSORT)
    np.savez(tmp_path / "in.npz", x=x)
    done = triode_cli("run", "sort.tir", "-i", "in.npz", "--ranks", 3, "-o", "o.npz", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert np.array_equal(np.load(tmp_path / "o.npz")["x"], np.sort(2 * x))


def test_float16_is_exchanged(triode_cli, tmp_path):
    text = "program p(N: index, x: f16[N], y: f16[N]) { map (i in 1:N) { y[i] = x[i] + x[i - 1] } }"
    (tmp_path / "p.tir").write_text(text)
    x = np.random.default_rng(0).random(50).astype(np.float16)
    np.savez(tmp_path / "in.npz", x=x, y=x)
    done = triode_cli("run", "p.tir", "-i", "in.npz", "--ranks", 3, "-o", "o.npz", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert np.array_equal(np.load(tmp_path / "o.npz")["y"][1:], x[1:] + x[:-1])


PRODUCTS = """
import numpy as np

def products(x):
    bins = np.ones(1)
    np.multiply.at(bins, np.zeros(len(x), np.int64), x)
    return (x + 0).prod() + bins[0] + np.multiply.reduceat(x, np.array([0, 1500]))[0]
"""


def test_a_product_keeps_its_order(triode_cli, tmp_path):
    (tmp_path / "p.py").write_text(PRODUCTS)
    np.savez(tmp_path / "in.npz", x=np.arange(2000.0))
    done = triode_cli("run", "p.py", "-i", "in.npz", "--ranks", 3, "-o", "o.npy", cwd=tmp_path)
    assert done.returncode == 0 and np.load(tmp_path / "o.npy") == 0, done.stderr


def test_files_of_each_kind_and_a_summary(heat, triode_cli):
    folder, program, expected = heat
    inputs = dict(np.load(program[-1]))
    np.save(folder / "u.npy", np.asfortranarray(inputs["u"]))
    np.savez_compressed(folder / "packed.npz", **inputs)
    for source in (f"u={folder}/u.npy", folder / "packed.npz"):
        done = triode_cli("run", *program, "-i", source, "--ranks", 3, "-o", f"{folder}/all/")
        assert done.returncode == 0, done.stderr
        assert_same({name: np.load(folder / "all" / f"{name}.npy") for name in expected}, expected)
    assert triode_cli("run", *program, "--ranks", 3).stdout == triode_cli("run", *program).stdout


def test_under_the_users_own_mpirun(heat, build_dir):
    folder, program, expected = heat
    command = [
        *MPIRUN,
        "-n",
        "3",
        build_dir / "bin/triode",
        "run",
        *program,
        "-o",
        folder / "o.npz",
    ]
    subprocess.run(command, check=True, capture_output=True)
    assert_same(dict(np.load(folder / "o.npz")), expected)


def test_explain_gives_the_bytes_of_a_step(heat, triode_cli):
    _, program, _ = heat
    # Each of three cuts is crossed by a row each way, as wide as all the reads together.
    assert (
        f"in all, {3 * 2 * 21 * 8} per step" in triode_cli("explain", *program, "--ranks", 4).stdout
    )
    halo = json.loads(triode_cli("explain", *program, "--ranks", 1024, "--json").stdout)[
        "exchanges"
    ][0]
    assert (halo["array"], halo["purpose"], halo["steps"]) == ("u", "halo", 5)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--ranks 0", 2, "from 1 to"),
        ("--ranks 2x", 2, "whole number"),
        ("--shard u=0", 2, "needs --ranks"),
        ("--ranks 2 --shard v=0", 1, "no input 'v'"),
        ("--ranks 2 --shard u=0,0", 1, "cannot cut two axes"),
        ("--ranks 2x2x2", 1, "cannot cut 'u'"),
        ("--ranks 2 --backend cpus", 1, "did you mean 'cpu'"),
    ],
)
def test_misuse_is_told_once(options, status, words, heat, triode_cli):
    done = triode_cli("run", *heat[1], *options.split())
    assert (done.returncode, done.stderr.count(words)) == (status, 1), done.stderr


def test_an_exception_on_one_rank_ends_the_job(tmp_path, triode_cli):
    (tmp_path / "f.py").write_text("def f(x, table, k):\n    x[:] = table[k]\n    return x.sum()\n")
    np.savez(tmp_path / "in.npz", x=np.ones(90), table=np.ones(3), k=np.arange(90) // 89 * 7)
    done = triode_cli("run", "f.py", "-i", "in.npz", "--ranks", 3, "-o", "out.npz", cwd=tmp_path)
    assert done.returncode == 1 and "rank 2: f.py:2" in done.stderr and "index 7" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.py", "in.npz"]


def test_an_exception_in_one_ranks_script_ends_the_job():
    script = "from triode.sharding import *\n"
    script += (
        "a = create_named_sharded_matrix((6,), 0, 0, int, 'cpu')\n1 / (rank() - 1)\na.gather()"
    )
    done = mpirun(3, "-c", script, timeout=PATIENCE)
    assert done.returncode != 0 and "ZeroDivisionError" in done.stderr


def test_a_killed_rank_ends_the_job(tmp_path):
    with Endless(tmp_path, "--ranks", "3") as job:
        ranks = [pid for pid, words in processes(job.mark).items() if words[0].endswith("triode")]
        os.kill(max(set(ranks) - {job.driver.pid}), signal.SIGKILL)
        status, errors = job.ending()
        assert status == 1 and "signal 9" in errors and not job.leftovers()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_ranks_end_with_the_driver(how, tmp_path):
    with Endless(tmp_path, "--ranks", "2") as job:
        job.driver.send_signal(how)
        status, errors = job.ending()
        assert how == signal.SIGKILL or (
            status == 130 and "cancelled" in errors and not job.leftovers()
        )


def test_ranks_agree_on_a_stream_without_a_seed(triode_cli, tmp_path):
    source = "import numpy as np\ndef kernel(x):\n    x += np.random.default_rng().random()\n"
    (tmp_path / "p.py").write_text(source)
    np.savez(tmp_path / "in.npz", x=np.zeros(50))
    done = triode_cli("run", "p.py", "-i", "in.npz", "--ranks", 3, "-o", "o.npz", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (drawn,) = np.unique(np.load(tmp_path / "o.npz")["x"])
    assert 0 < drawn < 1


def test_a_special_function_is_shared_among_ranks(triode_cli, tmp_path):
    special = pytest.importorskip("scipy.special", reason="SciPy is not installed")
    source = "from scipy.special import erf, j0\ndef kernel(x):\n    x[:] = erf(x) + j0(x)\n"
    (tmp_path / "p.py").write_text(source)
    x = np.linspace(-3, 3, 50)
    np.savez(tmp_path / "in.npz", x=x)
    done = triode_cli("run", "p.py", "-i", "in.npz", "--ranks", 3, "-o", "o.npz", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert_same(np.load(tmp_path / "o.npz")["x"], special.erf(x) + special.j0(x))


def test_ranks_sum_every_output_of_a_local_node(tmp_path, triode_cli):
    (tmp_path / "p.tir").write_text("""
        program p(N: index, x: f64[N]) {
          temp a: f64[1]
          temp b: f64[1]
          call foreign() -> (a[i] for (i in 0:1), b[i] for (i in 0:1))
              [code = "out0.data[0] = 1; out1.data[0] = 10; return true;"] [local = ""]
          map (i in 0:N) { x[i] = a[0] + b[0] }
        }""")
    np.savez(tmp_path / "in.npz", x=np.zeros(40))
    done = triode_cli("run", tmp_path / "p.tir", "-i", tmp_path / "in.npz", "--ranks", 2)
    assert "x: float64[40] = [22.0, 22.0, 22.0, ..., 22.0, 22.0, 22.0]" in done.stdout, done.stderr
