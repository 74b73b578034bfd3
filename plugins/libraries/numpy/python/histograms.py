"""Counting into bins."""

import numpy as np

# NumPy goes through the data in blocks of this size, which shows in how weights are rounded.
_HISTOGRAM_BLOCK = 65536


def bincount(x, /, weights=None, minlength=0):
    x = np._integers(x)
    least, most = np.min(x, initial=0), np.max(x, initial=0)
    if x.ndim != 1 or minlength < 0 or least < 0:
        raise ValueError("bincount needs one dimension, and no negative element or minlength")
    if weights is not None and np.shape(weights) != x.shape:
        raise ValueError("The weights and list don't have the same length.")
    np._require_real(0 if weights is None else weights)
    length = max(int(most) + min(x.size, 1), np._index(minlength))
    counts = np.zeros(length, np.int64 if weights is None else np.float64)
    _add_to_bins(counts, (x,), None if weights is None else np.asarray(weights, np.float64))
    return counts


def _add_to_bins(totals, bins, weights):
    """As np.add.at, for vectors of subscripts that are known to be in bounds."""
    with np.errstate(all="ignore"):
        for k in range(len(bins[0])):
            place = tuple([np._index(axis[k]) for axis in bins])
            total = np._reindex(totals, (), lambda _, place=place: place)
            total += 1 if weights is None else weights[k]


def _limits(a, given):
    if given is not None:
        low, high = given
    elif a.size == 0:
        low, high = 0, 1
    else:
        low, high = a.min(), a.max()
    if not (np.isfinite(low) and np.isfinite(high) and low <= high):
        raise ValueError("the range of a histogram must be finite, and must not decrease")
    margin = 0.5 if low == high else 0.0
    return low - margin, high + margin


def histogram_bin_edges(a, bins=10, range=None):
    a = np.asarray(a)
    np._require_real(a)
    if np._is_text(bins):
        np._refuse("a rule for choosing bins cannot be compiled; give their number or edges")
    if np._is_sequence(bins):
        edges = np.asarray(bins)
        if edges.ndim != 1 or np.any(edges[:-1] > edges[1:]):
            raise ValueError("`bins` must be one-dimensional and increase monotonically")
        return edges
    if np._index(bins) < 1:
        raise ValueError("`bins` must be positive, when an integer")
    low, high = _limits(a, range)
    edges = np.linspace(low, high, bins + 1, dtype=np.result_type(low, high, a))
    if np.any(edges[:-1] >= edges[1:]):
        raise ValueError("Too many bins for data range.")
    return edges


def _even_bin(edges, x):
    """Arithmetic finds the bin to within rounding, and the edges have the last word."""
    last = len(edges) - 2
    guess = (np.float64(x) - edges[0]) * ((last + 1) / (edges[-1] - edges[0]))
    k = np.fmax(np.fmin(guess, last), 0).astype(np.int64)
    above = x >= np._unchecked(edges, k + 1)
    return np._where(x < np._unchecked(edges, k), k - 1, np.minimum(k + above, last))


def _bins_of(values, edges, even):
    """Each value's bin, or one past the last for a value outside them all."""
    outside, steps = len(edges) - 1, 0 if even else np._halvings(edges)

    def find(i):
        x = values[i]
        found = (
            _even_bin(edges, x)
            if even
            else np.minimum(np._bisect(edges, steps, x, "right"), outside) - 1
        )
        return np._where((edges[0] <= x) & (x <= edges[-1]), found, np.int64(outside))

    with np.errstate(all="ignore"):
        return np._tabulate(values.shape, np.int64, find)


def _tally(shape, bins, weights):
    wide = np.int64 if weights is None else np.result_type(weights, np.int64)
    totals = np.zeros([n + 1 for n in shape], wide)
    _add_to_bins(totals, bins if isinstance(bins, tuple) else (bins,), weights)
    return totals[(slice(-1),) * len(shape)]


def _weigh_even_bins(values, edges, weights):
    totals = np.zeros(len(edges) - 1, weights.dtype)
    bins = _bins_of(values, edges, True)
    for start in range(0, len(values), _HISTOGRAM_BLOCK):
        block = slice(start, start + _HISTOGRAM_BLOCK)
        part = _tally(totals.shape, bins[block], weights[block])
        totals += part if weights.dtype.kind == "c" else part.astype(weights.dtype)
    return totals


def _weigh_given_bins(values, edges, weights):
    """NumPy takes differences of the weight that lies below each edge."""
    below = np.zeros(len(edges), weights.dtype)
    for start in range(0, len(values), _HISTOGRAM_BLOCK):
        order = start + np.argsort(values[start : start + _HISTOGRAM_BLOCK])
        ordered = values[order]
        cuts = np.searchsorted(ordered, edges)
        cuts[-1:] = np.searchsorted(ordered, edges[-1:], "right")
        below += np.cumulative_sum(weights[order], include_initial=True)[cuts]
    return np.diff(below)


def histogram(a, bins=10, range=None, density=None, weights=None):
    if weights is not None:
        if np.shape(weights) != np.shape(a):
            raise ValueError("weights should have the same shape as a.")
        weights = np.ravel(weights)
    values = np.ravel(a)
    edges = histogram_bin_edges(values, bins, range)
    even = not np._is_sequence(bins)
    if weights is not None and weights.dtype.kind in "fc" and np._sums_as_numpy():
        counts = (_weigh_even_bins if even else _weigh_given_bins)(values, edges, weights)
    else:
        counts = _tally((len(edges) - 1,), _bins_of(values, edges, even), weights)
        counts = counts.astype(np.int64 if weights is None else weights.dtype)
    return counts / np.diff(edges).astype(float) / counts.sum() if density else counts, edges


def histogram2d(x, y, bins=10, range=None, density=None, weights=None):
    if np.ndim(x) != 1 or np.shape(x) != np.shape(y):
        raise ValueError("x and y must be vectors of the same length.")
    if not np._is_sequence(bins) or len(bins) != 2:
        bins = bins, bins
    counts, edges = histogramdd([x, y], bins, range, density, weights)
    return counts, edges[0], edges[1]


def histogramdd(sample, bins=10, range=None, density=None, weights=None):
    is_table = isinstance(sample, np.ndarray) and sample.ndim == 2
    columns = sample.T if is_table else np.atleast_2d(sample)
    axes = np._axes(None, np._constant(len(columns)))
    bins = bins if np._is_sequence(bins) else [bins for _ in axes]
    limits = [None for _ in axes] if range is None else range
    if len(bins) != len(axes) or len(limits) != len(axes):
        raise ValueError("bins and range must have one entry for each dimension of the sample")
    edges = [_plane_edges(columns[k], bins[k], limits[k]) for k in axes]
    found = tuple(_bins_of(columns[k], edges[k], False) for k in axes)
    weights = None if weights is None else np.asarray(weights, np.float64)
    counts = _tally([len(e) - 1 for e in edges], found, weights).astype(np.float64)
    if not density:
        return counts, edges
    shares = counts
    for k in axes:
        shares = shares / np._on_axis(np.diff(edges[k]), k, len(axes))
    return shares / counts.sum(), edges


def _plane_edges(values, bins, limits):
    """Unlike a histogram's, these take their type from the limits alone."""
    if np._is_sequence(bins):
        return histogram_bin_edges(values, bins)
    if np._index(bins) < 1:
        raise ValueError("`bins` must be positive, when an integer")
    return np.linspace(*_limits(values, limits), bins + 1)
