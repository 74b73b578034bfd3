"""No output destroys a source, and no earlier run's file passes for a result."""

import os

import numpy as np
import pytest

import triode
from triode import sharding

SOURCE = "def kernel(x):\n    return x + 1, x + 2\ndef one(x):\n    return x * 3\n"
OTHERS = {
    "k.py": SOURCE,
    "helper.py": "N = 3\n",
    "main.cpp": "int main() {}\n",
    "Makefile": "all:\n",
}


@pytest.fixture
def driver(tmp_path, triode_cli):
    for name, text in OTHERS.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link.recipe").symlink_to("k.py")
    (tmp_path / "link.npz").symlink_to("helper.py")
    np.savez(tmp_path / "in.npz", x=np.arange(20.0))

    def run(command, *flags):
        return triode_cli(command, "k.py", "-i", "in.npz", *flags, cwd=tmp_path)

    yield run
    assert {name: (tmp_path / name).read_text() for name in OTHERS} == OTHERS


@pytest.mark.parametrize(
    "words",
    [
        "opt --save-recipe k.py",
        "opt --save-recipe helper.py",
        "opt --save-recipe link.recipe",
        "opt --save-recipe in.npz",
        "opt -o main.cpp",
        "tune --save-recipe k.py",
        "run --trace k.py",
        "run --trace ./in.npz",
        "run -o Makefile",
        "run -o link.npz",
        "compile -o main.cpp",
    ],
)
def test_the_driver_refuses_to_replace_a_file_of_another_kind(driver, words):
    done = driver(*words.split())
    assert done.returncode == 1 and "would be lost" in done.stderr, done.stderr


@pytest.mark.parametrize(
    "words", ["opt --save-recipe steps.txt", "run --trace t.txt", "compile -o k.cpp", "run -o out"]
)
def test_an_earlier_output_is_replaced_whatever_its_name(driver, words):
    assert [driver(*words.split()).returncode for _ in range(2)] == [0, 0]


def test_two_outputs_cannot_share_a_file(driver):
    assert "the same file" in driver("opt", "-o", "x.tir", "--save-recipe", "./x.tir").stderr


def test_python_refuses_likewise(driver, tmp_path):
    program = triode.load(tmp_path / "k.py", inputs={"x": np.arange(20.0)})
    array = sharding.zeros(4, sharding.get_named_sharding_from_shape([4], 0))
    program.save(tmp_path / "k.sdfg")
    for save, name in [
        (program.save_recipe, "k.py"),
        (program.save, "main.cpp"),
        (lambda path: sharding.save(path, array), "helper.py"),
        (triode.SDFG.from_file(tmp_path / "k.sdfg").save, "k.py"),
    ]:
        with pytest.raises(triode.CompileError, match="would be lost"):
            save(tmp_path / name)


def test_a_folder_holds_the_latest_results_and_the_users_own_files(driver, tmp_path):
    def arrays():
        return sorted(path.stem for path in (tmp_path / "out").glob("*.npy"))

    assert driver("run", "-o", "out/").returncode == 0
    assert arrays() == ["__return_0", "__return_1", "x"]
    np.save(tmp_path / "out/mine.npy", 1)
    np.save(tmp_path / "out/__return_1.npy", "changed by the user")
    assert driver("run", "--entry", "absent", "-o", "out/").returncode == 1
    assert arrays() == ["__return_0", "__return_1", "mine", "x"]
    done = driver("run", "--entry", "one", "-o", "out/")
    assert arrays() == ["__return", "__return_1", "mine", "x"]
    assert "__return_1.npy' is not a result of this run" in done.stderr


def test_a_list_of_results_reaches_nothing_outside_its_folder(driver, tmp_path):
    status = os.stat(tmp_path / "k.py")
    modified = list(divmod(status.st_mtime_ns, 10**9))
    (tmp_path / "out").mkdir()
    (tmp_path / "out/.triode-results.json").write_text(
        f'{{"version":1,"files":{{"../k.py":{{"bytes":{status.st_size},"modified":{modified}}}}}}}'
    )
    assert driver("run", "-o", "out/").returncode == 0
