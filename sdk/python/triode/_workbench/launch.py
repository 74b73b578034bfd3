"""`fast.workbench()`: a server for one function and the arguments that it was given."""

from __future__ import annotations

import atexit
import contextlib
import dataclasses
import html
import inspect
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import warnings
import webbrowser
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

import _triode_launch
from triode import _native
from triode._copies import Copier
from triode._errors import CompileError, FallbackWarning
from triode._jit import jit
from triode._workbench.capture import Capture, Json, is_cell

# A list of more items is written as no argument's text.
_LONGEST_LIST = 64
# It ends with this process, and serves the tabs of all the servers that the process starts.
_TOKEN = secrets.token_hex(24)


class Workbench:
    """A running server. Its `url` opens the function."""

    def __init__(self, folder: str, port: int) -> None:
        command = [_driver(), "serve", "--port", str(port), "--captured", folder]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=_triode_launch.environment(),
            start_new_session=True,  # Interrupting a notebook's cell must not stop it.
        )
        assert self._process.stdout is not None
        link = re.search(r"http://\S+", self._process.stdout.readline())
        if link is None:
            raise RuntimeError(f"the server ended with status {self._process.wait()}")
        self.url: str = link[0]

    def close(self) -> None:
        """Stops the server. It has stored the work, which the next one opens again."""
        with self._process:
            self._process.terminate()

    def _wait(self) -> None:
        if self._process.poll() is None:
            print("The workbench stays open until Ctrl-C.", file=sys.stderr, flush=True)
            with contextlib.suppress(KeyboardInterrupt):
                self._process.wait()

    def __repr__(self) -> str:
        return f"<the workbench at {self.url}>"

    def _repr_html_(self) -> str:
        return f'<a href="{html.escape(self.url)}" target="_blank">Open the workbench</a>'


_latest: Workbench | None = None


def open_function(
    fast: _native.Function[..., Any], args: tuple[object, ...], kwargs: dict[str, object]
) -> Workbench:
    """A process has one server, so that all its documents are in one place."""
    global _latest
    with tempfile.TemporaryDirectory() as folder:
        given = _captured(fast, args, kwargs, Path(folder))
        Path(folder, "given.json").write_text(json.dumps(given))
        Path(folder, "token").write_text(_TOKEN)
        port = 0
        if _latest is None:
            atexit.register(_end, os.getpid())
        elif _latest._process.poll() is None:
            port = urlsplit(_latest.url).port or 0
            _latest.close()
        _latest = Workbench(folder, port)
    print(f"The workbench is at {_latest.url}", file=sys.stderr, flush=True)
    if "BROWSER" in os.environ or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ:
        webbrowser.open(_latest.url)
    return _latest


def _end(process: int) -> None:
    """A script would end before anyone had looked, so it waits."""
    if _latest is None or process != os.getpid():
        return
    is_interactive = hasattr(sys, "ps1") or "IPython" in sys.modules
    if not is_interactive:
        _latest._wait()
    _latest.close()


def _driver() -> str:
    """It lies within the package of a wheel, and otherwise in the tree around it."""
    package = Path(_native.__file__).parent
    for tree in (package / "_tree", package.parents[1]):
        if (tree / "bin" / "triode").is_file():
            return str(tree / "bin" / "triode")
    return "triode"


def _captured(
    fast: _native.Function[..., Any],
    args: tuple[object, ...],
    kwargs: dict[str, object],
    folder: Path,
) -> Json:
    function = fast.__wrapped__
    filename = _file_of(function)
    capture = Capture(folder, os.path.dirname(os.path.abspath(filename)))
    bound = inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
    source: Json = {"name": capture.name_of(filename), "entry": fast.__name__}
    texts = {name: _text_of(value) for name, value in bound.arguments.items()}
    source["arguments"] = ", ".join(
        f"{name} = {text}"
        for name, text in texts.items()
        if text and not isinstance(bound.arguments[name], np.ndarray)
    )
    try:
        graph = fast._read(*bound.args, **bound.kwargs)
        source |= capture.program(graph, graph.inputs(*bound.args, **bound.kwargs))
    except CompileError:
        if any(hasattr(one, "_shard_window") for one in bound.arguments.values()):
            raise
        options: dict[str, Any] = fast._options | {"recipe": None, "fallback": True}
        split, (own_args, own_kwargs) = jit(function, **options), Copier(args, kwargs)()
        with warnings.catch_warnings(action="ignore", category=FallbackWarning):
            source["parts"] = capture.parts(split, lambda: split(*own_args, **own_kwargs))
        given = bound.arguments.items()
        source["data"] = capture.data({k: v for k, v in given if _is_numeric_array(v)})
    place = "notebook" if is_cell(filename) else os.path.abspath(filename)
    return {"path": f"{place} ({fast.__qualname__})", "source": source | {"files": capture.files}}


def _file_of(function: object) -> str:
    """A derivative has no file of its own, and is shown beside its function."""
    function = inspect.unwrap(function) if callable(function) else function
    if origin := getattr(function, "__globals__", {}).get("_function_"):
        return _file_of(origin)
    return str(getattr(getattr(function, "__code__", None), "co_filename", "<unknown>"))


def _is_numeric_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc"


def _text_of(value: object) -> str:
    """As the Arguments field writes it, for when the source is edited. Empty if it cannot."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype}[{', '.join(map(str, value.shape))}]" if value.ndim else ""
    if isinstance(value, np.generic):
        return f"{value.dtype}({value.item()!r})"
    if value is None or type(value) in (bool, int, float, complex, str):
        return repr(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
        return _enclosed(f"{type(value).__name__}(", {f"{k}=": v for k, v in fields.items()}, ")")
    if type(value) is dict:
        return _enclosed("{", {f"{key!r}: ": item for key, item in value.items()}, "}")
    if not isinstance(value, list | tuple) or len(value) > _LONGEST_LIST:
        return ""
    texts = [_text_of(item) for item in value]
    name = type(value).__name__ if hasattr(value, "_fields") else ""
    ends = "[]" if isinstance(value, list) else "()"
    comma = "," if len(texts) == 1 else ""
    return f"{name}{ends[0]}{', '.join(texts)}{comma}{ends[1]}" if all(texts) else ""


def _enclosed(opening: str, items: dict[str, object], closing: str) -> str:
    texts = {label: _text_of(item) for label, item in items.items()}
    whole = opening + ", ".join(label + text for label, text in texts.items()) + closing
    return whole if all(texts.values()) else ""
