// The elementary functions of a strict program: those of exponentials.hpp, and SLEEF's, mended
// where its error exceeds one unit in the last place. They give the same bits for a constant, a
// scalar and a lane of any vector.
//
// Constant folding, the interpreter and generated code share this text. It follows
// exponentials.hpp, and whoever includes it defines TRIODE_SLEEF(name, accuracy) to
// declare SLEEF's function for both floating-point types.

#ifndef TRIODE_ELEMENTARY
#define TRIODE_ELEMENTARY
// The runtime has this pow() out of line, but not that of a program for a GPU.
#define TRIODE_RUNTIME_HAS_POW
namespace triode::kernel::sleef {

// clang-format off
TRIODE_SLEEF(exp, u10)    TRIODE_SLEEF(exp2, u10)
TRIODE_SLEEF(log, u10)    TRIODE_SLEEF(log2, u10)   TRIODE_SLEEF(log10, u10)
TRIODE_SLEEF(sin, u10)    TRIODE_SLEEF(cos, u10)    TRIODE_SLEEF(tan, u10)
TRIODE_SLEEF(asin, u10)   TRIODE_SLEEF(acos, u10)
TRIODE_SLEEF(asinh, u10)  TRIODE_SLEEF(acosh, u10)  TRIODE_SLEEF(atanh, u10)
// clang-format on

}  // namespace triode::kernel::sleef

namespace triode::kernel::elementary {

using exponentials::atan, exponentials::atan2, exponentials::cbrt, exponentials::cosh,
    exponentials::expm1, exponentials::log1p, exponentials::sinh, exponentials::tanh;
using powers::hypot;
using sleef::acos, sleef::asin, sleef::cos, sleef::exp, sleef::exp2, sleef::log, sleef::log10,
    sleef::log2, sleef::sin;

template <class T>
constexpr T by_type(float for_float, double for_double) {
  return sizeof(T) == sizeof(float) ? T(for_float) : T(for_double);
}

template <class T>
TRIODE_INLINE T magnitude(T x) {
  return T(__builtin_fabs(x));
}

/// For a function that leaves zero with a slope of 1.
template <class T>
TRIODE_INLINE T unless_tiny(T x, T value) {
  return magnitude(x) < by_type<T>(0x1p-13F, 0x1p-28) ? x : value;
}

/// For a function that grows as log(2 x). SLEEF's overflow on the way for a huge operand, so
/// there it is twice the value at a root.
template <class T, class Function>
TRIODE_INLINE T logarithmic(T x, Function function) {
  const bool huge = x > by_type<T>(0x1p60F, 0x1p500);
  const T value = function(huge ? T(root(x * 0.5)) : x);
  return huge ? 2 * value : value;
}

// clang-format off
#define TRIODE_OF(name) [](T x) __attribute__((always_inline)) { return sleef::name(x); }
template <class T> TRIODE_INLINE T tan(T x) { return unless_tiny(x, sleef::tan(x)); }
template <class T> TRIODE_INLINE T atanh(T x) { return unless_tiny(x, sleef::atanh(x)); }
template <class T> TRIODE_INLINE T acosh(T x) { return logarithmic(x, TRIODE_OF(acosh)); }
// clang-format on

template <class T>
TRIODE_INLINE T asinh(T x) {
  const T size = logarithmic(magnitude(x), TRIODE_OF(asinh));
  return unless_tiny(x, x < 0 ? -size : size);
}
#undef TRIODE_OF

/// Both ways are computed, since a vector may need both.
template <class T>
TRIODE_INLINE T pow(T x, T y) {
  const T simple = powers::simple(x, y);
  const T general = exponentials::pow(x, y);
  return powers::is_simple(y) ? simple : general;
}

}  // namespace triode::kernel::elementary
#endif
