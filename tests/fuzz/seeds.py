"""Writes the fuzzer's first inputs into a folder for each reader: `seeds.py FOLDER`."""

import shutil
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

from oracle import load, programs  # noqa: E402

import triode  # noqa: E402

folder = Path(sys.argv[1])
for kind in ("py", "tir", "sdfg", "recipe", "npy", "so"):
    (folder / kind).mkdir(parents=True, exist_ok=True)

for path in programs("cases"):
    shutil.copy(path, folder / "py")
    module = load(path)
    arguments = module.inputs()
    program = triode.jit(module.kernel).program(*arguments)
    for kind in ("tir", "sdfg"):
        program.save(folder / kind / f"{path.stem}.{kind}")
    program.optimize()
    program.save_recipe(folder / "recipe" / path.stem)
    first = np.asarray(arguments[0])
    np.save(folder / "npy" / path.stem, first[(slice(3),) * first.ndim].T)
shutil.copy(Path(triode.__file__).parents[2] / "lib/triode/plugins/local.so", folder / "so")
