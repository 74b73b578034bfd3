"""QR by Householder's reflections, with the signs that LAPACK chooses."""

import collections

import numpy as np

QRResult = collections.namedtuple("QRResult", "Q R")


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


def _qr_by_reflection(a, rank, columns):
    work = np.linalg._working_copy(a)
    q = np.empty((*a.shape[:-1], columns), work.dtype)
    q[...] = np.eye(*q.shape[-2:])
    with np.errstate(all="ignore"):
        np._each(a.shape[:-2], lambda i: _factor(work[i], q[i]))
    return q, np.triu(work[..., :rank, :])


def _qr_by_lapack(a, rank, columns):
    work = np.linalg._double(a)
    parts = np.linalg._results(a, work.dtype, (a.shape[-2], columns), (rank, a.shape[-1]))
    np.linalg._factorise("qr", (work,), parts, None)
    return parts


def qr(a, mode="reduced"):
    a = np.linalg._matrices(a)
    if mode not in ("reduced", "complete", "r"):
        np._refuse("np.linalg.qr can be compiled for the modes reduced, complete and r only")
    rank = a.shape[-2] if mode == "complete" else min(a.shape[-2:])
    parts = (_qr_by_lapack if np._LAPACK else _qr_by_reflection)(
        a, rank, 0 if mode == "r" else rank
    )
    q, r = [np.linalg._delivered(m, np.linalg._result_type(a), a) for m in parts]
    return r if mode == "r" else QRResult(q, r)
