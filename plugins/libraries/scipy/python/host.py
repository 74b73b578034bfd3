"""What the running Python does for compiled code that uses SciPy's objects."""

from typing import Any

import numpy as np

# For each function of SciPy's that calls one of the user's many times, the keywords that may also
# hold such a function. The first argument always may.
DRIVERS = {
    "scipy.integrate.dblquad": ("func",),
    "scipy.integrate.nquad": ("func",),
    "scipy.integrate.odeint": ("func", "Dfun"),
    "scipy.integrate.quad": ("func",),
    "scipy.integrate.quad_vec": ("f",),
    "scipy.integrate.solve_bvp": ("fun",),
    "scipy.integrate.solve_ivp": ("fun", "jac"),
    "scipy.integrate.tplquad": ("func",),
    "scipy.optimize.basinhopping": ("func",),
    "scipy.optimize.bisect": ("f",),
    "scipy.optimize.brentq": ("f",),
    "scipy.optimize.dual_annealing": ("func",),
    "scipy.optimize.fmin": ("func",),
    "scipy.optimize.fmin_bfgs": ("f", "fprime"),
    "scipy.optimize.fmin_l_bfgs_b": ("func", "fprime"),
    "scipy.optimize.fsolve": ("func", "fprime"),
    "scipy.optimize.least_squares": ("fun", "jac"),
    "scipy.optimize.leastsq": ("func", "Dfun"),
    "scipy.optimize.minimize": ("fun", "jac", "hess", "hessp"),
    "scipy.optimize.minimize_scalar": ("fun",),
    "scipy.optimize.newton": ("func", "fprime"),
    "scipy.optimize.root": ("fun", "jac"),
    "scipy.optimize.root_scalar": ("f", "fprime"),
}

_PARTS = {
    "csr": ("data", "indices", "indptr"),
    "csc": ("data", "indices", "indptr"),
    "coo": ("data", "row", "col"),
    "dia": ("data", "offsets"),
}


def value_type_of(value: Any) -> str | None:
    is_frozen = type(value).__name__ == "rv_continuous_frozen"
    return "scipy.stats._Normal" if is_frozen and type(value.dist).__name__ == "norm_gen" else None


def normal_parameters(frozen: Any) -> tuple[object, object]:
    _, location, scale = frozen.dist._parse_args(*frozen.args, **frozen.kwds)
    return location, scale


def sparse_parts(matrix: Any) -> tuple[object, ...] | None:
    """The first is an array without elements, whose leading axes have the matrix's shape."""
    if matrix.ndim != 2:
        return None
    return np.empty((*matrix.shape, 0)), *(getattr(matrix, name) for name in _PARTS[matrix.format])


def new_sparse(name: str, shape: tuple[int, int], data: object, *positions: object) -> object:
    import scipy.sparse

    parts = (data, positions) if name.startswith("coo") else (data, *positions)
    return getattr(scipy.sparse, name)(parts, shape=shape)
