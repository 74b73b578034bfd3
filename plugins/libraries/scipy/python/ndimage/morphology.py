"""Erosion and dilation of binary images."""

import numpy as np


def generate_binary_structure(rank, connectivity):
    if rank < 1:
        np._refuse("a structure without axes cannot be compiled")
    return abs(np.indices((3,) * rank) - 1).sum(axis=0) <= max(connectivity, 1)


def _morphed(input, structure, iterations, mask, output, border_value, origin, is_dilation):
    """A dilation is the erosion of the complement, by the reflected structure."""
    a = _image(input)
    cells = generate_binary_structure(a.ndim, 1) if structure is None else np.asarray(structure)
    if cells.ndim != a.ndim or cells.size == 0:
        raise RuntimeError("structure must have the rank of the input, and must not be empty")
    if mask is not None and np.shape(mask) != a.shape:
        raise RuntimeError("mask and input must have equal sizes")
    cells = np.flip(cells != 0) if is_dilation else cells != 0
    widths = [_reach(*pair) for pair in zip(cells.shape, _each(origin, a.ndim))]
    widths = [pair[::-1] if is_dilation else pair for pair in widths]
    outside = bool(border_value) != is_dilation

    def step(image):
        padded = _padded(image, widths, "constant", outside, bool)

        def survives(i):
            value = np.True_
            for steps in np.ndindex(cells.shape):
                value = value & (_beside(padded, i, steps) | ~cells[steps])
            return value

        eroded = np._tabulate(a.shape, bool, survives)
        return eroded if mask is None else np.where(mask, eroded, image)

    result, left = np.ascontiguousarray((a != 0) != is_dilation), np._index(iterations)
    while True:
        before, left = result, left - 1
        result = np.ascontiguousarray(step(before))
        if left == 0 or np.array_equal(result, before):
            return _delivered(result != is_dilation, bool if output is None else output, a)


def binary_erosion(
    input, structure=None, iterations=1, mask=None, output=None, border_value=0, origin=0
):
    return _morphed(input, structure, iterations, mask, output, border_value, origin, False)


def binary_dilation(
    input, structure=None, iterations=1, mask=None, output=None, border_value=0, origin=0
):
    return _morphed(input, structure, iterations, mask, output, border_value, origin, True)


def binary_opening(input, structure=None, iterations=1, output=None, origin=0):
    eroded = binary_erosion(input, structure, iterations, origin=origin)
    return binary_dilation(eroded, structure, iterations, output=output, origin=origin)


def binary_closing(input, structure=None, iterations=1, output=None, origin=0):
    dilated = binary_dilation(input, structure, iterations, origin=origin)
    return binary_erosion(dilated, structure, iterations, output=output, origin=origin)
