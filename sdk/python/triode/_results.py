"""Puts together the results that a program returns as plain parts.

The kinds are those of ResultForm, in triode/plugin/format.hpp, and are numbered as there.
"""

import collections
import functools
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from triode import _packing, _plugins
from triode._elements import from_storage

Maker = Callable[[Any], object]
Finisher = Callable[[Any, tuple[object, ...]], Any]
Form = tuple[tuple[int, ...], int, int, Any, str, tuple[str, ...]]

_SENT = {1: tuple, 2: list, 3: np.ndarray, 5: int}
_RECEIVED, _CHANGES, _CONTAINER = 11, 12, 13


def finisher(forms: tuple[Form, ...]) -> Finisher:
    """A function from what the program returns, and what it received, to what its source does."""
    finish = _finisher_at((), [form for form in forms if form[2] != _CHANGES])
    keys = [key.split(" ") for form in forms if form[2] == _CHANGES for key in form[-1]]
    stores = [(_STORES[kind], int(handle), name) for kind, handle, name in keys]

    def finish_and_store(value: Any, received: tuple[object, ...]) -> object:
        result, *stored = finish(value, received)
        times = stored.pop() if len(stored) > len(stores) else None
        work = zip(stores, stored, strict=True)
        for (store, handle, name), held in _in_order(work, times) if times else work:
            if held:
                store(received[handle], name, held[0])
        return result

    return finish_and_store if stores else finish


def _in_order(items: Iterable[Any], times: tuple[float | None, ...]) -> list[Any]:
    timed = sorted(zip(times, items, strict=True), key=lambda pair: pair[0] or 0)
    return [item for _, item in timed]


def _finisher_at(place: tuple[int, ...], forms: list[Form]) -> Finisher:
    """`forms` are those that lie at the place or within it."""
    depth = len(place)
    makers = {
        _SENT[sent]: None if kind == _RECEIVED else _maker(kind, *rest)
        for where, sent, kind, *rest in forms
        if where == place
    }
    inner = collections.defaultdict(list)
    for form in forms:
        if len(form[0]) > depth:
            inner[form[0][depth]].append(form)
    parts = [(k, _finisher_at((*place, k), within)) for k, within in inner.items()]

    def finish(value: Any, received: tuple[object, ...]) -> Any:
        sent = type(value)
        if parts and (sent is tuple or sent is list):
            items = list(value)
            for k, part in parts:
                if k < len(items):
                    items[k] = part(items[k], received)
            value = sent(items)
        if sent not in makers:
            return value
        maker = makers[sent]
        return received[value] if maker is None else maker(value)

    return finish


def _store_global(function: Any, name: str, value: object) -> None:
    while not hasattr(function, "__globals__"):
        function = function.__wrapped__
    function.__globals__[name] = value


_STORES: dict[str, Callable[[Any, str, Any], None]] = {
    "attribute": setattr,
    "global": _store_global,
    "items": lambda holder, _, items: _packing.store_items(holder, items),
    "appends": lambda holder, _, items: holder.extend(items),
}


def _maker(kind: int, made: Any, name: str, keys: tuple[str, ...]) -> Maker:
    makers: list[Maker] = [
        lambda value: value,
        lambda items: tuple.__new__(made or _named_tuple(name, keys), items),
        lambda items: _instance(made, keys, items),
        lambda items: dict(zip(keys, items, strict=True)),
        keys.__getitem__,
        np.ndarray.tolist,
        list,
        functools.partial(_records, keys),
        lambda sent: _integers(*sent) if type(sent) is tuple else _integer(sent),
        _chosen,
        lambda parts: from_storage(*parts),
    ]
    if kind != _CONTAINER:
        return makers[kind]
    assemble = _packing.MAKERS.get(name) or _plugins.host_function(name)
    return lambda parts: assemble(*parts)


def _records(keys: tuple[str, ...], columns: Any) -> list[object]:
    rows = zip(*columns, strict=True)
    if keys:
        return [dict(zip(keys, row, strict=True)) for row in rows]
    return [*map(type(columns), rows)]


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
