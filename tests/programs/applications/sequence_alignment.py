"""Smith-Waterman local alignment of two DNA sequences with affine gaps and traceback."""

import numpy as np

# Rows and columns are A, C, G, T; transitions cost less than transversions.
SUBSTITUTION = np.array([[5, -4, -2, -4], [-4, 5, -4, -2], [-2, -4, 5, -4], [-4, -2, -4, 5]])
GAP = -1


def fill(a, b, gap_open, gap_extend):
    H = np.zeros((len(a) + 1, len(b) + 1), dtype=np.int32)
    E = np.full_like(H, -(10**6))
    F = E.copy()
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            E[i, j] = max(H[i, j - 1] - gap_open, E[i, j - 1] - gap_extend)
            F[i, j] = max(H[i - 1, j] - gap_open, F[i - 1, j] - gap_extend)
            match = H[i - 1, j - 1] + SUBSTITUTION[a[i - 1], b[j - 1]]
            H[i, j] = max(0, match, E[i, j], F[i, j])
    return H, E, F


def kernel(a, b, gap_open=8, gap_extend=1):
    H, E, F = fill(a, b, gap_open, gap_extend)
    i, j = np.unravel_index(np.argmax(H), H.shape)
    score = H[i, j]
    columns = []
    state = "match"
    while state != "match" or H[i, j] > 0:
        if state == "insert":
            columns.append((GAP, b[j - 1]))
            if E[i, j] == H[i, j - 1] - gap_open:
                state = "match"
            j -= 1
        elif state == "delete":
            columns.append((a[i - 1], GAP))
            if F[i, j] == H[i - 1, j] - gap_open:
                state = "match"
            i -= 1
        elif H[i, j] == E[i, j]:
            state = "insert"
        elif H[i, j] == F[i, j]:
            state = "delete"
        else:
            columns.append((a[i - 1], b[j - 1]))
            i, j = i - 1, j - 1

    alignment = np.array(columns[::-1]).T
    return score, alignment, np.mean(alignment[0] == alignment[1])


def inputs(large=False):
    rng = np.random.default_rng(10)
    n = 500 if large else 90
    a = rng.integers(4, size=n)
    b = np.where(rng.random(n) < 0.15, rng.integers(4, size=n), a)
    b = np.delete(b, np.arange(n // 3, n // 3 + 4))
    b = np.insert(b, 2 * n // 3, rng.integers(4, size=3))
    return a, b
