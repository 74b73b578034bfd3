"""Puts together the results that a program returns as plain parts.

The kinds are those of ResultForm, in triode/plugin/format.hpp, and are numbered as there.
"""

import collections
import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from triode._elements import from_storage

Maker = Callable[[Any], object]
Form = tuple[tuple[int, ...], int, int, Any, str, tuple[str, ...]]

_SENT = {1: tuple, 2: list, 3: np.ndarray, 5: int}


def finisher(forms: tuple[Form, ...]) -> Maker:
    """A function from what the program returns to what its source does."""
    makers = {(place, _SENT[sent]): _maker(*rest) for place, sent, *rest in forms}

    def finish(value: Any, place: tuple[int, ...] = ()) -> object:
        sent = type(value)
        if sent is tuple or sent is list:
            value = sent([finish(item, (*place, k)) for k, item in enumerate(value)])
        maker = makers.get((place, sent))
        return value if maker is None else maker(value)

    return finish


def _maker(kind: int, made: Any, name: str, keys: tuple[str, ...]) -> Maker:
    makers: list[Maker] = [
        lambda value: value,
        lambda items: tuple.__new__(made or _named_tuple(name, keys), items),
        lambda items: _instance(made, keys, items),
        lambda items: dict(zip(keys, items, strict=True)),
        keys.__getitem__,
        np.ndarray.tolist,
        list,
        lambda columns: [type(columns)(row) for row in zip(*columns, strict=True)],
        lambda sent: _integers(*sent) if type(sent) is tuple else _integer(sent),
        _chosen,
        lambda parts: from_storage(*parts),
    ]
    return makers[kind]


def _integer(digits: Any) -> int:
    count = int(digits[:1].view(np.int64)[0])
    size = int.from_bytes(digits[1 : 1 + abs(count)].astype("<u8").tobytes(), "little")
    return -size if count < 0 else size


def _integers(small: Any, starts: Any, words: Any) -> list[int]:
    """The lowest int64 marks an item whose digits lie among the words."""
    items = small.tolist()
    return [_integer(words[starts[k] :]) if n == -(2**63) else n for k, n in enumerate(items)]


def _chosen(parts: tuple[Any, ...]) -> object:
    which, *options = parts
    if isinstance(which, int):
        return options[which]
    return [options[option][k] for k, option in enumerate(which.tolist())]


@functools.cache
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    """For one that compiled code defined: NumPy's own class if it is one of those."""
    for module in ("numpy.linalg._linalg", "numpy.lib._arraysetops_impl"):
        known = getattr(sys.modules.get(module), name, None)
        if getattr(known, "_fields", None) == fields:
            return known
    return collections.namedtuple(name, fields)


def _instance(kind: type, names: tuple[str, ...], values: tuple[object, ...]) -> object:
    instance: object = object.__new__(kind)
    for name, value in zip(names, values, strict=True):
        object.__setattr__(instance, name, value)
    return instance
