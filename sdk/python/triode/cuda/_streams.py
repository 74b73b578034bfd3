"""The device, streams and events."""

from __future__ import annotations

from typing import NamedTuple

from triode.cuda._native import Handle, native


class Device(NamedTuple):
    name: str
    architecture: int
    """90 for sm_90."""
    processors: int
    memory: int
    """In bytes."""
    ordinal: int
    """Among the visible devices."""


def device() -> Device:
    """The GPU in use: the first, or an MPI rank's own. CompileError says what is missing."""
    return Device(*native.device())


def synchronize() -> None:
    """Waits for all the work that has been queued."""
    native.synchronize()


class Stream:
    """A queue whose work may overlap other streams'. The default stream is ordered with all."""

    def __init__(self) -> None:
        self._handle = native.stream()

    @property
    def handle(self) -> int:
        """The CUstream, for other libraries."""
        return native.stream_handle(self._handle)

    def synchronize(self) -> None:
        native.stream_synchronize(self._handle)

    def is_done(self) -> bool:
        return native.stream_is_done(self._handle)

    def wait(self, event: Event) -> None:
        """Holds back later work in this stream until the event has happened."""
        native.stream_wait(self._handle, event._handle)


class Event:
    """A point in a stream."""

    def __init__(self) -> None:
        self._handle = native.event()

    def record(self, stream: Stream | None = None) -> Event:
        native.event_record(self._handle, handle_of(stream))
        return self

    def synchronize(self) -> None:
        native.event_synchronize(self._handle)

    def is_done(self) -> bool:
        return native.event_is_done(self._handle)

    def seconds_since(self, start: Event) -> float:
        """Waits until both have happened."""
        return native.event_seconds(start._handle, self._handle)


def handle_of(stream: Stream | None) -> Handle:
    if stream is not None and not isinstance(stream, Stream):
        raise TypeError(f"a stream is a triode.cuda.Stream, not {type(stream).__name__}")
    return None if stream is None else stream._handle
