"""Draws speed-ups as bars on a logarithmic axis, in SVG."""

import math
from html import escape

COLOURS = {"Triode": "#0b6fb8", "Numba": "#e69f00", "JAX": "#009e73"}
WIDTH, LEFT, RIGHT, TOP, BAR, GAP = 760, 150, 50, 44, 9, 7


def text(x, y, words, anchor="start", size=12):
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} font-size="{size}">{escape(words)}</text>'


def bar(left, right, y, colour):
    x, width = min(left, right), max(abs(right - left), 1)
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{BAR}" fill="{colour}"/>'


def draw(speed_ups):
    """Takes, for each program, each compiler's speed-up over NumPy."""
    ratios = [1, 2, *(ratio for row in speed_ups.values() for ratio in row.values())]
    low, high = math.floor(math.log2(min(ratios))), math.ceil(math.log2(max(ratios)))

    def x_of(ratio):
        return LEFT + (math.log2(ratio) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    marks, y = [text(LEFT, 16, "Speed-up over NumPy")], TOP
    shown = [name for name in COLOURS if any(name in row for row in speed_ups.values())]
    for k, name in enumerate(shown):
        x = WIDTH / 2 + 90 * k
        marks += [bar(x, x + 16, 7, COLOURS[name]), text(x + 20, 16, name)]
    for program, row in speed_ups.items():
        marks.append(text(LEFT - 8, y + BAR, program, "end"))
        for name, ratio in row.items():
            marks.append(bar(x_of(1), x_of(ratio), y, COLOURS[name]))
            marks.append(text(x_of(max(ratio, 1)) + 4, y + BAR - 1, f"{ratio:.3g}", size=10))
            y += BAR + 1
        y += GAP
    grid = []
    for ratio in (2.0**power for power in range(low, high + 1)):
        grid.append(f'<path d="M{x_of(ratio):.0f} {TOP - 4}V{y}" stroke="#ddd"/>')
        grid.append(text(x_of(ratio), TOP - 8, f"{ratio:g}", "middle", 10))
    size = f'width="{WIDTH}" height="{y}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *grid, *marks, "</svg>\n"])
