"""Filters with feedback, in the transposed direct form II."""

import numpy as np


def _coefficients(b, a, dtype):
    """Of one length, with a[0] divided out."""
    b, a = np.atleast_1d(b), np.atleast_1d(a)
    if b.ndim != 1 or a.ndim != 1 or len(b) == 0 or len(a) == 0:
        raise ValueError("the coefficients must be vectors that are not empty")
    if a[0] == 0:
        raise ValueError("the first coefficient of the denominator must not be zero")
    both = np.zeros((2, max(len(b), len(a))), dtype)
    both[0, : len(b)], both[1, : len(a)] = b, a
    return both / both[1, 0]


def _signal_type(*arrays):
    dtype = np.result_type(*[np.asarray(a) for a in arrays if a is not None])
    if dtype.kind not in "fc" or dtype == np.float16:
        np._refuse("this filter can be compiled only for floats and complex numbers")
    return dtype


def _run_lanes(x, axis, dtype, states, step):
    """`step(value, state)` gives an output and updates the state, which has the lanes first."""
    result = np.empty(x.shape, dtype)
    given, lanes = np.moveaxis(x, axis, -1), np.moveaxis(result, axis, -1)

    def run(i):
        for k in range(lanes.shape[-1]):
            lanes[(*i, k)] = step(dtype.type(given[(*i, k)]), states[i])

    with np.errstate(all="ignore"):
        np._each(lanes.shape[:-1], run)
    return result


def lfilter(b, a, x, axis=-1, zi=None):
    x, dtype, feeds_back = np.asarray(x), _signal_type(b, a, x, zi), np.size(a) > 1
    forward, back = _coefficients(b, a, dtype)
    axis, order = np._axis(axis, x.ndim), len(forward) - 1
    # The last delay stays zero.
    states = np.zeros((*np.moveaxis(x, axis, -1).shape[:-1], order + 1), dtype)
    if zi is not None:
        if np.ndim(zi) != x.ndim or np.shape(zi)[axis] != order:
            raise ValueError("Unexpected shape for zi")
        states[..., :order] = np.moveaxis(np.asarray(zi), axis, -1)

    def step(value, delays):
        output = delays[0] + forward[0] * value
        for k in range(order):
            later = delays[k + 1] + value * forward[k + 1]
            delays[k] = later - output * back[k + 1] if feeds_back else later
        return output

    y = _run_lanes(x, axis, dtype, states, step)
    return y if zi is None else (y, np.moveaxis(states[..., :order], -1, axis).copy())


def _sections(sos):
    sos = np.atleast_2d(sos)
    if sos.ndim != 2 or sos.shape[1] != 6 or not np.all(sos[:, 3] == 1):
        raise ValueError("sos must have the shape (n_sections, 6), with ones in column 3")
    return sos


def sosfilt(sos, x, axis=-1, zi=None):
    x, dtype = np.asarray(x), _signal_type(sos, x, zi)
    sos, axis = _sections(sos).astype(dtype), np._axis(axis, x.ndim)
    states = np.zeros((*np.moveaxis(x, axis, -1).shape[:-1], len(sos), 2), dtype)
    as_given = np.moveaxis(states, (-2, -1), (0, axis + 1))
    if zi is not None:
        if np.shape(zi) != as_given.shape:
            raise ValueError("Invalid zi shape")
        as_given[...] = zi

    def step(value, delays):
        for k in range(len(sos)):
            output = sos[k, 0] * value + delays[k, 0]
            delays[k, 0] = sos[k, 1] * value - sos[k, 4] * output + delays[k, 1]
            delays[k, 1] = sos[k, 2] * value - sos[k, 5] * output
            value = output
        return value

    y = _run_lanes(x, axis, dtype, states, step)
    return y if zi is None else (y, as_given)


def lfilter_zi(b, a):
    """Under a constant input of 1, each delay holds what all the later taps add up to."""
    forward, back = _coefficients(b, a, np.result_type(np.asarray(b), np.asarray(a), 1.0))
    if back.sum() == 0:
        raise ValueError("the filter has a pole at 1, and so no steady state")
    taps = forward - forward.sum() / back.sum() * back
    return np.cumsum(taps[:0:-1])[::-1].copy()


def sosfilt_zi(sos):
    sos = np.asarray(sos)
    sos = sos.astype(np.result_type(sos, 1.0))
    states, gain = np.empty((len(sos), 2), sos.dtype), sos.dtype.type(1)
    for k in range(len(sos)):
        states[k] = gain * lfilter_zi(sos[k, :3], sos[k, 3:])
        gain *= sos[k, :3].sum() / sos[k, 3:].sum()
    return states


def _both_ways(run, x, axis, padtype, edge):
    """`run` filters along the last axis, from the steady state for its input's first elements."""
    if padtype not in ("even", "odd", "constant", None):
        raise ValueError("padtype must be 'even', 'odd', 'constant' or None")
    x, edge = np.moveaxis(np.asarray(x), axis, -1), 0 if padtype is None else edge
    n = x.shape[-1]
    if n <= edge:
        raise ValueError("The length of the input vector x must be greater than padlen")
    ends = x[..., :1], x[..., n - 1 :]
    mirrored = x[..., 1 : edge + 1][..., ::-1], x[..., n - 1 - edge : n - 1][..., ::-1]
    if padtype == "odd":
        mirrored = [2 * end - part for end, part in zip(ends, mirrored)]
    elif padtype == "constant":
        mirrored = [np.broadcast_to(end, part.shape) for end, part in zip(ends, mirrored)]
    there = run(np.concatenate((mirrored[0], x, mirrored[1]), -1))
    return np.moveaxis(run(there[..., ::-1])[..., ::-1][..., edge : edge + n], -1, axis)


def filtfilt(b, a, x, axis=-1, padtype="odd", padlen=None):
    steady = lfilter_zi(b, a)
    run = lambda values: lfilter(b, a, values, -1, steady * values[..., :1])[0]
    return _both_ways(run, x, axis, padtype, 3 * (len(steady) + 1) if padlen is None else padlen)


def sosfiltfilt(sos, x, axis=-1, padtype="odd", padlen=None):
    sos = _sections(sos)
    steady = sosfilt_zi(sos).reshape((len(sos), *[1] * (np.ndim(x) - 1), 2))
    unused = int(min(np.count_nonzero(sos[:, 2] == 0), np.count_nonzero(sos[:, 5] == 0)))
    run = lambda values: sosfilt(sos, values, -1, steady * values[..., :1])[0]
    return _both_ways(
        run, x, axis, padtype, 3 * (2 * len(sos) + 1 - unused) if padlen is None else padlen
    )
