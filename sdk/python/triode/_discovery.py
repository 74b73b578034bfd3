"""Finds the plugins that pip has installed, and the Python files on TRIODE_PLUGIN_PATH."""

import contextlib
import importlib
import importlib.util
import os
import sys
import warnings
from collections.abc import Iterator

from _triode_launch import installed_plugins
from triode import _native
from triode._errors import account_of


def load_plugins() -> None:
    installed = installed_plugins()
    for _, path in installed:
        if os.path.isdir(path):
            _native.add_plugin_folder(os.fsencode(path))
    for module, path in installed:
        if not os.path.isdir(path):
            with _skipping(module):
                importlib.import_module(module)
    loaded = {os.path.realpath(plugin.path) for plugin in installed}
    for path in os.environ.get("TRIODE_PLUGIN_PATH", "").split(os.pathsep):
        if path.endswith(".py") and os.path.realpath(path) not in loaded:
            loaded.add(os.path.realpath(path))
            with _skipping(path):
                _run_file(os.path.abspath(path))


@contextlib.contextmanager
def _skipping(plugin: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warnings.warn(f"skipping the plugin {plugin}: {account_of(error)}", stacklevel=1)


def _run_file(path: str) -> None:
    """It may import its neighbours. It takes no module's name, since it is not on sys.path."""
    name = os.path.basename(path).removesuffix(".py")
    spec = importlib.util.spec_from_file_location(f"{name}@plugin", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(os.path.dirname(path))
    try:
        spec.loader.exec_module(module)
    finally:
        sys.path.remove(os.path.dirname(path))
