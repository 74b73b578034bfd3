"""What the commands of a wheel need before they start. Importing triode would only slow them."""

import glob
import importlib.util
import os
import sys
from typing import NamedTuple

GROUP = "triode.plugins"


class Installed(NamedTuple):
    """A plugin that an entry point names."""

    module: str
    path: str
    """A folder of libraries, the file of a Python module, or nothing if it was not found."""


def installed_plugins() -> list[Installed]:
    # Importing importlib.metadata takes as long as a cached start, and most find no plugin.
    if not any(map(_lists_plugins, sys.path)):
        return []
    from importlib.metadata import entry_points

    modules = sorted({entry.module for entry in entry_points(group=GROUP)})
    return [Installed(module, _path_of(module)) for module in modules]


def _lists_plugins(folder: str) -> bool:
    for path in glob.glob(os.path.join(glob.escape(folder), "*-info", "entry_points.txt")):
        if os.access(path, os.R_OK):
            with open(path, "rb") as file:
                if GROUP.encode() in file.read():
                    return True
    return False


def _path_of(module: str) -> str:
    try:
        spec = importlib.util.find_spec(module)
    except Exception:  # It imports the module's package, which is a stranger's code.
        return ""
    for folder in (spec and spec.submodule_search_locations) or ():
        # A Python extension module has its interpreter's name before the suffix.
        if any(name.partition(".")[2] == "so" for name in os.listdir(folder)):
            return folder
    return spec.origin if spec and spec.origin else ""


def environment() -> dict[str, str]:
    """For a command that is to use this Python, and the plugins that are installed in it."""
    variables = {"TRIODE_PYTHON": sys.executable, **os.environ}
    if paths := [plugin.path for plugin in installed_plugins() if plugin.path]:
        given = filter(None, [os.environ.get("TRIODE_PLUGIN_PATH")])
        variables["TRIODE_PLUGIN_PATH"] = os.pathsep.join([*given, *paths])
    return variables


def _start(name: str) -> None:
    package = importlib.util.find_spec("triode")
    assert package is not None and package.origin is not None
    program = os.path.join(os.path.dirname(package.origin), "_tree", "bin", name)
    os.execve(program, [program, *sys.argv[1:]], environment())


def driver() -> None:
    _start("triode")


def demo() -> None:
    _start("triode-demo")
