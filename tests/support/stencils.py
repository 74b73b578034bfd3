"""Random time loops over the grids a, b and c, which have at least 22 rows and 19 columns."""


def stencil(rng):
    def window(margins, shifts):
        ends = [f"{m + s}:{s - m or ''}" for m, s in zip(margins, shifts, strict=True)]
        return f"{rng.choice('abc')}[{', '.join(ends)}]"

    def sweep():
        margins = rng.choices([0, 1, 1, 2], k=2)
        terms = [window(margins, [rng.randint(-m, m) for m in margins]) for _ in range(3)]
        return f"{window(margins, (0, 0))} {rng.choice(['=', '+='])} 0.3 * ({' - '.join(terms)})"

    def other():
        i, j = rng.randint(1, 21), rng.randint(1, 17)
        x, y = rng.choices("abc", k=2)
        return rng.choice(
            [
                f"{x}[{i}, {j}] += t",
                f"{x}[{i}] = {y}[{i - 1}]",
                f"{x}[:, {j}] += {y}[:, {j + 1}]",
                f"{x}[t + 8, {j}] = 1",
            ]
        )

    body = [sweep() for _ in range(rng.randint(1, 3))] + [other() for _ in range(rng.randint(0, 2))]
    rng.shuffle(body)
    return ["for t in range(steps):", *(f"    {line}" for line in body)]
