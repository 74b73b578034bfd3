// The functions of scipy.special that the run-time library has, for real operands.
//
// Each has SciPy's values at its poles and outside its domain. Each also has vector forms that take
// one lane after another, so that the rest of a loop that calls it is still vectorised.

#pragma once

// X(name, number of operands)
// clang-format off
#define TRIODE_SPECIAL_FUNCTIONS(X) \
  X(gamma, 1) X(gammaln, 1) X(gammasgn, 1) X(rgamma, 1) X(digamma, 1) \
  X(erfinv, 1) X(erfcinv, 1) X(j0, 1) X(j1, 1) X(y0, 1) \
  X(y1, 1) X(i0, 1) X(i1, 1) X(k0, 1) X(k1, 1) \
  X(i0e, 1) X(i1e, 1) X(k0e, 1) X(k1e, 1) X(ellipk, 1) \
  X(ellipe, 1) X(expi, 1) X(zeta, 1) X(airy_ai, 1) X(airy_bi, 1) \
  X(airy_ai_prime, 1) X(airy_bi_prime, 1) X(beta, 2) X(betaln, 2) X(gammainc, 2) \
  X(gammaincc, 2) X(gammaincinv, 2) X(gammainccinv, 2) X(jv, 2) X(yv, 2) \
  X(iv, 2) X(kv, 2) X(expn, 2) X(ellipkinc, 2) X(ellipeinc, 2) \
  X(polygamma, 2) X(betainc, 3) X(betaincinv, 3)
// clang-format on

#define TRIODE_OPERANDS_1 double x
#define TRIODE_OPERANDS_2 double x, double y
#define TRIODE_OPERANDS_3 double x, double y, double z

#if defined(__x86_64__) && !defined(__clang__)
#define TRIODE_WITH_VECTOR_FORMS gnu::simd("notinbranch")
#else
#define TRIODE_WITH_VECTOR_FORMS
#endif

#define TRIODE_DECLARE(name, count) \
  extern "C" [[gnu::visibility("default")]] double triode_special_##name(TRIODE_OPERANDS_##count);
TRIODE_SPECIAL_FUNCTIONS(TRIODE_DECLARE)
#undef TRIODE_DECLARE
