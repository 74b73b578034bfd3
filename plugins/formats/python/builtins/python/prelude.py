"""Built-ins that are best written in Python."""

import numpy as np


def sharing_ties(chosen, a, b):
    """Equal operands each have half of the derivative. So a float and an int give a float."""
    if not np._is_differentiated() or not isinstance(
        a + b if is_real(a) and is_real(b) else 0, (float, np.floating)
    ):
        return chosen
    value = chosen * 1.0
    return np._with_slope_of(value, lambda: np._where(a == b, a / 2 + b / 2, value))


def is_real(x):
    return isinstance(x, (int, float, np.integer, np.floating))


def min(items):
    if len(items) == 0:
        raise ValueError("min() iterable argument is empty")
    best = items[0]
    for item in items:
        best = sharing_ties(item if item < best else best, item, best)
    return best


def max(items):
    if len(items) == 0:
        raise ValueError("max() iterable argument is empty")
    best = items[0]
    for item in items:
        best = sharing_ties(item if item > best else best, item, best)
    return best


def any(items):
    for item in items:
        if item:
            return True
    return False


def all(items):
    for item in items:
        if not item:
            return False
    return True


def contains(items, wanted):
    for item in items:
        if item == wanted:
            return True
    return False


def best(items, key, least):
    if len(items) == 0:
        raise ValueError("the argument is an empty sequence")
    winner, record = None, None
    for item in items:
        score = key(item)
        if record is None or (score < record if least else score > record):
            winner, record = item, score
    return winner


def index(items, wanted):
    for k, item in enumerate(items):
        if item == wanted:
            return k
    raise ValueError("the value is not among the items")


def count(items, wanted):
    total = 0
    for item in items:
        total += 1 if item == wanted else 0
    return total


def reverse(items):
    for k in range(len(items) // 2):
        items[k], items[-1 - k] = items[-1 - k], items[k]


def in_order(items, keys, reverse):
    if keys.ndim != 1:
        np._refuse("sorted() can be compiled only with a number for a key; use np.lexsort")
    order = len(items) - 1 - keys[::-1].argsort()[::-1] if reverse else keys.argsort()
    return _lazily(len(items), lambda k: items[order[k]])


def reduce(function, items, /, *initial):
    result = initial[0] if initial else None
    for item in items:
        result = item if result is None else function(result, item)
    if result is None:
        raise TypeError("reduce() of empty iterable with no initial value")
    return result


def product(*iterables, repeat=1):
    pools = [pool if is_indexed(pool) else tuple(pool) for pool in iterables] * repeat
    sizes = tuple([len(pool) for pool in pools])

    def item(k):
        return tuple([pool[j] for pool, j in zip(pools, np._unravelled(k, sizes))])

    return iter(_lazily(prod(sizes, 1), item))


def combinations(iterable, r):
    if r != 2:
        np._refuse("combinations() can be compiled for pairs only; write nested loops")
    pool = iterable if is_indexed(iterable) else tuple(iterable)
    n = len(pool)
    total = n * (n - 1) // 2

    def item(k):
        # Counted from the end, the pairs form a triangle.
        left = total - 1 - k
        row = (small_isqrt(np._index(8 * left + 1)) - 1) // 2
        return pool[n - 2 - row], pool[n - 1 - (left - row * (row + 1) // 2)]

    return iter(_lazily(total, item))


def is_indexed(items):
    return isinstance(items, (np.ndarray, range))


def insert(items, position, item, /):
    n = len(items)
    position = position + n if position < 0 else position
    position = 0 if position < 0 else n if position > n else position
    items.append(item)
    for k in range(n, position, -1):
        items[k] = items[k - 1]
    items[position] = item


def overwrite(items, others):
    for k, item in enumerate(others):
        items[k] = item


def remove(items, wanted, /):
    items.pop(index(items, wanted))


def clear(items):
    for _ in range(len(items)):
        items.pop()


def first(items, /, *default):
    # An iterator can be used just once, so this is its first item.
    for item in items:
        return item
    if not default:
        raise StopIteration()
    return default[0]


def pairwise(items, /):
    return zip(items[:-1], items[1:])


def copy(x):
    return (
        np.copy(x)
        if isinstance(x, np.ndarray)
        else x.copy()
        if isinstance(x, (list, dict))
        else deepcopy(x)
    )


def deepcopy(x):
    if not isinstance(x, np.ndarray) and not np.isscalar(x):
        np._refuse("this can be compiled only for an array or a number; copy the parts one by one")
    return np.copy(x) if isinstance(x, np.ndarray) else x


def precedes(a, b, or_equal):
    if len(a) == 0 or len(b) == 0:
        return len(a) < len(b) or (or_equal and len(a) == len(b))
    return precedes(a[1:], b[1:], or_equal) if a[0] == b[0] else bool(a[0] < b[0])


def take_out(items, position):
    item = items[position]
    for k in range(position + len(items) if position < 0 else position, len(items) - 1):
        items[k] = items[k + 1]
    items.pop()
    return item


def bind(function, first, named):
    return lambda *rest, **more: function(*first, *rest, **{**named, **more})


def nothing(*args, **kwargs):
    pass


def partial(function, /, *first, **named):
    return bind(function, first, named)


def stack(items):
    if len(items) == 0:
        raise ValueError("need at least one array to join")
    return np.asarray(items)


def concatenate(items):
    rows = stack(items)
    if rows.ndim == 1:
        raise ValueError("zero-dimensional arrays cannot be concatenated")
    return rows.reshape(rows.shape[0] * rows.shape[1], *rows.shape[2:])


def vstack(items):
    rows = stack(items)
    if rows.ndim == 1:
        return rows[:, None]
    return rows if rows.ndim == 2 else concatenate(rows)
