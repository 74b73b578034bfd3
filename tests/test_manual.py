"""Every block of the manual is run or checked, and its links lead somewhere.

A comment on the line before a fenced block marks it:

    <!-- from FILE -->     It must stand in that file, which is built and tested.
    <!-- file NAME -->     It is written to that file, for the page's commands and Python to use.
    <!-- needs WHAT -->    It needs hardware or another machine, and is not run.

A page's `sh` blocks are run command by command, and its `python` blocks as one script. A `text`
block is a whole graph, which the driver must accept, or else quotes the output of the last such
block before it, with `...` for what it leaves out. The census fails for any other block.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from dace_scripts import BLEND
from manual import FENCE, PAGES, ROOT, blocks, python_of, write_files
from ranks import HAS_MPI
from serving import Server

HEAT = """
def kernel(u, steps):
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
"""
BLUR = """
def kernel(u, steps):
    rows = (u[:-2] + u[1:-1] + u[2:]) / 3
    return (rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]) / 3
"""
# These take too long to run twice. Each has the file that runs it, and the words there that do.
RUN_ELSEWHERE = {
    "./run build": (".ci/run", "./run test"),  # which builds first
    "./run demo": (".ci/run", "./run demo"),
    "./run test": (".ci/run", "./run test"),
    "triode run heat.py -O0 --recipe heat.recipe": (
        "sdk/workbench/tests/journey.spec.ts",
        'bench.saved("heat.py")), "-O0", "--recipe"]',
    ),
    "./run demo inverse": ("tests/gradients/test_elsewhere.py", 'triode-demo", "inverse"'),
    "TRIODE_PYTHON=python ./run wheel": ("tests/sdk/test_wheel.py", '"run", "wheel"'),
    "pip install build/dist/triode-*.whl": ("tests/sdk/test_wheel.py", "--no-deps {wheel}"),
    "pip install --no-build-isolation .": ("tests/sdk/test_wheel.py", "{pip} ./{folder}"),
    "cmake --install build --prefix PREFIX": ("tests/sdk/test_package.py", '"cmake", "--install"'),
    "cpack --config build/CPackConfig.cmake": ("tests/sdk/test_installing.py", '"cpack", "--con'),
    "mpirun -n 4 python on_ranks.py": ("tests/sharding/test_api.py", '"gpu-and-cluster"'),
    "TRIODE_TEST_UPDATE=1 ./run python -m pytest tests/plugins/libraries/numpy/test_coverage.py": (
        "tests/plugins/libraries/numpy/test_coverage.py",
        'get("TRIODE_TEST_UPDATE")',
    ),
}
# A benchmark's script runs on one small case.
SHORTENED = {
    "./run bench": "bench.py softmax --no-peers --chart chart.svg",
    "./run bench calls": "calls_bench.py sqrt --sizes 1000",
    "./run bench gradients": "gradients_bench.py burgers",
    "./run bench cores": "cores_bench.py softmax",
}
# This test runs the Python of these pages, on the stand-in for a GPU.
CUDA_TEST, CUDA_PAGES = ROOT / "tests/backends/cuda/test_tools.py", ("cuda", "gpu-and-cluster")


def each_page(has):
    return pytest.mark.parametrize("page", [*filter(has, PAGES)], ids=lambda page: page.name)


def commands(block):
    """Each on one line, without its comment."""
    if block.language != "sh" or block.marker not in (None, "needs"):
        return []
    text = re.sub(r"(?m)(^| +)#( .*)?$", "", block.text)
    return [line for line in re.sub(r"(\\|(?<=\|))\n *", "", text).splitlines() if line]


def commands_to_run(block):
    return [] if block.marker else [line for line in commands(block) if line not in RUN_ELSEWHERE]


def is_graph(block):
    starts_so = re.match(r"triode \d|program ", block.text)
    return block.language == "text" and not block.marker and starts_so and "..." not in block.text


def quoted_output(page):
    """Pairs of a block that is run here and a block that quotes its output."""
    pairs, last = [], None
    for block in blocks(page):
        if block.language == "sh" and block.marker != "file":
            last = block if commands_to_run(block) else None
        elif block.language == "python" and block.marker != "file":
            last = None if block.marker == "needs" or page.stem in CUDA_PAGES else block
        elif block.language == "text" and not block.marker and not is_graph(block) and last:
            pairs.append((last, block))
    return pairs


def is_quote_of(quote, output):
    """Spacing aside. Where times are quoted, every number and the order of the lines may vary."""
    timed = re.search(r"\d ?[mnuµ]?s\b", quote)

    def lines(text):
        if timed:
            text = re.sub(r"\d[\d.,]*(e[-+]?\d+)?( ?[mnuµ]?s\b)?", "0", text)
        return [" ".join(line.split()) for line in text.splitlines() if line.strip()]

    printed = lines(output) if timed else iter(lines(output))
    patterns = [".*".join(map(re.escape, line.split("..."))) for line in lines(quote)]
    return all(any(re.fullmatch(p, line) for line in printed) for p in patterns if p != ".*")


def test_a_quote_may_leave_out_lines_and_vary_only_in_times():
    assert is_quote_of("a\n...\nc  ... 3", "a\nb\nc = 3\n")
    assert not is_quote_of("c\na", "a\nc") and not is_quote_of("a = 1", "a = 2")
    assert is_quote_of("b 2 ms\na 1.5 s", "a 20 us\nb 1.0 s")
    assert not is_quote_of("a 1.5 s", "b 1.5 s")


def run(command, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, text=True, **streams, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}"
    return done.stdout


@pytest.fixture
def desk(page, tmp_path, triode_cli, build_dir, monkeypatch):
    """The working folder, with the files that the manual speaks of and a data folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRIODE_DATA_DIR")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.setenv("CMAKE_GENERATOR", "Ninja")
    for folder in (build_dir / "bin", tmp_path / "bin"):
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    for name, text in {"heat": HEAT, "blur": BLUR, "script": BLEND, "program": BLEND}.items():
        Path(f"{name}.py").write_text(text)
    u = np.random.default_rng(1).random((64, 64))
    np.save("u.npy", u)
    np.savez("in.npz", u=u, steps=3)
    for graph in ("heat.tir", "graph.sdfg"):
        triode_cli("compile", "heat.py", "-i", "in.npz", "-o", graph)
    for folder in ("bin", "build"):
        Path(folder).mkdir()
    Path("build/bin").symlink_to(build_dir / "bin")
    Path("tests").symlink_to(ROOT / "tests")
    path = f"PYTHONPATH={shlex.quote(str(build_dir))}/python${{PYTHONPATH:+:$PYTHONPATH}}"
    python = f'{path} exec {shlex.quote(sys.executable)} "$@"'
    for name, text in {
        "bin/python": python,
        "run": f'[ "$1" = python ] && shift && {python}',
    }.items():
        Path(name).write_text(f"#!/bin/sh\n{text}\n")
        Path(name).chmod(0o755)
    write_files(page, tmp_path)
    return tmp_path


@each_page(lambda page: any(map(commands_to_run, blocks(page))))
def test_the_commands_of_a_page_run(page, desk, build_dir, request, monkeypatch):
    stand_ins = {
        "--budget 120": "--budget 1",
        "--seeds 0 10000": "--seeds 0 2",
        "build/my_plugin.so": str(build_dir / "lib/triode/plugins/idioms.so"),
        "PATH=PREFIX": f"PATH={shlex.quote(str(build_dir))}",
    }

    def output_of(command):
        if command in SHORTENED:
            command = f"python tests/benchmarks/{SHORTENED[command]}"
        if "--ranks" in command and not HAS_MPI:
            pytest.skip("it needs MPI")
        if ".svg" in command and not shutil.which("dot"):
            pytest.skip("it needs Graphviz")
        if "--on cluster" in command:
            for name, value in request.getfixturevalue("remote").items():
                monkeypatch.setenv(name, value)
        if command.startswith("cd "):
            monkeypatch.chdir(command.removeprefix("cd "))
            return ""
        if command.startswith("triode serve"):
            arguments = shlex.split(command.removesuffix("&"))[2:]
            server = Server(desk / f"state{len(arguments)}", *arguments)
            request.addfinalizer(server.stop)
            assert server.open("POST", "status").status == 200
            stand_ins["triode client"] = f"triode client -p {server.port}"
            return ""
        for words, replacement in stand_ins.items():
            command = command.replace(words, replacement)
        return run(["bash", "-o", "pipefail", "-c", command])

    outputs = {block: "".join(map(output_of, commands_to_run(block))) for block in blocks(page)}
    for block, quote in quoted_output(page):
        if block.language == "sh":
            assert is_quote_of(quote.text, outputs[block]), f"line {quote.line}\n{outputs[block]}"


@each_page(lambda page: python_of(page) and page.stem not in CUDA_PAGES)
def test_the_python_of_a_page_runs(page, desk):
    (desk / "page.py").write_text(python_of(page))
    output = run([sys.executable, "-u", "page.py"])
    for block, quote in quoted_output(page):
        if block.language == "python":
            assert is_quote_of(quote.text, output), f"line {quote.line}\n{output}"


@each_page(lambda page: any(map(is_graph, blocks(page))))
def test_the_graphs_of_a_page_are_read_and_run(page, tmp_path, triode_cli):
    for block in filter(is_graph, blocks(page)):
        (tmp_path / "graph.tir").write_text(block.text)
        done = triode_cli("opt", tmp_path / "graph.tir", "--auto", "--verify")
        assert done.returncode == 0, f"line {block.line}\n{done.stderr}"


@each_page(lambda page: any(block.marker == "from" for block in blocks(page)))
def test_quoted_code_is_the_code_that_is_built(page):
    for block in blocks(page):
        if block.marker == "from":
            source = (ROOT / block.argument).read_text()
            indented = [textwrap.indent(block.text, " " * depth) for depth in (0, 2, 4)]
            assert any(code in source for code in indented), f"line {block.line}"


def test_commands_that_are_not_run_here_are_run_elsewhere_or_at_least_exist():
    for command, (file, words) in RUN_ELSEWHERE.items():
        assert words in (ROOT / file).read_text(), f"{file} does not run {command}"
    assert all(f'"{stem}"' in CUDA_TEST.read_text() for stem in CUDA_PAGES)

    everything = [block for page in PAGES for block in blocks(page)]
    skipped = {line for b in everything for line in commands(b) if line not in commands_to_run(b)}
    assert RUN_ELSEWHERE.keys() <= skipped, "an exemption is no longer needed"
    usage = run([ROOT / "run", "help"])
    for command in skipped:
        run(["bash", "-n", "-c", command])
        for name in re.findall(r"\./run (\w+)", command):
            assert f"\n  {name} " in usage, command
        for path in re.findall(r"(?<!\S)(?:cmake|sdk|tests)/\S+", command):
            assert (ROOT / path).exists(), command


def files_in_use(page):
    """Those that something which is run names or imports, directly or through another."""
    files = {block.argument: block.text for block in blocks(page) if block.marker == "file"}
    users = [python_of(page), CUDA_TEST.read_text() if page.stem in CUDA_PAGES else ""]
    for block in blocks(page):
        users += commands_to_run(block) + [c for c in commands(block) if c in RUN_ELSEWHERE]
    used = set()
    for text in users:
        names = set(re.findall(r"[\w.-]+", text.replace("cmake -S .", "CMakeLists.txt")))
        names |= {f"{module}.py" for module in re.findall(r"(?:from|import) (\w+)", text)}
        users += [files[name] for name in names & files.keys() - used]
        used |= names & files.keys()
    return used


@each_page(Path.exists)
def test_census_of_blocks(page):
    quotes = [quote for _, quote in quoted_output(page)]

    def is_tested(block):
        if block.marker == "file":
            return block.argument in files_in_use(page)
        if block.marker:
            return block.marker in ("from", "needs") and block.argument and block.language
        return block.language in ("sh", "python") or is_graph(block) or block in quotes

    untested = [f"line {b.line}: {b.language}" for b in blocks(page) if not is_tested(b)]
    assert not untested
    prose = FENCE.sub("", page.read_text())
    assert not re.findall(r"```.*|~~~.*|<pre.*|\n\n(?: {4}|\t).*", prose), "an unread block"
    assert not re.findall(r"<!-- (?:from|file|needs) .*", prose), "a marker without a block"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page(Path.exists)
def test_links(page):
    prose = re.sub(r"`[^`]*`", "", re.sub(r"```.*?```", "", page.read_text(), flags=re.S))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
