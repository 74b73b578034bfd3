"""Each special function against SciPy's, at its poles, for negative arguments and at its ends."""

import itertools

import numpy as np
import oracle
import pytest
from scipy import special

import triode

EDGES = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 3, -7]
RANGE = [
    1e-300,
    1e-20,
    1e-5,
    0.3,
    0.7499,
    0.76,
    1 - 1e-12,
    1.6,
    4.2,
    11.9,
    26,
    37.5,
    170.5,
    172.5,
    599.5,
    650.5,
]
FAR = [720.5, 1e5 + 0.5, 1e300]
ARGUMENTS = np.array(
    [
        *EDGES,
        *RANGE,
        *np.negative(RANGE),
        *FAR,
        *np.negative(FAR),
        *np.linspace(-6, 6, 241) + 0.0123,
    ]
)
SEVERAL = np.array(
    [np.nan, np.inf, 0.0, 1, -1, 2, -3, 0.5, -0.5, 1e-5, 0.3, -2.7, 4.2, 37.5, 300.25]
)
DEGREES = np.array([-3, -1, 0, 1, 2, 5, 12])

names = str.split
UNARY = names("""
    airy cbrt cosm1 digamma ellipe ellipk entr erf erfc erfcinv erfcx erfinv exp1 exp10 exp2
    expi expit expm1 exprel gamma gammaln gammasgn i0 i0e i1 i1e j0 j1 k0 k0e k1 k1e log1p
    log_expit log_ndtr loggamma logit ndtr ndtri psi rgamma y0 y1 zeta
""")
BINARY = names("""
    beta betaln binom chdtr chdtrc ellipeinc ellipkinc gammainc gammaincc gammainccinv
    gammaincinv huber iv jn jv kl_div kv rel_entr xlog1py xlogy yv
""")
TERNARY = ["betainc", "betaincinv"]
BY_DEGREE = names("""
    eval_chebyt eval_chebyu eval_hermite eval_hermitenorm eval_laguerre eval_legendre expn kn
    polygamma spherical_jn spherical_yn yn
""")
# Far from the origin SciPy's own values of these lose their digits with the phase.
OSCILLATING = {"airy", "j0", "j1", "y0", "y1"}


# Beside a zero, SciPy's values of these are accurate only in absolute terms.
CANCELLING = {"gammaln", "loggamma", "eval_legendre", "eval_genlaguerre"}
# For an infinite order or shape, and a shape of zero, these give NaN. SciPy follows no rule there.
NEED_A_PARAMETER = {"betaincinv": 2, "gammainccinv": 1, "iv": 1, "jn": 1, "jv": 1, "yv": 1}


def operands_of(name):
    if name in ("digamma", "psi"):
        # So near a pole, SciPy keeps five digits.
        return [ARGUMENTS[ARGUMENTS != 1e-12 - 1]]
    if name in NEED_A_PARAMETER:
        usable = SEVERAL[(np.inf != SEVERAL) & ((SEVERAL != 0) | (name != "gammainccinv"))]
        points = itertools.product(*[usable] * NEED_A_PARAMETER[name], SEVERAL)
        return [np.array(column) for column in zip(*points, strict=True)]
    if name in UNARY:
        return [
            ARGUMENTS[~(abs(ARGUMENTS) > 200) | np.isinf(ARGUMENTS) | (name not in OSCILLATING)]
        ]
    finite = SEVERAL[np.inf != SEVERAL]
    axes = {
        "eval_genlaguerre": [DEGREES, finite, finite],
        **dict.fromkeys(BY_DEGREE, [DEGREES, finite if name.startswith("eval") else SEVERAL]),
        **dict.fromkeys(BINARY, [SEVERAL] * 2),
        **dict.fromkeys(TERNARY, [SEVERAL] * 3),
    }[name]
    return [np.array(column) for column in zip(*itertools.product(*axes), strict=True)]


@pytest.mark.parametrize("name", [*UNARY, *BINARY, *TERNARY, *BY_DEGREE, "eval_genlaguerre"])
def test_values_are_scipys(name):
    function, operands = getattr(special, name), operands_of(name)
    expected = np.array(oracle.outcome(function, operands))
    call = oracle.define("*given", ["return function(*given)"], {"function": function})
    interpreted, compiled = (
        np.array(triode.jit(call, **oracle.MODES[mode])(*operands))
        for mode in ("interpreter", "cpu")
    )
    oracle.assert_same(compiled, interpreted, "generated code", exact=True)
    wrong = ~np.isclose(
        compiled, expected, 2e-12, 1e-15 if name in CANCELLING else 1e-300, equal_nan=True
    )
    points = zip(
        *(np.broadcast_to(a, wrong.shape)[wrong].tolist() for a in (*operands, compiled, expected)),
        strict=True,
    )
    assert not wrong.any(), list(points)


@pytest.mark.parametrize("name", ["erf", "ndtr", "expit", "gammaln", "j0"])
def test_a_function_fuses_with_its_neighbours_and_is_vectorised(name):
    scope = {"function": getattr(special, name)}
    program = triode.jit(oracle.define("x", ["return 2 * function(x * x) + x"], scope)).program(
        ARGUMENTS
    )
    program.optimize()
    assert (
        str(program).count("map") == 1
        and "#pragma omp simd" in program.source().partition("kernel::program")[2]
    )
