"""DaCe's configuration. Scripts may set and read it; Triode's own settings decide what happens."""

import contextlib
from collections.abc import Iterator

_values: dict[tuple[str, ...], object] = {}


def _key(path: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(".".join(path).split("."))


class Config:
    @staticmethod
    def get(*path: str) -> object:
        return _values.get(_key(path))

    @staticmethod
    def get_bool(*path: str) -> bool:
        return str(Config.get(*path)).lower() in ("1", "true", "yes", "on")

    @staticmethod
    def set(*path: str, value: object = None, autosave: bool = False) -> None:
        _values[_key(path)] = value


@contextlib.contextmanager
def temporary_config() -> Iterator[type[Config]]:
    before = dict(_values)
    try:
        yield Config
    finally:
        _values.clear()
        _values.update(before)


@contextlib.contextmanager
def set_temporary(*path: str, value: object) -> Iterator[None]:
    with temporary_config():
        Config.set(*path, value=value)
        yield
