"""The native calls that queue work on arrays, each followed by handing back what was borrowed."""

from __future__ import annotations

from typing import Any

from triode.cuda._native import Handle, Host, native
from triode.cuda._protocols import hand_back
from triode.cuda._window import Window


def apply(primitive: str, operands: list[Any], out: Window | None) -> Window:
    result = native.apply(primitive, operands, out)
    hand_back([*operands, out])
    return result


def assign(target: Window, source: object) -> None:
    native.assign(target, source)
    hand_back([target, source])


def reduce(name: str, arrays: list[Window]) -> Window:
    result = native.reduce(name, arrays)
    hand_back(arrays)
    return result


def transfer(source: Host, target: Host, stream: Handle) -> None:
    native.transfer(source, target, stream)
    hand_back([source, target], stream)


def launch(call: Handle, arguments: list[Any], stream: Handle) -> None:
    native.launch(call, stream)
    hand_back(arguments, stream)
