"""Puts the native module of this name, which lies in the library of `_native`, in its own place."""

import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import module_from_spec

from triode import _native

_loader = ExtensionFileLoader(__name__, _native.__file__)
_module = module_from_spec(ModuleSpec(__name__, _loader, origin=_native.__file__))
_loader.exec_module(_module)
sys.modules[__name__] = _module
