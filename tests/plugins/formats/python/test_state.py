"""Dicts, objects and lists whose items are assigned in loops and branches."""

import dataclasses

import numpy as np
from examples import agrees, refused

DATA = (np.sin(np.arange(40.0)), np.cos(np.arange(50.0)), np.zeros(0))


class Wave:
    def __init__(self, u):
        self.u, self.old, self.time, self.peak = u.copy(), u.copy(), 0, None

    def step(self, dt):
        self.old, self.u = self.u, 2 * self.u - self.old - dt * self.u
        self.time += dt
        if self.u.sum() > 0:
            self.peak = self.time


@dataclasses.dataclass
class Counter:
    n: int = 0

    def __iadd__(self, k):
        self.n += k
        return self


def count_until_large(a):
    counter = Counter()
    for x in a:
        counter.n += 1
        if x > 0.99:
            return counter
        counter.n += 100
    counter.n = -counter.n
    return counter


@agrees(DATA[0], cpu=True)
def test_simulation_object(a):
    wave = Wave(a)
    same = wave
    for _ in range(len(a)):
        wave.step(0.25)
    return same.u, same.old, same.time, same.peak


@agrees(*DATA)
def test_tally(a):
    tally = {"up": 0, "down": 0, "last": -1}
    both = (tally, tally)
    for i, x in enumerate(a):
        if abs(x) < 0.3:
            continue
        tally["up" if x > 0 else "down"] += 1
        if tally["up"] > 14:
            break
        both[1]["last"] = i
    return tally


@agrees(*DATA)
def test_returned_from_the_middle(a):
    return count_until_large(a).n


@agrees(*DATA[:2])
def test_each_arm_starts_afresh(a):
    c = Counter()
    if a[0] > 0.5:
        c.n = 5
        seen = c.n
    else:
        seen = c.n
        c += 2
    assert c.n > 0
    return seen, c.n


@agrees(*DATA)
def test_made_in_a_loop(a):
    total = 0
    for x in a:
        c = Counter(1)
        while c.n < 9 * x:
            c.n *= 2
        total += c.n
    return total


@agrees(*DATA[:2])
def test_list_of_unlike_arrays(a):
    layers = [a[:3].copy(), np.ones((2, 2))]
    for x in a:
        for k in range(len(layers)):
            layers[k] = layers[k] * 0.5 + x
    return layers


@refused("on one path", DATA[0])
def test_one_of_two(a):
    first, second = Counter(), Counter()
    for _ in a:
        first.n += 1
    chosen = first if a[0] > 0 else second
    first.n += 1
    return chosen.n


@agrees(*DATA)
def test_nonlocal(a):
    calls = 0

    def cost(x):
        nonlocal calls, least
        calls += 1
        if x < least:
            least = float(x)
        return x * calls

    least, total = 0.0, 0.0
    for x in a:
        if x > 0.5:
            calls = 0
        total += float(cost(x))
    return calls, least, total, list(map(cost, a)), calls


class Monitor:
    def __init__(self):
        self.seen, self.best, self.totals = [], None, {"sum": 0.0}

    def see(self, x):
        if x < 0:
            return
        self.seen.append(x)
        self.totals["sum"] += float(x)
        if self.best is None or x > self.best:
            self.best = x


@agrees(*DATA)
def test_nested_state_and_copies(a):
    up, down, kept = Monitor(), Monitor(), {"sum": 0.0}
    for x in a:
        up.see(x)
        down.see(-x)
        if x > 0.9:
            kept = up.totals.copy()
    return up.seen, up.best, down.best, down.totals, kept
