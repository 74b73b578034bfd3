"""Generators, `map` and `filter` make each item only when it is asked for."""

import functools

import numpy as np
from examples import agrees, raising, refused

# A few items are unrolled, and many are looped over.
FEW = np.array([3.0, -1.0, 4.0, -1.5, 5.0])
MANY = np.sin(np.arange(100.0)) + 0.5
LOG = np.zeros(400)


def note(log, value):
    """Records the order of its calls."""
    log[0] += 1
    log[int(log[0])] = value
    return value


@agrees((FEW, LOG), (MANY, LOG), (FEW[:0], LOG), cpu=True)
def test_any_and_all_stop(x, log):
    return any(note(log, v) < 0 for v in x), all(note(log, v) > 0 for v in x)


@agrees((FEW, LOG), (-FEW, LOG))
def test_a_search_of_a_tuple_stops(x, log):
    return any(note(log, v) < 0 for v in (x[0], x[1], x[2]))


@agrees(FEW, MANY, raising(IndexError, np.arange(5.0)), cpu=True)
def test_next_reads_nothing_after_its_match(x):
    return next(i for i in range(len(x)) if x[i + 1] < x[i])


@agrees(10**6, 0)
def test_a_search_of_a_vast_range_ends(n):
    return next((i for i in range(10**18) if i * i > n), -1)


@agrees((FEW, LOG), (MANY, LOG))
def test_in_stops(x, log):
    return x[2] in (note(log, v) for v in x), 9.0 not in map(functools.partial(note, log), x)


@agrees((FEW, LOG), (MANY, LOG), (FEW[:0], LOG), cpu=True)
def test_a_loop_alternates_with_its_generator(x, log):
    last = np.float64(0)
    for v in (note(log, v) for v in x if v > 0):
        if v < 0.3:
            continue
        last = note(log, -v)
        if v > 3.5:
            break
    else:
        note(log, 77.0)
    return last


@agrees(FEW, MANY)
def test_a_generator_sees_what_the_loop_changes(x):
    scale = np.float64(1)
    for i, v in enumerate(x[k - 1] * scale for k in range(len(x))):
        x[i] = v
        scale = x[i] % 2


@agrees((FEW, 2), (MANY, 1000), (MANY, 40))
def test_break_leaves_every_clause(x, limit):
    count = 0
    for row, step in (
        (i, j) for i in range(len(x)) if x[i] > 0 for j in range(i % 4) if j != 1 if i > 1
    ):
        x[row] += step
        count += 1
        if count == limit:
            break
    else:
        count = -count
    return count


@agrees((FEW, LOG), (MANY, LOG))
def test_jumps_from_the_else_of_an_inner_loop(x, log):
    total = 0
    for k in range(4):
        for v in (note(log, v) for v in x[k:]):
            total += 1
            if v < 0:
                break
        else:
            break
    return total


@agrees((FEW, LOG, 3), (FEW, LOG, 5), (MANY, LOG, 0), (MANY, LOG, 200))
def test_zip_takes_one_more_from_what_comes_first(x, log, n):
    for v, k in zip((note(log, v) for v in x), range(n), strict=False):
        note(log, v + k)
    for k, v in zip(range(n), (note(log, v) for v in x[:9]), strict=False):
        note(log, v - k)


@agrees((FEW, LOG, 2), (FEW, LOG, 0), (MANY, LOG, 7), (MANY, LOG, 200), cpu=True)
def test_zip_of_a_filter(x, log, n):
    for k, v in zip(range(n), (v for v in x if note(log, v) > 0), strict=False):
        if k % 2:
            continue
        note(log, v + k)
    else:
        note(log, 77.0)
    return [v * w for v, w in zip(filter(lambda v: note(log, v) < 0, x), x[:n], strict=False)]


@agrees((FEW, FEW), raising(ValueError, FEW, MANY), raising(ValueError, MANY, FEW))
def test_strict_zip_raises_at_the_end(x, y):
    for k, v in zip(range(len(x)), y, strict=True):
        x[k] += v


@agrees((FEW, LOG), (MANY, LOG))
def test_a_pipeline_runs_item_by_item(x, log):
    doubled = map(lambda v: note(log, 2 * v), x)  # noqa: C417
    positive = (v for v in doubled if v > 0)
    return [note(log, k + v) for k, v in enumerate(positive, 1)]


@agrees((FEW, LOG), (MANY, LOG))
def test_what_is_never_asked_for_is_never_made(x, log):
    unused = (note(log, v) for v in x)  # noqa: F841
    return next(map(functools.partial(note, log), x))


@agrees(FEW, -FEW)
def test_a_kept_generator_reads_variables_when_it_runs(x):
    scale = np.float64(1)
    scaled = (v * scale for v in x)
    if x[0] > 0:
        scale = x[2]
    return max(scaled)


@agrees((FEW, 3), (FEW, 100))
def test_sum_adds_an_array_before_it_is_changed_again(x, n):
    def step():
        x[:] = x / 2 + 1
        return x

    return sum(step() for _ in range(n))


@agrees((FEW, LOG), (MANY, LOG))
def test_reduce_alternates(x, log):
    return functools.reduce(lambda a, b: note(log, a + b), (note(log, v) for v in x))


@agrees(FEW, MANY)
def test_a_list_may_change_once_its_generator_has_run(x):
    kept = [x[0], x[1]]
    found = any(v < 0 for v in kept), sum(map(abs, kept))
    kept.append(x[2])
    return found, kept, dict(zip("ab", (2 * v for v in kept), strict=False))


@refused("used just once", FEW)
def test_a_generator_cannot_be_used_twice(x):
    squares = (v * v for v in x)
    return sum(squares), max(squares)


@refused("cannot be zipped", FEW)
def test_two_filters_cannot_be_zipped(x):
    return list(zip((v for v in x if v > 0), (v for v in x if v < 0), strict=False))
