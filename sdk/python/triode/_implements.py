"""Compilable stand-ins for functions that Triode cannot compile."""

import pkgutil
from collections.abc import Callable
from typing import Any, TypeVar

from triode import _classify

F = TypeVar("F", bound=Callable[..., Any])

# Compiled functions watch this as they do a module's globals. The empty key lists the others.
registry: dict[str, object] = {"": ""}


def implements(target: str | Callable[..., Any], /) -> Callable[[F], F]:
    """Makes compiled code call the decorated function in place of `target`.

    Args:
        target: A function, or its qualified name, such as "scipy.special.expit".
    """
    original = pkgutil.resolve_name(target) if isinstance(target, str) else target
    if not callable(original):
        raise TypeError(f"only a function can be implemented, not {original!r}")

    def register(function: F) -> F:
        if function is original:
            raise ValueError("a function cannot stand in for itself")
        names = {_classify.treat_as_library(original)}
        if isinstance(target, str):
            names.add(target)
        registry.update(dict.fromkeys(names, function))
        registry[""] = " ".join(registry) + " "
        return function

    return register
