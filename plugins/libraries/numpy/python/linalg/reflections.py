"""QR by Householder's reflections, with the signs that LAPACK chooses."""

import numpy as np


def _reflect(rows, v, weight):
    rows -= (weight * v)[:, None] * (v.conj() @ rows)


def _reflector(a, k):
    v = a[k:, k].copy()
    v[0] = 1
    return v


def _factor(a, q):
    """Leaves R on and above the diagonal of `a`, and turns the identity `q` into Q."""
    weights = np.zeros(min(a.shape), a.dtype)
    for k in range(len(weights)):
        head, below = a[k, k], np.hypot.reduce(abs(a[k + 1 :, k]))
        if below != 0 or head.imag != 0:
            image = -np.copysign(np.hypot(abs(head), below), head.real)
            weights[k] = (image - head) / image
            a[k + 1 :, k] /= head - image
            a[k, k] = image
            _reflect(a[k:, k + 1 :], _reflector(a, k), weights[k].conjugate())
    for k in range(len(weights) - 1, -1, -1):
        _reflect(q[k:], _reflector(a, k), weights[k])


def qr(a, mode="reduced"):
    a = np.linalg._matrices(a)
    if mode not in ("reduced", "complete", "r"):
        np._refuse("np.linalg.qr can be compiled for the modes reduced, complete and r only")
    rank = a.shape[-2] if mode == "complete" else min(a.shape[-2:])
    work = np.linalg._working_copy(a)
    q = np.empty((*a.shape[:-1], 0 if mode == "r" else rank), work.dtype)
    q[...] = np.eye(*q.shape[-2:])
    np._each(a.shape[:-2], lambda i: _factor(work[i], q[i]))
    q, r = [m.astype(np.linalg._result_type(a)) for m in (q, np.triu(work[..., :rank, :]))]
    return r if mode == "r" else (q, r)
