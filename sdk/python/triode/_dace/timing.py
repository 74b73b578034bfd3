"""The report of a timer. Steps fuse across states and maps, so it times the whole call."""

from collections.abc import Iterator
from typing import Any


class InstrumentationReport:
    def __init__(self, name: str, milliseconds: float) -> None:
        self.name = name
        self.durations = {(0, -1, -1): {f"SDFG {name}": [milliseconds]}}
        """By element and by event. The key is DaCe's for a whole SDFG."""

    def __repr__(self) -> str:
        ((event, (milliseconds,)),) = self.durations[0, -1, -1].items()
        return f"{event}: {milliseconds:.3f} ms"


def has_timer(elements: Iterator[Any]) -> bool:
    owners = (owner for one in elements for owner in (one, getattr(one, "scope", None)))
    return any(getattr(getattr(one, "instrument", None), "name", "") == "Timer" for one in owners)
