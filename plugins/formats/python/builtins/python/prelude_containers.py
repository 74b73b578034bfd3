"""The containers of objects/containers.hpp. triode/_packing.py makes one from its `_to_host`."""

import numpy as np

_EMPTY = -1
_VACATED = -2


def store_pairs(mapping, pairs):
    for key, value in pairs:
        mapping[key] = value


class Table:
    """Keys and values lie in the order of insertion, and `_slots` is a hash table of positions."""

    _stands_for = "dict with ints for keys"

    def __init__(self, keys, values, slots, changes, deleted, missing):
        self._keys, self._values, self._slots = keys, values, slots
        self._changes, self._deleted, self._missing = changes, deleted, missing
        changes.append(0)
        self._index()

    def _index(self):
        keys, slots = self._keys, self._slots
        size = 8
        while size < 4 * len(keys):
            size = np._index(2 * size)
        while len(slots) < size:
            slots.append(_EMPTY)
        for k in range(len(slots)):
            slots[k] = _EMPTY
        for k in range(len(keys)):
            slot = _first_slot(keys[k], len(slots))
            while slots[slot] != _EMPTY:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = k

    def _close_gaps(self):
        keys, values, deleted = self._keys, self._values, self._deleted
        is_kept = np.ones(len(keys), bool)
        while deleted:
            is_kept[deleted.pop()] = False
        count = 0
        for k in range(len(keys)):
            if is_kept[k]:
                keys[count], values[count] = keys[k], values[k]
                count += 1
        while len(keys) > count:
            keys.pop()
            values.pop()

    def _tidy(self):
        if _ever_has_items(self._deleted) and self._deleted:
            self._close_gaps()
            self._index()

    def _slot(self, key):
        """The one that has the key, or else an empty one."""
        slots = self._slots
        slot = _first_slot(key, len(slots))
        while slots[slot] != _EMPTY:
            if slots[slot] >= 0 and _same_key(self._keys[slots[slot]], key):
                break
            slot = (slot + 1) & (len(slots) - 1)
        return slot

    def _add(self, slot, key, value):
        """Gives the position of the new key."""
        self._slots[slot] = len(self._keys)
        self._values.append(value)
        self._keys.append(key)
        self._changes[0] = np._index(self._changes[0] + 1)
        if 2 * len(self._keys) > len(self._slots):
            if _ever_has_items(self._deleted):
                self._close_gaps()
            self._index()
        return len(self._keys) - 1

    def _remove(self, slot):
        self._values.append(self._values.pop())  # It says that a dict of the host's changes.
        self._deleted.append(self._slots[slot])
        self._slots[slot] = _VACATED
        self._changes[0] = np._index(self._changes[0] + 1)

    def _each(self, item):
        self._tidy()
        return _watching(self._keys, item, self._changes)

    def _to_host(self):
        self._tidy()
        return "dict", (self._missing, self._keys, self._values)

    def __len__(self):
        return len(self._keys) - len(self._deleted)

    def __contains__(self, key):
        return self._slots[self._slot(key)] >= 0

    def __iter__(self):
        return self._each(lambda k: self._keys[k])

    def __getitem__(self, key):
        slot = self._slot(key)
        k = self._slots[slot]
        if k < 0:
            if not self._missing:
                raise KeyError(key)
            default = (
                _fresh_list() if self._missing == "list" else 0 if self._missing == "int" else 0.0
            )
            k = self._add(slot, key, default)
        return self._values[k]

    def __setitem__(self, key, value):
        slot = self._slot(key)
        if isinstance(value, list):
            # The list is then moved on every path, so that its other names stay usable.
            self._values.append(value)
            value = self._values.pop()
        if self._slots[slot] < 0:
            self._add(slot, key, value)
        else:
            self._values[self._slots[slot]] = value

    def __delitem__(self, key):
        self.pop(key)

    def get(self, key, default=None, /):
        k = self._slots[self._slot(key)]
        if not isinstance(default, list):
            return default if k < 0 else self._values[k]
        # It becomes a row, so that both paths give one.
        self._values.append(default)
        row = self._values[k if k >= 0 else -1]
        self._values.pop()
        return row

    def setdefault(self, key, default, /):
        slot = self._slot(key)
        k = self._slots[slot]
        if k < 0:
            k = self._add(slot, key, default)
        return self._values[k]

    def pop(self, key, /, *default):
        slot = self._slot(key)
        k = self._slots[slot]
        if k < 0:
            if not default:
                raise KeyError(key)
            return default[0]
        self._remove(slot)
        return self._values[k]

    def keys(self):
        return TableView(self, lambda k: self._keys[k])

    def values(self):
        return TableView(self, lambda k: self._values[k])

    def items(self):
        return TableView(self, lambda k: (self._keys[k], self._values[k]))


class TableView:
    _stands_for = "view of a dict"

    def __init__(self, table, item):
        self._table, self._item = table, item

    def __len__(self):
        return len(self._table)

    def __iter__(self):
        return self._table._each(self._item)


class Set:
    """It cannot be looped over, since the order would have to be that of CPython's hash table."""

    _stands_for = "set"

    def __init__(self, table):
        self._table = table

    def __len__(self):
        return len(self._table)

    def __contains__(self, item):
        return item in self._table

    def add(self, item, /):
        self._table[item] = True

    def update(self, items, /):
        for item in items:
            self._table[item] = True

    def remove(self, item, /):
        self._table.pop(item)

    def discard(self, item, /):
        self._table.pop(item, False)


class Deque:
    _stands_for = "deque"

    def __init__(self, items, maxlen):
        if maxlen is not None and maxlen < 0:
            raise ValueError("maxlen must be non-negative")
        self._items, self.maxlen = items, maxlen

    def _to_host(self):
        return "deque", (self.maxlen, self._items)

    def _is_too_long(self):
        return self.maxlen is not None and len(self._items) > self.maxlen

    def __len__(self):
        return len(self._items)

    def __iter__(self):
        return self._items

    def __array__(self):
        return np.array(self._items)

    def __getitem__(self, position):
        return self._items[np._index(position)]

    def __setitem__(self, position, item):
        self._items[np._index(position)] = item

    def append(self, item, /):
        self._items.append(item)
        if self._is_too_long():
            self._items.pop(0)

    def appendleft(self, item, /):
        _prepend(self._items, item)
        if self._is_too_long():
            self._items.pop()

    def extend(self, items, /):
        for item in items:
            self.append(item)

    def pop(self):
        return self._items.pop()

    def popleft(self):
        return self._items.pop(0)

    def clear(self):
        self._items.clear()


class Masked:
    """A masked array that is only read."""

    _stands_for = "masked array"

    def __init__(self, data, mask):
        self._data, self._mask = data, mask
        self.shape, self.ndim, self.size, self.dtype = data.shape, data.ndim, data.size, data.dtype

    def __len__(self):
        return len(self._data)

    def count(self):
        return (~self._mask).sum()

    def sum(self):
        if self._mask.all():
            _leave_to_host()
        return np.where(self._mask, self.dtype.type(0), self._data).sum()


class Characters:
    """A string of the host's that is only indexed or looped over."""

    _stands_for = "string that is indexed by data"

    def __init__(self, positions, alphabet):
        self._positions, self._alphabet = positions, alphabet

    def __len__(self):
        return len(self._positions)

    def __getitem__(self, k):
        return _one_of(self._alphabet, self._positions[np._index(k)])

    def __iter__(self):
        return _lazily(len(self._positions), lambda k: self[k])

    def __contains__(self, text):
        np._refuse("'in' cannot be compiled for a string that is indexed by data")
