"""`fast.workbench()`. The browser's tests follow its link; these ask its server directly."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from serving import Server

import triode
from triode._workbench import launch


@pytest.fixture(autouse=True)
def no_browser(monkeypatch):
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def opened():
    """Gives a client of the server, and the source that the page would get."""

    def open_it(fast, *args, **kwargs):
        server = Server.at(fast.workbench(*args, **kwargs).url)
        return server, server.post("/workbench/start")["given"]["source"]

    yield open_it
    if launch._latest:
        launch._latest.close()


def value_from(server, source):
    result = server.result("time", source=source, steps=[])
    assert result.get("check") == "", result
    return float(result["outputs"]["items"][0]["value"])


class Plate:
    def __init__(self):
        self.u = (1 / np.arange(1, 6001)).reshape(20, 15, 20).transpose(1, 0, 2)

    def heat(self, scale, *, shift=0.0):
        return (self.u * scale).sum() + shift


def test_methods_closures_keywords_and_layouts(opened):
    plate, weights = Plate(), np.arange(500.0)[::2]
    server, source = opened(triode.jit(Plate.heat), plate, 3, shift=0.5)
    assert value_from(server, source) == plate.heat(3, shift=0.5)
    assert source["files"] == {Path(__file__).name: Path(__file__).read_text()}

    second, source = opened(triode.jit(lambda x: (x * weights).sum()), np.ones(250))
    assert (second.port, value_from(second, source)) == (server.port, weights.sum())


def test_a_gradient_is_shown_beside_its_function(opened):
    server, source = opened(triode.grad(lambda x: x**3), 2.0)
    assert (source["name"], value_from(server, source)) == (Path(__file__).name, 12)


def test_the_link_does_not_hold_the_lasting_token(opened, tmp_path):
    server, _ = opened(triode.jit(lambda x: x + 1), np.ones(3))
    with Server(tmp_path / "state") as other:
        assert other.token != server.token


def test_the_server_ends_with_a_python_that_is_killed():
    script = "import triode\nprint(triode.jit(lambda x: x + 1).workbench(1.0).url, flush=True)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as python:
        server = Server.at(python.stdout.readline())
        assert server.post("/workbench/start")["given"]
        python.kill()
        # The server holds this pipe for as long as it lives.
        python.communicate(timeout=60)
    with pytest.raises(ConnectionError):
        server.post("/workbench/start")


def test_arguments_that_overlap_are_shown_but_not_run(opened):
    def shift(a, b):
        a += b

    x = np.ones(1000)
    server, source = opened(triode.jit(shift), x[1:], x[:-1])
    assert server.post("/workbench/ask/view", source=source)["name"] == "shift"
    assert "share memory" in server.result("time", source=source, steps=[])["error"]
    assert (x == 1).all()


NOTEBOOK = """
import sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in (
    "import numpy as np, triode",
    "def square(x):\\n    return x * x",
    "@triode.jit\\ndef norm(x):\\n    return np.sqrt(square(x).sum())",
    "print(norm.profile(np.ones(100_000)))",
    "bench = norm.workbench(np.full(4, 3.0))",
):
    shell.run_cell(cell, store_history=True).raise_error()
print(shell.user_ns["bench"]._repr_html_(), flush=True)
sys.stdin.read()
"""


def test_a_notebooks_cells_are_its_files():
    pytest.importorskip("IPython", reason="it needs IPython")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", NOTEBOOK], **pipes) as notebook:
        printed = ""
        while "<a href" not in printed:
            printed += (line := notebook.stdout.readline())
            assert line, printed
        assert ": return x * x" in printed
        server = Server.at(printed)
        source = server.post("/workbench/start")["given"]["source"]
        assert sorted(source["files"]) == ["cell.py", "cell_2.py"]
        assert value_from(server, source) == 6
    assert notebook.returncode == 0
