"""A call of a function as files: a graph and its inputs for each part that is compiled."""

from __future__ import annotations

import hashlib
import io
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from triode import _native, _source
from triode._errors import CompileError
from triode._mixed.report import Entry
from triode._profile import inspection

Json = dict[str, Any]


class Capture:
    """Writes into `folder`, and names each file by its digest."""

    def __init__(self, folder: Path, root: str) -> None:
        """The source files get names relative to `root`."""
        self.files: dict[str, str] = {}
        self._folder = folder
        self._root = root
        self._names: dict[str, str] = {}

    def name_of(self, filename: str) -> str:
        """The name of a source file in `files`, which gets its text."""
        if filename not in self._names:
            name = os.path.relpath(filename, self._root)
            if not os.path.isfile(filename) or is_cell(filename):
                name = "cell.py"
            elif name.startswith(("..", "-")):
                name = os.path.basename(filename).lstrip("-")
            stem, number = name.removesuffix(".py"), 1
            while name in self.files:
                name = f"{stem}_{(number := number + 1)}.py"
            self._names[filename] = name
            self.files[name] = _source.text_of_file(filename)
        return self._names[filename]

    def program(self, graph: _native.Graph, inputs: dict[str, Any]) -> Json:
        """The digests of the `graph` and its `data`."""
        with tempfile.TemporaryDirectory() as scratch:
            graph.save(os.fsencode(path := Path(scratch, "graph.tir")))
            text = re.sub(rb'(?m)^source "(.*)"$', self._renamed, path.read_bytes())
        return {"graph": self._keep(text, "tir"), "data": self.data(inputs)}

    def data(self, inputs: dict[str, Any]) -> str:
        for name, value in inputs.items():
            if hasattr(value, "_shard_window") or hasattr(value, "__cuda_array_interface__"):
                raise CompileError(f"the workbench takes NumPy arrays, and '{name}' is elsewhere")
        archive = io.BytesIO()
        np.savez(archive, **inputs)
        return self._keep(archive.getbuffer(), "npz")

    def parts(self, fast: _native.Function[..., Any], call: Callable[[], object]) -> list[Json]:
        """Makes the call, which must be the first of `fast`, and describes each stretch of lines.

        A stretch has its `function`, `file`, `lines`, `seconds` and `reasons`. One that is compiled
        also has a `graph` and `data`.
        """
        programs: dict[object, Json] = {}

        def meet(function: object, graph: _native.Graph, inputs: dict[str, Any]) -> None:
            if function not in programs:
                programs[function] = self.program(graph, inputs)

        with inspection(meet):
            call()
        return [self._stretch(e) | programs.get(e._compiled_from, {}) for e in fast.report()]

    def _stretch(self, entry: Entry) -> Json:
        return {
            "function": entry.function,
            "file": self.name_of(entry.file),
            "lines": entry.lines,
            "seconds": entry.seconds,
            "reasons": entry.reasons,
        }

    def _renamed(self, declaration: re.Match[bytes]) -> bytes:
        """The text form escapes as C does."""
        filename = os.fsdecode(declaration[1].decode("unicode_escape").encode("latin-1"))
        escaped = re.sub(
            rb'[\\"\x00-\x1f]', lambda c: b"\\%03o" % c[0][0], os.fsencode(self.name_of(filename))
        )
        return b'source "%s"' % escaped

    def _keep(self, contents: bytes | memoryview, extension: str) -> str:
        digest = hashlib.sha256(contents).hexdigest()[:32]
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            file.write(contents)
        os.replace(file.name, self._folder / f"{digest}.{extension}")
        return digest


def is_cell(filename: str) -> bool:
    """Jupyter's kernel gives each cell the name of a file, which its debugger may write."""
    return filename.startswith("<") or Path(filename).parent.name.startswith("ipykernel_")
