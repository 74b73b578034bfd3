"""Imports a document's file for the server, calls its function once, and replies with the parts."""

from __future__ import annotations

import importlib.util
import inspect
import json
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from triode import FallbackWarning, jit
from triode._workbench.capture import Capture, Json


def _imported(file: str) -> dict[str, Any]:
    sys.path.insert(0, os.getcwd())
    spec = importlib.util.spec_from_file_location(Path(file).stem, os.path.abspath(file))
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    return vars(module)


def _loaded(path: str) -> dict[str, Any]:
    """As in the driver, a float64, an int64 or a bool without axes is a Python number."""
    with np.load(path) as archive:
        return {name: _as_argument(archive[name]) for name in archive}


def _as_argument(array: np.ndarray[Any, Any]) -> Any:
    return array if array.ndim else array.item() if array.dtype.char in "dl?" else array[()]


def _arguments(order: Json, scope: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    given = {name: value for name, value in _loaded(order["inputs"]).items() if name in parameters}
    for expression in order["expressions"]:
        make = eval(expression["lambda"], scope)
        given[expression["name"]] = make(np, **_loaded(expression["parameters"]))
    required = {name for name, one in parameters.items() if one.default is one.empty}
    if required <= given.keys() or "inputs" not in scope:
        return given
    example = scope["inputs"]()
    if type(example) is not dict or not example.keys() <= parameters.keys():
        values = example if type(example) in (tuple, list) else [example]
        example = dict(zip(parameters, values, strict=False))
    return {**example, **given}


def main() -> None:
    order = json.loads(Path(sys.argv[1]).read_text())
    capture = Capture(Path(order["folder"]), os.getcwd())
    scope = _imported(order["file"])
    fast = jit(scope[order["entry"]], fp=order["fp"], fallback=True)
    arguments = _arguments(order, scope, fast.__wrapped__)
    with warnings.catch_warnings(action="ignore", category=FallbackWarning):
        parts = capture.parts(fast, lambda: fast(**arguments))
    print(fast.report())
    Path(order["reply"]).write_text(json.dumps({"parts": parts}))


main()
