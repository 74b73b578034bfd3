"""Serves `dace` and its submodules. They all hold the same names, wherever DaCe keeps each."""

import functools
import importlib
import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

# fmt: off
_PACKAGES = frozenset([
    "codegen", "config", "data", "dtypes", "frontend", "libraries", "memlet", "nodes", "properties",
    "sdfg", "subsets", "symbolic", "transformation",
])
# Those that scripts reach as attributes, without importing them.
_SUBMODULES = frozenset([
    "auto", "blas", "common", "dataflow", "graph", "helpers", "interstate", "nodes", "passes",
    "python", "standard", "state", "subgraph", "utils",
])
# fmt: on


def member(module: str, name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    from triode._dace import names, transformations

    if module == "dace" and name in _PACKAGES:
        return _module(f"dace.{name}")
    if name in names.__all__:
        return getattr(names, name)
    if name in names.LIBRARY_NODES:
        return names.LIBRARY_NODES[name]
    if module != "dace" and name in _SUBMODULES:
        return _module(f"{module}.{name}")
    if module.startswith("dace.transformation") and name[0].isupper():
        return transformations.named(name)
    raise AttributeError(f"Triode has no '{module}.{name}'; docs/dace.md lists what it has of DaCe")


class _Root(ModuleType):
    @property
    def __call__(self) -> Any:
        """`@dace` is short for `@dace.program`."""
        return self.program


@functools.cache
def _module(name: str) -> ModuleType:
    module = _Root(name) if name == "dace" else ModuleType(name)
    vars(module).update(__path__=[], __getattr__=functools.partial(member, name))
    if name == "dace":
        vars(module)["__version__"] = "2.0.0"
    return module


class _Finder(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self.always = False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        parts = name.split(".")
        if parts[0] != "dace" or (len(parts) > 1 and parts[1] not in _PACKAGES):
            return None
        parent = name.rpartition(".")[0]
        ours = sys.modules.get(parent) is _module(parent) if parent else self._is_wanted()
        # A class is not a module, though `from dace.sdfg import Other` would try it as one.
        return ModuleSpec(name, self, is_package=True) if ours and name.islower() else None

    def _is_wanted(self) -> bool:
        """Whether the importer has said `import triode as dace`."""
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("dace") is not sys.modules["triode"]:
            frame = frame.f_back
        return self.always or frame is not None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """It has no code."""


_finder = _Finder()


def serve_submodules() -> None:
    """After `import triode as dace`, `from dace.transformation import ...` works too."""
    sys.meta_path.insert(0, _finder)


def serve_everything() -> None:
    """From now on `dace` is Triode's, even if DaCe is installed."""
    _finder.always = True
    importlib.invalidate_caches()
