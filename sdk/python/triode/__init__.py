"""Triode compiles NumPy functions to threaded, vectorised native code."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

# The native module uses the helpers among these. If it imported them on demand, a fork() meanwhile
# would leave the child with an import that never ends.
from triode import (  # noqa: F401
    _blas,
    _callbacks,
    _classify,
    _discovery,
    _native,
    _results,
    _signals,
    _source,
    cuda,
    sharding,
)
from triode._dace import importer as _importer
from triode._errors import CompileError, FallbackWarning
from triode._gradients import custom_vjp, grad, jvp, stop_gradient, value_and_grad, vjp
from triode._implements import implements
from triode._jit import jit
from triode._mixed import scripts as _scripts
from triode._program import Program, load
from triode._transformation import transformation

if TYPE_CHECKING:
    from triode import ir

__all__ = [
    "CompileError",
    "FallbackWarning",
    "Program",
    "cuda",
    "custom_vjp",
    "grad",
    "implements",
    "ir",
    "jit",
    "jvp",
    "load",
    "sharding",
    "stop_gradient",
    "transformation",
    "value_and_grad",
    "vjp",
]
__version__: str = _native.version

_importer.serve_submodules()
_source.remember_importers()


def load_ipython_extension(shell: Any) -> None:
    """Adds the magic `%%triode`, as importing Triode within IPython does too."""
    _scripts.register_magic(shell)


if _shell := "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
    load_ipython_extension(_shell)


def __getattr__(name: str) -> Any:
    """`ir`, which is set up at first use, and DaCe's names, for `import triode as dace`."""
    return importlib.import_module("triode.ir") if name == "ir" else _importer.member("dace", name)


# Last, since a plugin imports this package.
_discovery.load_plugins()
