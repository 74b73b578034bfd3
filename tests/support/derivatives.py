"""Checks derivatives against central differences of the function as CPython runs it."""

import copy

import numpy as np

import triode


def is_inexact(value):
    return isinstance(value, np.ndarray | np.generic | float | complex) and (
        np.asarray(value).dtype.kind in "fc"
    )


def inexact_positions(arguments):
    return tuple(k for k, value in enumerate(arguments) if is_inexact(value))


def random_like(value, rng):
    real, imaginary = rng.normal(size=(2, *np.shape(value)))
    return real + 1j * imaginary if np.iscomplexobj(value) else real


def moved(arguments, positions, directions, step):
    """Fresh arguments, in their own layouts."""
    result = list(copy.deepcopy(arguments))
    for k, direction in zip(positions, directions, strict=True):
        result[k] += (
            step * direction if isinstance(result[k], np.ndarray) else step * direction.item()
        )
    return result


def central_difference(function, arguments, positions, directions, step=1e-6):
    with np.errstate(all="ignore"):
        ahead, behind = (
            function(*moved(arguments, positions, directions, h)) for h in (step, -step)
        )
    return (ahead - behind) / (2 * step)


def pairing(gradients, directions):
    """JAX's convention pairs a gradient with a direction without a conjugate."""
    return sum(np.sum(g * d).real for g, d in zip(gradients, directions, strict=True))


def assert_gradient(
    function, arguments, positions=None, *, tolerance=2e-6, forward=True, **options
):
    """In both modes, along random directions. Also checks the value and the arguments."""
    positions = inexact_positions(arguments) if positions is None else positions
    expected_arguments, given = copy.deepcopy(arguments), copy.deepcopy(arguments)
    with np.errstate(all="ignore"):
        expected = function(*expected_arguments)
    value, gradients = triode.value_and_grad(function, positions, **options)(*given)
    np.testing.assert_allclose(value, expected, rtol=1e-9, atol=1e-12)
    for ours, theirs in zip(given, expected_arguments, strict=True):
        if isinstance(ours, np.ndarray):
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)
    for k, gradient in zip(positions, gradients, strict=True):
        assert np.shape(gradient) == np.shape(arguments[k])
        assert gradient.dtype == np.asarray(arguments[k]).dtype

    rng = np.random.default_rng(0)
    for _ in range(3):
        directions = [np.asarray(random_like(arguments[k], rng)) for k in positions]
        slope = central_difference(function, arguments, positions, directions)
        scale = 1e-3 * abs(expected) + pairing(map(abs, gradients), map(abs, directions)) + 1e-3
        assert abs(pairing(gradients, directions) - slope) <= tolerance * scale, (gradients, slope)
    if forward:
        tangent = directional(function, copy.deepcopy(arguments), positions, directions, **options)
        assert abs(tangent - pairing(gradients, directions)) <= 1e-10 * scale, (tangent, slope)
    return gradients


def directional(function, arguments, positions, directions, **options):
    """By forward mode."""
    sources = tuple(positions.index(k) if k in positions else None for k in range(len(arguments)))
    arguments = tuple(arguments)

    def of_those(*chosen):
        return function(
            *[x if k is None else chosen[k] for k, x in zip(sources, arguments, strict=True)]
        )

    return triode.jvp(of_those, [arguments[k] for k in positions], directions, **options)[1]
