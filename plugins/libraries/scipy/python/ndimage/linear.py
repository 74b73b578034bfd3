"""Correlations and the filters that are made of them. Their sums keep SciPy's order."""

import numpy as np

_EPSILON = 2.0**-52


def _line_sums(padded, weights, axis, shape, parity):
    """With a parity of 1 or -1, the weights are even or odd about their middle."""
    middle, last = len(weights) // 2, len(weights) - 1

    def folded(i):
        value = _along(padded, i, axis, middle) * weights[middle]
        for k in range(middle):
            near, far = _along(padded, i, axis, k), _along(padded, i, axis, last - k)
            value += (near + far if parity > 0 else near - far) * weights[k]
        return value

    def plain(i):
        value = _along(padded, i, axis, last) * weights[last]
        for k in range(last):
            value += _along(padded, i, axis, k) * weights[k]
        return value

    with np.errstate(all="ignore"):
        return np._tabulate(shape, np.float64, plain if parity == 0 else folded)


def _line_filter(a, weights, axis, dtype, mode, cval, parity):
    padded = _padded_along(a, axis, len(weights), 0, mode, cval, np.float64)
    return _converted(
        _line_sums(padded, np.asarray(weights, np.float64), axis, a.shape, parity), dtype
    )


def _real_weights(weights):
    np._require_real(weights)
    return np.asarray(weights, np.float64)


def correlate1d(input, weights, axis=-1, output=None, mode="reflect", cval=0.0, origin=0):
    a, weights = _image(input), _real_weights(weights)
    if weights.ndim != 1 or len(weights) < 1:
        raise RuntimeError("no filter weights given")
    axis, half = np._axis(axis, a.ndim), len(weights) // 2
    padded = _padded_along(a, axis, len(weights), origin, mode, cval, np.float64)
    near, far, has_middle = weights[:half], weights[::-1][:half], len(weights) % 2 == 1
    # A folded sum reads half of the weights, and would give the others no derivative.
    has_middle = has_middle and not np._is_differentiated()
    with np.errstate(all="ignore"):
        if has_middle and not np.any(abs(near - far) > _EPSILON):
            sums = _line_sums(padded, weights, axis, a.shape, 1)
        elif has_middle and not np.any(abs(near + far) > _EPSILON):
            sums = _line_sums(padded, weights, axis, a.shape, -1)
        else:
            sums = _line_sums(padded, weights, axis, a.shape, 0)
    return _delivered(sums, output, a)


def _mirrored(origin, size):
    return -origin - (1 - size % 2)


def convolve1d(input, weights, axis=-1, output=None, mode="reflect", cval=0.0, origin=0):
    weights = _real_weights(weights)
    return correlate1d(
        input, weights[::-1], axis, output, mode, cval, _mirrored(origin, len(weights))
    )


def _kernel(weights, axes, a):
    """With an axis for each of the image's."""
    if weights.ndim != len(axes) or weights.size == 0:
        raise RuntimeError("the filter must have as many axes as it is to work along")
    others = tuple([k for k in range(a.ndim) if k not in axes])
    return np.expand_dims(weights, others)


def _correlated(a, weights, output, mode, cval, origins):
    if not isinstance(mode, str):
        raise RuntimeError("A sequence of modes is not supported")
    widths = [_reach(size, origin) for size, origin in zip(weights.shape, origins)]
    padded = _padded(a, widths, mode, cval, np.float64)
    return _delivered(_weighted_sums(padded, weights, a.shape, np.float64, _EPSILON), output, a)


def correlate(input, weights, output=None, mode="reflect", cval=0.0, origin=0, *, axes=None):
    a = _image(input)
    axes = _axes(axes, a)
    weights = _kernel(_real_weights(weights), axes, a)
    return _correlated(a, weights, output, mode, cval, _on_all_axes(origin, axes, a, 0))


def convolve(input, weights, output=None, mode="reflect", cval=0.0, origin=0, *, axes=None):
    a = _image(input)
    axes = _axes(axes, a)
    weights = np.flip(_kernel(_real_weights(weights), axes, a))
    origins = [_mirrored(*pair) for pair in zip(_on_all_axes(origin, axes, a, 0), weights.shape)]
    return _correlated(a, weights, output, mode, cval, origins)


def _gaussian_weights(sigma, order, truncate, radius):
    """A derivative is the bell times a Hermite polynomial."""
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    if order < 0 or radius < 0:
        raise ValueError("the order and the radius must not be negative")
    x, variance = np.arange(radius, -radius - 1, -1), sigma * sigma
    bell = np.exp(-0.5 / variance * x**2)
    previous, factor = 0.0, 1.0
    for k in tuple(range(order)):
        previous, factor = factor, -(x * factor + k * previous) / variance
    return factor * (bell / bell.sum())


def _gaussian_line(a, sigma, axis, order, dtype, mode, cval, truncate, radius):
    if dtype.kind != "f":
        # The last bit of a weight would decide which integer a flat region is cut down to.
        np._refuse("a Gaussian filter can be compiled only with floats for its output")
    weights = _gaussian_weights(sigma, order, truncate, radius)
    return _line_filter(a, weights, axis, dtype, mode, cval, 1 if order % 2 == 0 else -1)


def gaussian_filter1d(
    input,
    sigma,
    axis=-1,
    order=0,
    output=None,
    mode="reflect",
    cval=0.0,
    truncate=4.0,
    *,
    radius=None,
):
    a = _image(input)
    given = sigma, np._axis(axis, a.ndim), order, _type_of(output, a), mode, cval, truncate, radius
    return _delivered(_gaussian_line(a, *given), output, a)


def gaussian_filter(
    input,
    sigma,
    order=0,
    output=None,
    mode="reflect",
    cval=0.0,
    truncate=4.0,
    *,
    radius=None,
    axes=None,
):
    a = _image(input)
    axes, dtype = _axes(axes, a), _type_of(output, a)
    result = a
    for axis, width, degree, rule, reach in tuple(
        zip(axes, *[_each(v, len(axes)) for v in (sigma, order, mode, radius)])
    ):
        if width > 1e-15:
            result = _gaussian_line(result, width, axis, degree, dtype, rule, cval, truncate, reach)
    return _delivered(result, output, a)


def _edges(input, axis, output, mode, cval, smoothing):
    a = _image(input)
    axis, dtype, modes = np._axis(axis, a.ndim), _type_of(output, a), _each(mode, a.ndim)
    result = _line_filter(a, (-1, 0, 1), axis, dtype, modes[axis], cval, -1)
    for other in tuple([k for k in range(a.ndim) if k != axis]):
        result = _line_filter(result, smoothing, other, dtype, modes[other], cval, 1)
    return _delivered(result, output, a)


def sobel(input, axis=-1, output=None, mode="reflect", cval=0.0):
    return _edges(input, axis, output, mode, cval, (1, 2, 1))


def prewitt(input, axis=-1, output=None, mode="reflect", cval=0.0):
    return _edges(input, axis, output, mode, cval, (1, 1, 1))


def _sum_over_axes(a, axes, mode, term):
    axes = _axes(axes, a)
    terms = [term(axis, rule) for axis, rule in zip(axes, _each(mode, len(axes)))]
    with np.errstate(all="ignore"):
        return sum(terms[1:], terms[0])


def laplace(input, output=None, mode="reflect", cval=0.0, *, axes=None):
    a = _image(input)
    second = lambda axis, rule: _line_filter(
        a, (1, -2, 1), axis, _type_of(output, a), rule, cval, 1
    )
    return _delivered(_sum_over_axes(a, axes, mode, second), output, a)


def _gaussian_derivative(a, sigma, order, output, cval, truncate):
    def along(axis, rule):
        orders = [order if k == axis else 0 for k in range(a.ndim)]
        return gaussian_filter(a, sigma, orders, _type_of(output, a), rule, cval, truncate)

    return along


def gaussian_laplace(input, sigma, output=None, mode="reflect", cval=0.0, *, truncate=4.0):
    a = _image(input)
    second = _gaussian_derivative(a, sigma, 2, output, cval, truncate)
    return _delivered(_sum_over_axes(a, None, mode, second), output, a)


def gaussian_gradient_magnitude(
    input, sigma, output=None, mode="reflect", cval=0.0, *, truncate=4.0
):
    a = _image(input)
    first = _gaussian_derivative(a, sigma, 1, output, cval, truncate)
    squares = _sum_over_axes(a, None, mode, lambda axis, rule: np.square(first(axis, rule)))
    return _delivered(np.sqrt(squares), output, a)


def _running_mean(a, size, axis, dtype, mode, cval, origin):
    """Each sum is the last one, with one element more and one less."""
    padded = np.moveaxis(_padded_along(a, axis, size, origin, mode, cval, np.float64), axis, 0)
    result = np.empty(a.shape)
    sums = np.moveaxis(result, axis, 0)

    def run_along(i):
        total = np.float64(0)
        for k in range(size):
            total += np._unchecked(padded, k, *i)
        sums[(0, *i)] = total / size
        for k in range(1, len(sums)):
            total += np._unchecked(padded, k + size - 1, *i) - np._unchecked(padded, k - 1, *i)
            sums[(k, *i)] = total / size

    with np.errstate(all="ignore"):
        if a.size > 0:
            np._each(sums.shape[1:], run_along)
    return _converted(result, dtype)


def _by_lines(line, a, axes, size, output, mode, cval, origin):
    """Applies a filter along each axis in turn, except where its size is 1."""
    axes, result = _axes(axes, a), a
    for axis, width, rule, shift in tuple(
        zip(axes, *[_each(v, len(axes)) for v in (size, mode, origin)])
    ):
        if width > 1:
            result = line(result, int(width), axis, _type_of(output, a), rule, cval, shift)
    return _delivered(result, output, a)


def _by_line(line, input, size, axis, output, mode, cval, origin):
    a = _image(input)
    if size < 1:
        raise RuntimeError("incorrect filter size")
    filtered = line(a, size, np._axis(axis, a.ndim), _type_of(output, a), mode, cval, origin)
    return _delivered(filtered, output, a)


def uniform_filter1d(input, size, axis=-1, output=None, mode="reflect", cval=0.0, origin=0):
    return _by_line(_running_mean, input, size, axis, output, mode, cval, origin)


def uniform_filter(input, size=3, output=None, mode="reflect", cval=0.0, origin=0, *, axes=None):
    return _by_lines(_running_mean, _image(input), axes, size, output, mode, cval, origin)
