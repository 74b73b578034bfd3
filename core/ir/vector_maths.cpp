#include "vector_maths.hpp"

#include <cmath>

namespace triode::kernel {
namespace {

double fused(double a, double b, double c) { return std::fma(a, b, c); }
double root(double a) { return std::sqrt(a); }
double absolute(double a) { return std::fabs(a); }
double whole_part(double a) { return std::floor(a); }

/// SLEEF has two families, each consistent in itself. Generated code chooses by the same test.
bool has_fma() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

}  // namespace
}  // namespace triode::kernel

// SLEEF's header declares only what the compiler's flags allow, so the functions are declared here.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define TRIODE_INLINE inline
#define TRIODE_SLEEF_OF(T, name, suffix)                      \
  extern "C" T Sleef_finz_##name##suffix##purecfma(T);        \
  extern "C" T Sleef_cinz_##name##suffix##purec(T);           \
  inline T name(T x) {                                        \
    return has_fma() ? Sleef_finz_##name##suffix##purecfma(x) \
                     : Sleef_cinz_##name##suffix##purec(x);   \
  }
#define TRIODE_SLEEF(name, accuracy)           \
  TRIODE_SLEEF_OF(double, name, d1_##accuracy) \
  TRIODE_SLEEF_OF(float, name, f1_##accuracy)
// NOLINTEND(bugprone-macro-parentheses)

#include "powers.hpp"
// Each needs the one before.
#include "exponentials.hpp"

#include "elementary.hpp"

namespace triode::detail {
namespace {

template <class T>
std::optional<double> apply(Prim prim, T a, T b) {
  namespace maths = kernel::elementary;
  switch (prim) {
    case Prim::exp: return maths::exp(a);
    case Prim::exp2: return maths::exp2(a);
    case Prim::expm1: return maths::expm1(a);
    case Prim::log: return maths::log(a);
    case Prim::log2: return maths::log2(a);
    case Prim::log10: return maths::log10(a);
    case Prim::log1p: return maths::log1p(a);
    case Prim::sin: return maths::sin(a);
    case Prim::cos: return maths::cos(a);
    case Prim::tan: return maths::tan(a);
    case Prim::asin: return maths::asin(a);
    case Prim::acos: return maths::acos(a);
    case Prim::atan: return maths::atan(a);
    case Prim::sinh: return maths::sinh(a);
    case Prim::cosh: return maths::cosh(a);
    case Prim::tanh: return maths::tanh(a);
    case Prim::asinh: return maths::asinh(a);
    case Prim::acosh: return maths::acosh(a);
    case Prim::atanh: return maths::atanh(a);
    case Prim::cbrt: return maths::cbrt(a);
    case Prim::atan2: return maths::atan2(a, b);
    case Prim::hypot: return maths::hypot(a, b);
    case Prim::pow: return maths::pow(a, b);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Scalar> evaluate_elementary(Prim prim, const Scalar& a, const Scalar& b) {
  const std::optional<double> value =
      a.dtype == DType::f32 ? apply(prim, static_cast<float>(a.real), static_cast<float>(b.real))
                            : apply(prim, a.real, b.real);
  return value ? std::optional(Scalar{a.dtype, 0, *value}) : std::nullopt;
}

}  // namespace triode::detail
