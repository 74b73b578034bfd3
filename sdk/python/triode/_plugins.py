"""Which of the process's functions and classes a plugin takes the place of."""

import sys
import types

from triode import _native


def name_of(value: types.FunctionType | type) -> str | None:
    """Its qualified name, if a plugin is named after its module and that is not NumPy's."""
    if in_numpy(value) or not isinstance(module := value.__module__, str):
        return None
    name = value.__name__
    # Its public home may lie above the module that defines it.
    while module and not (exports(module).get(name) is value and _native.has_plugin(module)):
        module = module.rpartition(".")[0]
    return f"{module}.{name}" if module else None


def exports(module: str) -> dict[str, object]:
    """Read from the dictionary, because getattr may import a submodule or warn."""
    found = sys.modules.get(module)
    return vars(found) if type(found) is types.ModuleType else {}


def in_numpy(value: object) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] == "numpy"
