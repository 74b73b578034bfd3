"""The repaired wheel in an environment of its own, and plugins that pip installs beside it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from dace_scripts import BLEND

ROOT = Path(__file__).parents[2]
SCRIPT = """
import json
import numpy as np
import triode

@triode.jit
def product(a):
    return np.linalg.solve(a @ a.T + np.eye(len(a)), np.sin(a))

@triode.jit
def partly(a):
    json.dumps(len(a))
    for _ in range(30):
        a = np.sqrt(a + 1)
    return a

a = np.random.default_rng(1).random((300, 300))
for function in (product, partly, product):
    assert np.allclose(function(a), function.__wrapped__(a))
print(product.report())
"""


class Environment:
    def __init__(self, folder):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        (self.site,) = folder.glob("lib/python3.*/site-packages")
        # There is no index to take NumPy and the build tools from.
        (self.site / "borrowed.pth").write_text(str(Path(np.__file__).parents[1]))

    def __call__(self, script, cwd=None, **given):
        """Runs shell commands with the environment activated."""
        own = {"PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}", "TRIODE_FALLBACK": "1"}
        variables = {k: v for k, v in (os.environ | own | given).items() if k != "PYTHONPATH"}
        options = {"cwd": cwd or self.folder, "env": variables, "text": True}
        done = subprocess.run(["/bin/sh", "-ec", script], capture_output=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    pytest.importorskip("scikit_build_core", reason="this Python cannot build the wheel")
    folder = tmp_path_factory.mktemp("wheel")
    # npm would install its packages anew, under the tests that are using them.
    variables = os.environ | {
        "TRIODE_PYTHON": sys.executable,
        "CMAKE_ARGS": "-DTRIODE_WORKBENCH=OFF",
    }
    subprocess.run([ROOT / "run", "wheel", folder], env=variables, check=True)
    (wheel,) = folder.glob("triode-*manylinux*.whl")
    environment = Environment(folder / "env")
    environment(f"python -m pip install --no-index --no-deps {wheel}")
    return environment


def test_the_main_jobs_run(installed, tmp_path):
    assert "speed-up" in installed("triode-demo", tmp_path)
    (tmp_path / "blend.py").write_text(BLEND)
    assert installed("python -m triode blend.py", tmp_path) == "blend.py 10000.0\n"
    (tmp_path / "script.py").write_text(SCRIPT)
    assert "FallbackWarning" not in installed("python script.py", tmp_path)
    assert "--no-token" in installed("triode serve --help")


def test_it_needs_only_what_every_linux_has(installed):
    package = installed.site / "triode"
    binaries = [*package.rglob("*.so*"), *package.glob("_tree/bin/*")]
    listing = installed(f"ldd {' '.join(str(path) for path in binaries if path.name != 'mpi.so')}")
    outside = {
        name
        for name, path in re.findall(r"(\S+) => (.*)", listing)
        if not path.startswith(str(installed.site))
    }
    allowed = r"lib(c|m|mvec|z|gcc_s|stdc\+\+)\.so"
    assert [name for name in outside if not re.match(allowed, name)] == []
    assert (package / "_tree/lib/libopenblas.so.0").exists()


def test_the_manual_and_the_examples_are_installed(installed):
    readme = Path(re.search(r"The manual starts at (.*)\.", installed("triode --help"))[1])
    assert readme.is_relative_to(installed.site) and readme.read_text().startswith("# Triode")
    for page in [readme, *readme.parent.glob("docs/*.md")]:
        links = re.findall(r"\]\(((?:docs|\.\./sdk/examples)/[^)#]*)", page.read_text())
        assert [link for link in links if not (page.parent / link).exists()] == []


def test_without_a_compiler_functions_run_in_cpython_and_say_so_once(installed, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    settings = {"PATH": str(installed.folder / "bin"), "TRIODE_CACHE_DIR": str(tmp_path / "cache")}
    printed = installed("python -W always script.py", tmp_path, **settings)
    assert printed.count("FallbackWarning") == 1 and "apt install g++" in printed
    assert "there is no C++ compiler" in printed


def test_plugins_are_found_after_pip_has_installed_them(installed, tmp_path):
    pip = "python -m pip install --no-index --no-build-isolation"
    for kind, folder in {"python": "my-strips", "backend": "plain", "routine": "sums"}.items():
        installed(f"triode plugins new --kind {kind} {folder} && {pip} ./{folder}", tmp_path)
    listed = json.loads(installed("triode plugins --json"))
    own = [one["name"] for one in listed["plugins"] if "/triode/_tree/" not in one["path"]]
    assert own == ["my_strips.py", "plain", "sums"] and listed["problems"] == []
    assert re.search(r"MyStrips +passed", installed("triode plugins check my_strips --count 2"))

    (tmp_path / "script.py").write_text("""
import zlib
import numpy as np
import triode

def f(x):
    for i in range(len(x)):
        x[i] = i
    return zlib.adler32(x)

x = np.zeros(200, np.uint8)
assert triode.jit(f, backend="plain", recipe=["MyStrips"])(x.copy()) == f(x)
""")
    installed("python script.py", tmp_path)

    (installed.site / "my_strips.py").write_text("raise KeyError('broken')")
    printed = installed("python -c 'import triode; print(triode.__version__)'")
    assert re.search("skipping the plugin my_strips: .*my_strips.py:1: KeyError", printed)
    installed("python -m pip uninstall --yes triode-my_strips triode-plain triode-sums")
